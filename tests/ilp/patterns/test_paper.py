"""The rules of Feldman et al., as the paper prints them."""

from ilp.patterns import apply, insert, parse

MERGER = """
FMergerCCM(C1, C2) :-
    Company(Comp1) OptCompanyDetails "and"
    skip(Company(x), SkipFail, 10)
    Company(Comp2) OptCompanyDetails
    skip(WCMergerVerbs, SkipFailComp, 20)
    WCMergerVerbs skip(WCMerger, SkipFail, 20)
    WCMerger
    verify(WholeNotInPredicate(Comp1,
    @PersonName))
    verify(WholeNotInPredicate(Comp2,
    @PersonName))
@% @!
{ C1 = Comp1; C2 = Comp2 } ;

Company(C) :- CapitalWords -> C;
OptCompanyDetails :- ("," (!",")+ ",")?;
SkipFailComp :- SkipFail | Company;
PersonName :- "Jack" | "Jill";
WCMergerVerbs = announced approved "made an announcement";
WCMerger = merger acquisition;
"""

COMPANY = """
Company(C) :- CapitalWords -> head
WCCompanySuffix -> suffix {C=head+suffix};

Company(C) :- NP->head WCCompanyVerb
           { C = head };

//NP = Noun Phrase

WCCompanySuffix = Inc Ltd Gmbh Ag;

WCCompanyVerb = announced merged "took
over";
"""


def test_the_merger_rule_finds_both_companies(find):
    texts = (
        "AOL and Time Warner announced a merger",
        "Acme, a maker of anvils, and its rival Zenith today approved the planned acquisition.",
        "Jack and Jill announced a merger.",
        "AOL and Time Warner announced a loss. They want a merger.",
    )
    assert find(MERGER, *texts, name="FMergerCCM") == [("AOL", "Time Warner"), ("Acme", "Zenith")]


def test_microsoft_corp_is_missed_until_corp_joins_the_word_class(find):
    text = "Microsoft Corp signed a contract with Excite"
    assert find(COMPANY, text, name="Company") == []
    suffixes = next(node for node in parse(COMPANY).children if node.value == "WCCompanySuffix")
    revised = apply(COMPANY, [insert(suffixes, 4, "corp")])
    assert revised == COMPANY.replace("Gmbh Ag;", "Gmbh Ag corp;")
    assert find(revised, text, name="Company") == ["Microsoft Corp"]


def test_a_phrase_may_run_over_a_line_end(find):
    assert find(COMPANY, "Yesterday, Excite took over a rival.", name="Company") == ["Excite"]


def test_inline_bias_stays_on_its_element():
    text = """
    c1:{0.9, {delete/(O = X, N = X)}} Company(C) :-
        CapitalWords:{1} -> C
        WCSuffix:{0.3, climb(1)/(O != empty, size(parents(1)) = 1); add new clause/(N = X); nop}
        skip("x", SkipFail, 2:{0.1}).
    """
    (rule,) = parse(text).children
    biases = {node.text: node.bias for node in rule.walk() if node.bias and node is not rule}
    assert (rule.value, rule.bias.confidence) == ("c1", 0.9)
    assert text[rule.bias.start : rule.bias.end] == ":{0.9, {delete/(O = X, N = X)}}"
    assert {text: b.confidence for text, b in biases.items()} == {
        "CapitalWords": 1,
        "WCSuffix": 0.3,
        "2": 0.1,
    }
    table = text[biases["WCSuffix"].start : biases["WCSuffix"].end]
    assert table.startswith(":{0.3, climb(1)/") and table.endswith("(N = X); nop}")
