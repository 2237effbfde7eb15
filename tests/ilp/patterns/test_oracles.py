"""Generated patterns, against `re` and against SWI-Prolog."""

import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from ilp.patterns import matches

TEXTS = ["abcabbcca", "aaabaab", "c", "bbcbacacb", "cabab"]
SPACED = tuple(" ".join(text) for text in TEXTS)
QUANTIFIERS = ["*", "+", "?", "{2}", "{0,2}", "{2,3}", "{2,}"]
ATOMS = st.sampled_from(
    [('"a"', "a"), ('"b"', "b"), ('"c"', "c"), ("@Any", "."), ('!"a"', "[^a]"), ("W", "(?:ab|c)")]
)
MARKS = st.sampled_from(
    [
        ('Ahead("b")', "(?=b)"),
        ('NotBehind("a")', "(?<!a)"),
        ("@DocumentEnd", "(?!.)"),
        ('skip("c", "a a", 3)', "(?:(?!c|aa).){0,3}(?=c)"),
    ]
)
CLASS = 'W = "a b" c;'


def sequence(parts):
    return " ".join(dial for dial, _ in parts), "".join(regex for _, regex in parts)


def choice(parts):
    return f"({' | '.join(dial for dial, _ in parts)})", f"(?:{'|'.join(r for _, r in parts)})"


def repeated(part, quantifier):
    return f"({part[0]}){quantifier}", f"(?:{part[1]}){quantifier}"


def patterns(quantifiers):
    return st.recursive(
        ATOMS | MARKS,
        lambda inner: (
            st.lists(inner, min_size=2, max_size=3).map(sequence)
            | st.lists(inner, min_size=2, max_size=3).map(choice)
            | st.builds(repeated, inner, st.sampled_from(quantifiers))
        ),
        max_leaves=6,
    )


def spans(matcher):
    return [(m.document, m.start // 2, (m.end + 1) // 2) for m in matches(matcher, "R")]


@settings(max_examples=150)
@given(patterns(QUANTIFIERS))
def test_all_matches_and_the_leftmost_longest_are_those_of_re(matcher_for, pattern):
    dial, regex = pattern
    every = [
        (number, start, end)
        for number, text in enumerate(TEXTS)
        for start, end in combinations(range(len(text) + 1), 2)
        if re.compile(f"(?:{regex})(?=.{{{len(text) - end}}}$)").match(text, start)
    ]
    assert spans(matcher_for(f"R :- {dial}; overlap all; {CLASS}", *SPACED)) == every
    chosen = []
    for number, start, end in sorted(every, key=lambda span: (*span[:2], -span[2])):
        if not chosen or (number, start) >= chosen[-1][::2]:
            chosen.append((number, start, end))
    assert spans(matcher_for(f"R :- {dial}; {CLASS}", *SPACED)) == chosen


LETTERS = ATOMS.filter(lambda atom: atom[0] != "W")


@given(
    st.lists(
        st.builds(repeated, LETTERS, st.sampled_from(["*", "+", "?", "*?", "{1,2}?"])), max_size=3
    ),
    st.builds(repeated, LETTERS, st.sampled_from(["*?", "+?", "??"])),
    LETTERS,
)
def test_greedy_and_reluctant_choices_are_those_of_re(matcher_for, before, reluctant, last):
    dial, regex = sequence([*before, reluctant, last])
    expected = [(n, *found.span()) for n, t in enumerate(TEXTS) for found in re.finditer(regex, t)]
    assert spans(matcher_for(f"R :- {dial};", *SPACED)) == expected


@settings(max_examples=8)
@given(st.lists(patterns([*QUANTIFIERS, "*?", "+?"]), min_size=12, max_size=12))
def test_swi_prolog_proves_the_same_matches(find, parts):
    policies = "longest", "shortest", "priority", "one", "all", "longest"
    rules = [
        f"R{n}(X, Y) :- ({a}) -> X ({b}) -> Y; R{n}(X, Y) :- ({b}) -> x ({a}) -> Y {{ X = Y + x }};"
        f"overlap R{n} {policy};"
        for n, (policy, (a, _), (b, _)) in enumerate(zip(policies, parts, parts[6:], strict=False))
    ]
    find(f'{CLASS} R :- "a"; {" ".join(rules[:5])} hiding "b" {{ {rules[5]} }}', *SPACED)
