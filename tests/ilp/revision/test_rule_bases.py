"""DIAL rule bases, starting with the cases of Feldman et al."""

import pytest

COMPANY = """\
Company(C) :- CapitalWords -> head WCCompanySuffix -> suffix {C=head+suffix};
Company(C) :- NP->head WCCompanyVerb { C = head };  // NP = Noun Phrase
WCCompanySuffix = Inc Ltd Gmbh Ag;
WCCompanyVerb = announced merged "took over";
"""
MICROSOFT = "<C>Microsoft Corp</C> signed a contract with Excite"
MERGER = """\
FMergerCCM(C1, C2) :-
    Company(Comp1) OptCompanyDetails "and"
    skip(Company(x), SkipFail, 10)
    Company(Comp2) OptCompanyDetails
    skip(WCMergerVerbs, SkipFailComp, 20)
    WCMergerVerbs skip(WCMerger, SkipFail, 2)
    WCMerger
    verify(WholeNotInPredicate(Comp1, @PersonName))
    verify(WholeNotInPredicate(Comp2, @PersonName))
@% @!
{ C1 = Comp1; C2 = Comp2 } ;

Company(C) :- (CapitalWords "Corp.") -> C;
OptCompanyDetails :- ("," (!",")+ ",")?;
SkipFailComp :- SkipFail | Company;
PersonName :- "Jack" | "Jill";
WCMergerVerbs = announced approved "made an announcement";
WCMerger = merger acquisition;
"""
BANCO = (
    "<C1>Banco Santander Corp.</C1> and <C2>Banco Central Hispano Corp.</C2> announced that "
    "they are merging"
)
COPY = 'Company(C) :- CapitalWords -> head "Corp" -> suffix {C=head+suffix};\n'


@pytest.mark.parametrize(
    ("bias", "old", "new"),
    [
        ("clause in Company : 0.2 { add_clause }.", "Phrase\n", "Phrase\n" + COPY),
        (
            "word_class in clause 1 in Company : 0.2 { delete }.",
            " WCCompanySuffix -> suffix {C=head+suffix}",
            " {C=head}",
        ),
        ("clause 2 in Company : 0.2.", '"took over";', '"took over" signed;'),
        ("clause 1 in Company : 0.2.", "Gmbh Ag;", "Gmbh Ag Corp;"),
    ],
)
def test_bias_alone_selects_each_solution_for_microsoft_corp(dial, bias, old, new):
    session = dial(COMPANY, MICROSOFT, bias=bias)
    session.accept(session.proposals(session.wrong[0])[0])
    assert session.text == COMPANY.replace(old, new)


def test_without_bias_the_cheapest_solution_wins_and_the_costs_can_be_changed(dial):
    assert dial(COMPANY, MICROSOFT).run().steps[0].operator == "add_phrase"
    dear = dial(COMPANY, MICROSOFT, bias="cost add_phrase = 20.")
    assert dear.run().steps[0].operator != "add_phrase"


def test_an_inline_bias_selects_a_solution_and_survives(dial):
    rules = COMPANY.replace("head WCCompanyVerb", "head WCCompanyVerb:{0.1, add_phrase/(O != ∅)}")
    assert dial(rules, MICROSOFT).run().text == rules.replace('over";', 'over" signed;')


def test_banco_santander_needs_a_wider_skip_and_the_word_merging(dial):
    session = dial(MERGER, BANCO)
    best = session.proposals(session.wrong[0])[0]
    revised = MERGER.replace("SkipFail, 2)", "SkipFail, 3)")
    assert best.after == revised.replace("acquisition;", "acquisition merging;")
    assert (best.operator, len(best.fixes), best.breaks) == ("change_number + add_phrase", 2, ())


def test_a_document_without_tags_is_negative(dial):
    rules = "Buyer(b) :- CapitalWords -> b Verb;\nVerb = bought left;\n"
    result = dial(rules, "<b>Acme</b> bought it.", "Jack left early.").run()
    assert result.text == rules.replace(" left", "")
    assert not result.unrepaired


def test_a_condition_is_induced_for_a_rule_that_matches_too_much(dial):
    texts = [f"<b>{name}</b> bought shares." for name in ("Acme", "Bolt", "Zeta")]
    texts += [f"{name} bought lunch." for name in ("Jack", "Jill")]
    result = dial('Buyer(b) :- CapitalWords -> b "bought";\n', *texts).run()
    assert [step.operator for step in result.steps] == ["add_literal"]
    assert not result.unrepaired


def test_a_stub_gets_a_rule_from_the_primitives(dial):
    rules = (
        'template Buyer(b);\nBuyer(b) :- Firm -> b "bought";\nstub Firm;\nName :- @Capital "Inc";\n'
    )
    bias = "literal of Firm : 0.1 { add_clause(Name) }."
    result = dial(rules, "<b>Acme Inc</b> bought it.", "Jack bought it.", bias=bias).run()
    assert result.text == rules + "Firm :- Name;\n"


