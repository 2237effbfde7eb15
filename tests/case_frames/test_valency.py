import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.languages import DEFAULT
from case_frames.semantics.structures import ROLES
from case_frames.valency import (
    LANGUAGE,
    Case,
    Reading,
    english,
    parse_valency,
    valency_source,
)
from prolog.errors import SortalError
from sorts import wordnet

CLASS = """<VNCLASS ID="obtain-1">
<MEMBERS><MEMBER name="snag"/><MEMBER name="scoop up"/></MEMBERS>
<THEMROLES>
  <THEMROLE type="Agent"><SELRESTRS><SELRESTR Value="+" type="human"/></SELRESTRS></THEMROLE>
  <THEMROLE type="Theme"/><THEMROLE type="Source"/>
</THEMROLES>
<FRAMES><FRAME><SYNTAX>
  <NP value="Agent"/><VERB/><NP value="Theme"/><PREP value="from | off"/><NP value="Source"/>
</SYNTAX></FRAME></FRAMES>
<SUBCLASSES><VNSUBCLASS ID="obtain-1-1">
  <MEMBERS><MEMBER name="bag"/></MEMBERS>
  <FRAMES><FRAME><SYNTAX>
    <NP value="Agent"/><VERB/><NP value="Beneficiary"/><NP value="Theme"/>
  </SYNTAX></FRAME></FRAMES>
</VNSUBCLASS></SUBCLASSES>
</VNCLASS>"""


def parsed(text, base=None):
    return parse_valency(text, wordnet(), "my.valency", base)


def test_the_grammar_has_no_conflicts():
    assert LANGUAGE.conflicts() == []


def test_the_english_dictionary_is_broad():
    assert len(english().verbs) > 500


def test_every_kind_of_statement():
    valency = parsed(
        """version 1.  % A comment.
        buyer = person | organization.
        Snag, "scoop up" (get.v.01): N1 subject(buyer), n4 from | out_of.
        <travel.v.01>: n5 to.
        *: tn1 at(time_period.n.01).
        snagging->snag.
        support botch."""
    )
    cases = (
        Case("n1", ("subject",), ("person", "organization")),
        Case("n4", ("from", "out_of"), ()),
    )
    assert valency.verbs["snag"] == valency.verbs["scoop_up"] == ((Reading("get.v.01", cases),),)
    assert valency.sorts["*"][0][0].cases[0].sorts == ("time_period",)
    assert "travel.v.01" in valency.sorts
    assert (valency.nouns, valency.support) == ({"snagging": "snag"}, {"botch"})


def test_a_users_readings_come_before_the_base():
    valency = parsed("buy: n3 from.", english())
    assert valency.verbs["buy"][0] == (Reading(None, (Case("n3", ("from",), ()),)),)
    assert valency.verbs["buy"][1:] == english().verbs["buy"]
    assert valency.verbs["sell"] == english().verbs["sell"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("buy: n15 subject.", "n15 is not a role"),
        ("buy: n1 subjet.", "Did you mean subject?"),
        ("buy: n1 subject(persn).", "Did you mean person?"),
        ("buy (buy.v.99): n1 subject.", "buy.v.99 is not a sort"),
        ("buy: n1.", "expected"),
        ("buy: n1 subject", "the end of the text"),
        ("suport make.", "Did you mean support?"),
        ("version 2.", "version 2 of the valency format"),
    ],
)
def test_errors_name_the_line(line, message):
    with pytest.raises(SortalError) as caught:
        parsed(f"sell: n1 subject.\n{line}")
    assert str(caught.value).startswith("my.valency:2: ")
    assert message in str(caught.value)


def test_all_errors_are_reported_at_once():
    with pytest.raises(SortalError, match=r"(?s):1: .*:2: .*:3: "):
        parsed("a: n0 subject.\nb: .\nc: n1 wiht.")


CASES = st.builds(
    Case,
    st.sampled_from(list(ROLES)),
    st.lists(st.sampled_from(sorted(DEFAULT.markers)), min_size=1, max_size=3).map(tuple),
    st.lists(st.sampled_from(["person", "way.n.06", "one-fourth"]), max_size=2).map(tuple),
)


@given(st.lists(CASES, min_size=1, max_size=4))
def test_an_entry_reads_back(cases):
    written = (
        f"{role} {'|'.join(markers)}" + (f"({'|'.join(sorts)})" if sorts else "")
        for role, markers, sorts in cases
    )
    assert parsed(f"go: {', '.join(written)}.").verbs["go"] == ((Reading(None, tuple(cases)),),)


@given(st.lists(st.sampled_from([*'.,:|()<>*="%', "->", "n1", "to", "person", "version", "\n"])))
def test_any_text_is_read_or_refused(tokens):
    try:
        parsed(" ".join(tokens))
    except SortalError as error:
        assert error.line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_in_any_encoding(tmp_path, encoding):
    path = tmp_path / "my.valency"
    path.write_bytes("% Cookery\r\nsauté: n2 object.\r\n".encode(encoding))
    assert list(parsed(valency_source(path)).verbs) == ["sauté"]


def test_verbnet_is_translated_with_subclasses_inheriting(tmp_path):
    (tmp_path / "obtain-1.xml").write_text(CLASS)
    source = valency_source(tmp_path)
    assert source.splitlines()[1:] == [
        "snag,scoop_up: n1 subject(person), n4 from|off, n2 object.",
        "bag: n1 subject(person), n4 from|off, n2 object, n3 indirect.",
    ]
    assert set(parsed(source).verbs) == {"snag", "scoop_up", "bag"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLASS.replace("</THEMROLES>", "</THEMES>"), r"bad\.xml:6: this is not well-formed XML"),
        ("", r"bad\.xml:1: "),
        ("<html/>", r"bad\.xml:1: expected a VNCLASS"),
    ],
)
def test_a_bad_verbnet_file_is_named(tmp_path, content, message):
    (tmp_path / "bad.xml").write_text(content)
    with pytest.raises(SortalError, match=message):
        valency_source(tmp_path)


def test_a_folder_without_classes(tmp_path):
    with pytest.raises(SortalError, match="no VerbNet classes"):
        valency_source(tmp_path)
