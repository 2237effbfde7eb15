"""The judge, and the vectorised labeller of candidates that must agree with it."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from case_frames.documents import Annotation, Document, Value
from case_frames.knowledge import Knowledge
from case_frames.languages import DEFAULT
from ilp.extraction.judge import Judge, Label, judged
from ilp.extraction.rows import Extraction
from ilp.learners.examples import slot_examples

TEXTS = [
    "Acme Corp met Acme  Corp and Bolt",
    "Bolt sold Acme to Bolt Ltd",
    "Acme\nCorp or Acme Corp",
]
KNOWLEDGE = Knowledge()


@st.composite
def labelled(draw, text):
    words = [place for word in set(text.split()) for place in DEFAULT.occurrences(text, word)]
    words.sort()
    runs = [(a[0], b[1]) for n, a in enumerate(words) for b in words[n : n + 2]]
    spans = draw(st.lists(st.sampled_from(runs), min_size=1, max_size=3, unique=True))
    unaligned = draw(st.sampled_from([(), (Value("s", "Bolt"),), (Value("s", "Nobody"),)]))
    tags = tuple(Annotation(*span, "s") for span in sorted(spans))
    return Document(text[:10], text, tags, unaligned=unaligned)


CORPORA = st.tuples(*map(labelled, TEXTS))


@settings(max_examples=25, deadline=None)
@given(CORPORA, st.booleans())
def test_learners_label_candidates_as_the_judge_does(documents, several):
    facts = KNOWLEDGE.facts(documents)
    [examples] = slot_examples(facts, ["s"], ["s"] * several)
    by_words, by_offsets = Judge(documents, ["s"]), Judge(documents, ["s"], exact=True)
    placed = Judge([replace(document, unaligned=()) for document in documents], ["s"])
    tokens, candidates = facts.tokens, examples.candidates
    for row, (first, last) in enumerate(zip(candidates.first, candidates.last, strict=True)):
        document, start, end = (
            documents[tokens.document[first]],
            tokens.start[first],
            tokens.end[last],
        )
        fill = Label(document.id, "s", document.text[start:end], start, end)
        assert examples.negative[row] == (by_words.answered(fill) is None)
        judge = placed if examples.decoder == "one" else by_offsets
        assert examples.positive[row] == (judge.answered(fill) is not None)


@settings(max_examples=50, deadline=None)
@given(CORPORA, CORPORA)
def test_judging_every_fill_never_contradicts_the_score(gold, guessed):
    found = [
        Extraction(d.id, "t", 1, "s", d.text[t.start : t.end], t.start, t.end, t.end % 3, "")
        for d in guessed
        for t in d.annotations
    ]
    scored, every = judged(found, gold, ["s"], "one"), Judge(gold, ["s"]).verdicts(found)
    assert set(scored.answers) <= set(every.answers)
    assert len(every.answers) == len(found)
    assert len(scored.right) + len(scored.missed) == len(gold)