def test_a_call_climbs_the_predicate_hierarchy(dial):
    rules = (
        'template Buyer(b);\nBuyer(b) :- Bank -> b "bought";\nFirm :- Bank;\nFirm :- Maker;\n'
        'Bank :- @Capital "Bank";\nMaker :- @Capital "Motors";\n'
    )
    result = dial(rules, "<b>Acme Motors</b> bought it.", bias="literal : 0.4 { climb(1) }.").run()
    assert result.text == rules.replace("Bank -> b", "Firm -> b")


def test_frozen_rules_stay_and_the_examples_are_listed(dial):
    result = dial(COMPANY, MICROSOFT, bias="element : 1.").run()
    assert (result.text, [str(e) for e in result.unrepaired]) == (
        COMPANY,
        ['+ d0: C "Microsoft Corp"'],
    )


def test_contradictory_tags_end_the_loop(dial):
    result = dial(COMPANY, "<C>Acme Inc</C> grew.", "Acme Inc grew.").run()
    assert (result.text, len(result.unrepaired)) == (COMPANY, 1)


def test_a_large_rule_base_gets_the_repair_that_a_small_one_does(dial):
    others = "".join(f'Other{n}(x{n}) :- @Number -> x{n} "unit{n}";\n' for n in range(210))
    small, large = (dial(COMPANY + more, MICROSOFT) for more in ("", others))
    ranked = [[(p.title, p.gain) for p in s.proposals(s.wrong[0])] for s in (small, large)]
    assert ranked[0] == ranked[1] != []


NAMES = [f"{a}{b}" for a in ("Al", "Bor", "Cal", "Dun", "Fen", "Gar") for b in ("ex", "on", "ia")]
ONE = 'template Buyer(b);\noverlap one;\nBuyer(b) :- @Capital -> b "bought" { Confidence(0.9) };\n'


def deals(*forms):
    pairs = zip(NAMES, NAMES[1:] + NAMES[:1], strict=True)
    return [form.format(f"<b>{one}</b>", other) for one, other in pairs for form in forms]


def test_the_rules_induced_for_a_slot_are_one_edit_and_hold_for_other_names(dial):
    forms = "{1} was sold to {0} today.", "{0} made an offer for {1}.", "{0} bought {1}."
    others = [f"{name} made a profit today." for name in NAMES]
    result = dial(ONE, *deals(*forms), *others).run()
    assert [step.operator for step in result.steps] == ["add_clause"]
    assert result.text.startswith(ONE)
    new = [form.format("<b>Quill</b>", "Rook") for form in forms]
    assert not dial(result.text, *new, "Rook made a profit today.").wrong


def test_one_example_is_offered_single_rules(dial):
    session = dial(ONE, *deals("{1} was sold to {0}.", "{1} got an offer from {0}."))
    titles = [each.title for each in session.proposals(session.wrong[0])]
    assert any(title.startswith("add the rule Buyer(b)") for title in titles)
    assert not any("rules for" in title for title in titles)


@pytest.mark.parametrize("stated", [" { Confidence(0.95) }", ""])
def test_a_confidence_is_changed_so_that_the_right_fill_wins(dial, stated):
    rules = ONE + f"Buyer(b) :- @Capital -> b @SentenceEnd{stated};\n"
    texts = [*deals("{0} bought {1}"), "The buyer is <b>Quill</b>"]
    result = dial(rules, *texts, bias="clause 1 in Buyer : 1.").run()
    assert [step.operator for step in result.steps] == ["change_number"]
    assert result.text == ONE + "Buyer(b) :- @Capital -> b @SentenceEnd { Confidence(0.14) };\n"


def test_fillers_that_recur_become_a_new_class(dial):
    rules = 'template State(s);\noverlap one;\nState(s) :- "ended" -> s;\n'
    states = "on hold", "under review", "signed and sealed", "off"
    texts = [f"{name}: deal <s>{state}</s> for now" for name in NAMES[:6] for state in states]
    texts += [f"{name}: deal news and more for now" for name in NAMES[:6]]
    result = dial(rules, *texts).run()
    assert 'KnownS = off "on hold" "signed and sealed" "under review";' in result.text
    assert not result.unrepaired


def test_the_deadline_stops_the_induction_of_rules(dial, monkeypatch):
    from ilp.revision.dial import decision_lists
    from prolog import deadline

    searches, search = [], decision_lists.best_rule

    def late(*arguments):
        monkeypatch.setattr(deadline, "seconds_left", lambda: -1.0)
        searches.append(arguments)
        return search(*arguments)

    monkeypatch.setattr(decision_lists, "best_rule", late)
    result = dial(ONE, *deals("{1} was sold to {0}.", "{1} got an offer from {0}.")).run()
    assert (result.stopped, result.text, len(searches)) == ("deadline", ONE, 1)
