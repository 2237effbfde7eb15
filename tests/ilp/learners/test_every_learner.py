"""What holds of the rules of every learner."""

from functools import cache

import numpy as np
import pytest

import ilp
from case_frames.documents import Annotation, Document
from case_frames.readers import read_documents
from ilp.learners.demo import CORPUS
from ilp.learners.examples import slot_examples
from ilp.learners.learning import LEARNERS
from ilp.models.clausal.model import RuleModel

SLOT = "buyer"


@cache
def corpus(learner):
    """The demo's news or, for a learner of wrappers, its buyers on forms."""
    news = read_documents(CORPUS / "train")
    if learner != "wien":
        return news
    names = [d.text[a.start : a.end] for d in news for a in d.annotations if a.slot == SLOT]
    return [
        Document(str(n), f"Buyer: {name}\nEnd", (Annotation(7, 7 + len(name), SLOT),))
        for n, name in enumerate(names)
    ]


@cache
def learned(learner):
    return ilp.learn(corpus(learner), learner=learner, slots=[SLOT])


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_written_rules_extract_what_was_scored_in_training(tmp_path, learner):
    model, documents = learned(learner), corpus(learner)
    model.save(tmp_path / "rules")
    loaded = ilp.load_model(tmp_path / "rules")
    assert ilp.extract(loaded, documents).equals(ilp.extract(model, documents))
    assert ilp.evaluate(loaded, documents).f.iloc[-1] > (0.999 if learner == "wien" else 0.6)
    if isinstance(loaded, RuleModel):
        [slot] = loaded.slots
        [examples] = slot_examples(facts := loaded.knowledge.facts(documents), [SLOT])
        ids = examples.candidates.ids
        extents = zip(facts.document_of(ids), *facts.extents(ids)[:2], strict=True)
        row = {extent: number for number, extent in enumerate(extents)}
        with loaded.apply(documents) as application:
            places, votes = (outcome := application.outcome(slot)).places, outcome.votes
        extents = zip(places.document, places.start, places.end, strict=True)
        rows = np.array([row[extent] for extent in extents])
        counts = [
            (examples.positive[rows[v]].sum(), examples.negative[rows[v]].sum()) for v in votes
        ]
        for rule, count in zip(slot.rules, counts, strict=True):
            cross_fitted = loaded.is_stacked(rule) or "known_" in repr(rule.clause)
            assert cross_fitted or count == (rule.right, rule.wrong)


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_reviser_takes_the_rules_and_does_them_no_harm(tmp_path, learner):
    documents = corpus(learner)[:12]
    learned(learner).save(tmp_path / "rules")
    ilp.revise(tmp_path / "rules", documents, timeout=3).save(tmp_path / "revised")
    before, after = (ilp.evaluate(tmp_path / name, documents) for name in ("rules", "revised"))
    assert after.f.iloc[-1] >= before.f.iloc[-1]


@pytest.mark.parametrize("learner", ["whisk", "crystal", "wien"])
def test_the_same_seed_gives_the_same_bytes(learner):
    assert learned.__wrapped__(learner).text == learned(learner).text


@pytest.mark.parametrize("learner", ["whisk", "crystal"])
def test_patterns_and_definitions_say_only_what_is_there(learner):
    assert "\\+" not in learned(learner).text


def test_a_whisk_rule_has_one_less_its_laplacian_error_as_its_confidence():
    for rule in learned("whisk").rules().itertuples():
        error = (rule.wrong + 1) / (rule.right + rule.wrong + 1)
        assert rule.strength == pytest.approx(1 - error, abs=1e-3) and error < 0.5


def test_crystal_climbs_to_the_common_sort_of_the_fillers():
    def sighting(word, tagged):
        tags = (Annotation(11, 11 + len(word), "seen"),) * tagged
        return Document(word, f"We saw the {word} there.", tags)

    animals, things = ["horse", "salmon", "sparrow", "lizard"], ["table", "hammer", "river", "coat"]
    documents = [sighting(word, word in animals) for word in animals + things]
    model = ilp.learn(documents, learner="crystal")
    found = ilp.extract(model, [sighting("frog", False), sighting("spoon", False)])
    assert found.text.tolist() == ["frog"]
