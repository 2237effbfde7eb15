"""The conditions from which DIAL rules are induced, with the matcher as their oracle."""

from ilp.revision.dial.conditions import SpanFeatures, by_side, general_patterns

TEXTS = (
    "ACME BUYS BOLT\n\nAcme Inc said it bought Bolt\nLtd from Dr. Ann Lee for 4 mln dlrs.",
    "<b>Zeta</b> sold its unit in Ohio.",
)


def test_each_kind_of_condition_holds_where_the_matcher_says(dial):
    rules = dial('Buyer(b) :- Firm -> b "bought";\nFirm :- @Capital+ "Inc";\n', *TEXTS).rules
    general, spans = general_patterns(rules.matcher, rules.matches), rules.matches["@Capital+"]
    tests = SpanFeatures(rules.matches, ["Firm"], general).tests(spans)
    holds, columns = tests.holds.toarray().T > 0, {}
    for column, (family, condition) in enumerate(zip(tests.family, tests.conditions, strict=True)):
        columns[family if family >= 0 else condition] = column
    assert len(columns) > 60
    for column in columns.values():
        for negated in False, True:
            condition = tests.conditions[column]._replace(negated=negated)
            before, after, checks = by_side([condition], "x")
            found = rules.matches[" ".join([*before, "@Capital+ -> x", *after, *checks])]
            assert found.keys.tolist() == spans.keys[holds[column] != negated].tolist(), condition
