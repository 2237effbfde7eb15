"""Each `word:modality` in a sentence gives the modality of that word's frame."""

import re
from pathlib import Path

import pytest

import ilp
from case_frames.analysis import analyse
from case_frames.documents import Document
from case_frames.valency import english, parse_valency
from prolog.errors import SortalError
from sorts import wordnet

MARK = re.compile(r":([a-z]+)")
SENTENCES = """\
Norvik Ltd bought:actual Tessel Inc today.
Norvik Ltd would have bought:conditional Tessel Inc today.
Did the firm buy:asked the mill today?
Norvik Ltd denied:actual that it bought:denied Tessel Inc today.
Norvik Ltd may buy:possible Tessel Inc today.
Norvik Ltd paid:actual no more than $40 million.
Norvik Ltd paid:actual not less than $40 million.
Norvik Ltd left:actual without paying:negated the bill.
Norvik Ltd never agreed:negated to buy:negated the mill.
Norvik Ltd dropped plans to float:negated the unit and sold:actual it to Tessel Inc.
The firm said it bought:actual the mill and would sell:planned the farm.
The firm did not say that it bought:possible the mill.
The firm denied reports that it bought:denied the mill.
Rumours that the firm bought:possible the mill lifted:actual its shares.
The firm did not know that Ann sold:actual the mill.
The firm did not fail to pay:actual the bill.
The firm failed to prevent Ann from selling:possible the mill.
The firm may have managed to sell:possible the mill.
The firm did not manage to sell:negated the mill.
The firm had to sell:actual the mill.
The firm has to sell:required the mill.
The firm could not sell:negated the mill.
The firm will not buy:negated or sell:negated ships.
The firm will buy:planned the mill that Ann built:actual.
If the firm sells:conditional the mill, Ann will leave:conditional the town.
Had the firm sold:conditional the mill, Ann would have left:conditional the town.
Please send:required me the slides.
I forgot:actual to sign:negated the lease.
Acme to buy:planned Bolt for $5 million
Police foiled:actual a plot to assassinate:negated the president.
Dockers voted to strike:planned next month. The strike:actual against the airline has cost it $5.
Dockers voted to strike:planned next month. The strike:planned against the airline will cost it $5.
Acme plans to sell:planned Bolt. The sale:planned of Bolt surprised analysts.
Ann asked whether the firm sold:asked the mill.
The firm borrowed:actual money to buy:planned the mill.
Nobody bought:negated the mill.
The thieves fled before the guards could stop:negated them.
Ann taught school before she joined:actual the firm.
The soldier died before reaching:negated the hospital.
Ann is giving:planned a talk tomorrow.
The firm completed its purchase:actual of the mill.
The firm called off its purchase:negated of the mill.
The proposed sale:planned of the mill angered the workers.
The firm withdrew its offer:actual to buy:negated the mill.
The firm agreed to acquire the mill. Ann praised the acquisition:planned of the mill.
The firm acquired the mill. The acquisition:actual of the mill will raise its profits.
The sale:negated of the mill did not take place.
The report that it sold:denied the mill was false.
If the deal fails, Ann may sell:conditional the mill, the firm said.
Instead of cutting:negated jobs, the firm sold:actual its mill, Ann said.
Instead of selling:negated the unit, Brightwell closed:actual it on 3 May.
Did the ministry cut:asked wages?
Far from cutting:negated jobs, Acme hired:actual 40 workers.
Acme backed away from buying:negated Bolt.
Acme neither confirmed:negated nor denied:negated that it bought:possible Bolt.
Let me know once you have signed:conditional the lease.
When the deal failed, the firm sold:actual the mill, Ann said.
The firm allegedly bribed:possible the mayor.
""".splitlines()


def modalities(marked, valency=None):
    """The expected and the found modalities of the marked words."""
    [analysis] = analyse([Document("d", MARK.sub("", marked))], valency=valency)
    found = {analysis.words[frame.word].end: frame.modality for frame in analysis.frames}
    marks = list(MARK.finditer(marked))
    ends = (len(MARK.sub("", marked[: mark.start()])) for mark in marks)
    return [mark[1] for mark in marks], list(map(found.get, ends))


@pytest.mark.parametrize("sentence", SENTENCES)
def test_modality(sentence):
    expected, found = modalities(sentence)
    assert found == expected


@pytest.mark.parametrize(
    ("text", "polarity", "modality"),
    [
        ("Ann may not sell the mill.", "negative", "possible"),
        ("Ann denied selling the mill.", "negative", "denied"),
        ("Ann never agreed to sell the mill.", "negative", "negated"),
        ("Ann sold no more than two mills.", "positive", "actual"),
    ],
)
def test_the_table_of_frames_has_polarity_and_modality(text, polarity, modality):
    row = ilp.frames(text).set_index("predicate").loc["sell"]
    assert (row.polarity, row.modality) == (polarity, modality)


def test_a_user_declares_an_implication():
    text = "The firm contrived to sell:actual the mill, but did not contrive to pay:negated Ann."
    assert modalities(text)[1][0] == "planned"
    own = parse_valency("contrive => infinitive actual/negated.", wordnet(), base=english())
    expected, found = modalities(text, own)
    assert found == expected


def test_an_implication_replaces_only_that_of_its_marker():
    own = parse_valency("say => clause possible/possible.", wordnet(), base=english())
    assert modalities("Ann said that Bob sold:possible the mill.", own)[1] == ["possible"]
    assert own.implications["say"]["infinitive"] == english().implications["say"]["infinitive"]


def test_a_misspelt_modality_is_refused():
    with pytest.raises(SortalError, match=r"actul is not a modality.*actual"):
        parse_valency("contrive => infinitive actul/negated.", wordnet())


@pytest.mark.parametrize("through", [None, "facts.pl", "facts.db"])
def test_queries(tmp_path, through):
    source = "Ann denied reports that Bob planned to buy the mill. Bob bought a farm."
    if through:
        ilp.frames_to(source, source := tmp_path / through)
    goal = "predicate(_E, buy), happened(_E), filler(_E, n2, _M), text(_M, What)"
    assert ilp.query(source, goal=goal).What.tolist() == ["farm"]
    goal = "predicate(_E, deny), embeds(_E, _P), embeds(_P, _B), text(_B, T), modality(_B, M)"
    assert ilp.query(source, goal=goal).values.tolist() == [["buy", "denied"]]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("m.pl", "what(D, M) :- frame(E, D, buy, _, _, _), happened(E), filler(E, n2, M)."),
        ("m.pl", "what(D, M) :- mention(D, M), filler(E, n2, M), \\+ modality(E, possible)."),
        ("m.dial", 'What(x) :- "bought" -> v "a" @Word -> x verify(Happened(v));'),
        ("m.dial", 'What(x) :- "bought" -> v "a" @Word -> x verify(!HasModality(v, possible));'),
    ],
)
def test_rules(tmp_path, name, rules):
    Path(tmp_path / name).write_text(rules)
    found = ilp.extract(tmp_path / name, "Ann may have bought a mill. Bob bought a farm.")
    assert found.text.tolist() == ["farm"]


def test_the_tense_is_that_of_the_corrected_verb():
    [analysis] = analyse([Document("d", "I forgot to sign the lease.")])
    assert (analysis.frames[0].predicate, analysis.frames[0].tense) == ("forget", "past")
