import re
import warnings
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ilp
from case_frames.corpus.formats.markup import MAX_DEPTH
from case_frames.documents import Annotation, Document
from case_frames.inline_tags import without_tags
from case_frames.readers import read_documents
from case_frames.repair import repaired
from prolog.errors import SkippedDocument, SortalError, SortalWarning

WORDS = ["Ada", " ", "\n", "é", " < ", " & ", " > ", "]]>", '"', "<ed@cmu.edu>"]
TAGS = [
    "<a>",
    "</a>",
    "<b>",
    "</b>",
    "<p>",
    "</p>",
    "<li>",
    "</li>",
    "<c x=1 x='2'>",
    "</c>",
    "<e/>",
]
DEBRIS = [
    *"<>&;/=\"' \n:#-[]?!1xé\x0c\uffff",
    *["<!--", "-->", "<?", "?>", "<![CDATA[", "<!DOCTYPE a", "<?xml ", "xmlns", "xml", "&#", "&lt"],
    *["<a ", "</", "<o:p>", "</o:p>", "<script>", "</script>", "<br>", "<td>", "&#13;", "&nbsp;"],
]


def text_of(xml):
    return "".join(ElementTree.fromstring(xml).itertext())


def body(source, format="xml"):
    """The repair without its declaration and Sortal's own attributes."""
    xml = repaired(source, format).xml
    return re.sub(r' data-sortal-\w+="\w+"', "", xml.split("\n", 1)[1].strip())


def fills(document):
    return [(a.slot, document.text[a.start : a.end]) for a in document.annotations]


def through_repair(tmp_path, name, source, **options):
    (tmp_path / name).write_text(source)
    ilp.repair(tmp_path / name, tmp_path / "out.xml", **options)
    [document] = read_documents(tmp_path / "out.xml")
    return document


@pytest.mark.parametrize(
    ("source", "expected", "fault"),
    [
        ("<r><a>x<b>y</a>z</b></r>", "<r><a>x<b>y</b></a><b>z</b></r>", "overlap"),
        ("<r><p>x<p>y</r>", "<r><p>x</p><p>y</p></r>", "missing end tag"),
        ("<r><p>x<q><p>y</p></q></r>", "<r><p>x<q><p>y</p></q></p></r>", "missing end tag"),
        ("<r>x</p>y</p></r>", "<r><p>x</p><p>y</p></r>", "missing start tag"),
        ("<r>1 < 2</r>", "<r>1 &lt; 2</r>", "stray <"),
        ("<r>a <b and c> d</r>", "<r>a &lt;b and c&gt; d</r>", "stray <"),
        ("<r>AT&T</r>", "<r>AT&amp;T</r>", "stray &"),
        ("<r>&SS; &#0;</r>", "<r>&amp;SS; &amp;#0;</r>", "bad entity"),
        ("<r>&eacute;</r>", "<r>é</r>", "HTML entity"),
        ("<r a=1 b c='>'>x</r>", '<r a="1" b="" c="&gt;">x</r>', "unquoted attribute"),
        ('<r a="x>y</r>', '<r a="x">y</r>', "unquoted attribute"),
        ("<r a=http://x/>y</r>", '<r a="http://x/">y</r>', "unquoted attribute"),
        ('<r a="1" a="2"/>', '<r a="1" a-2="2"/>', "repeated attribute"),
        ("<1st>x</1st>", "<_1st>x</_1st>", "bad name"),
        ("<größe>x</GRÖßE>", "<größe>x</größe>", "bad name"),
        ("<r>x\x0cy</r>", "<r>x y</r>", "illegal character"),
        ("<r><!-- a--b --></r>", "<r><!-- a- -b --></r>", "bad comment"),
        ("<!DOCTYPE r PUBLIC 'x'><r/>", "<!--DOCTYPE r PUBLIC 'x'--><r/>", "bad doctype"),
        ("<o:p>x</o:p>", '<o:p xmlns:o="urn:undeclared:o">x</o:p>', "undeclared prefix"),
        ("<a/><b/>", "<document><a/><b/></document>", "no single root"),
        ("\n<?xml version='1.0'?><r/>", "<r/>", "misplaced declaration"),
    ],
)
def test_each_fault_is_repaired_and_named(source, expected, fault):
    assert body(source) == expected
    assert {each.fault for each in repaired(source).faults} == {fault}


def test_an_element_that_only_closes_late_is_not_split():
    assert body("<r><a><b>x</a></b></r>") == "<r><a><b>x</b></a></r>"


def test_an_id_stays_on_the_first_part_only():
    assert body('<r><a>x<b id="1" c="2">y</a>z</b></r>').endswith('<b c="2">z</b></r>')


def test_html_ends_its_elements_by_its_own_rules():
    page = "<HTML><script>a<b&&c</script><td>x<table><td>y<br></table></td><p>a&nbsp b<p>c</html>"
    assert body(page, "html") == (
        "<!DOCTYPE html>\n"
        "<html><script>a&lt;b&amp;&amp;c</script><td>x<table><td>y<br/></td></table></td>"
        "<p>a\xa0 b</p><p>c</p></html>"
    )


def test_declared_entities_keep_their_text():
    assert text_of(repaired('<!DOCTYPE r [<!ENTITY e "Ada">]><r>&e; <b>x</r>').xml) == "Ada x"


@given(st.lists(st.sampled_from(WORDS + TAGS), max_size=30), st.sampled_from(["xml", "html"]))
def test_the_result_is_well_formed_with_the_same_text(pieces, format):
    xml = repaired("".join(["<html>", *pieces, "</html>"]), format).xml
    assert text_of(xml) == "".join(piece for piece in pieces if piece in WORDS)
    assert repaired(xml, format) == (xml, [])


@given(st.lists(st.sampled_from(DEBRIS + TAGS), max_size=30), st.sampled_from(["xml", "html"]))
def test_any_debris_becomes_well_formed(pieces, format):
    ElementTree.fromstring(repaired("".join(pieces), format).xml)


@given(
    st.recursive(
        st.sampled_from(["x", " ", "&amp;", "&#233;", "<e a='1'/>", "<!--c-->", "<![CDATA[<]]>"]),
        lambda inner: st.lists(inner, max_size=3).map(lambda xs: f"<a  >{''.join(xs)}</a >"),
    )
)
def test_well_formed_xml_is_unchanged(content):
    assert repaired(f"<r>{content}</r>") == (f"<r>{content}</r>", [])


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(1, 8), st.sampled_from("abc")), max_size=8)
)
def test_tags_that_cross_are_read_back_as_the_same_fills(tmp_path_factory, spans):
    words = ["Ada", "<", "talks", "&amp;", "at", "\n\n", "4", "pm"]
    for first, length, name in spans:
        last = min(first + length, len(words)) - 1
        words[first] = f"<{name}>{words[first]}"
        words[last] += f"</{name}>"
    source = " ".join(words)
    with warnings.catch_warnings(action="ignore", category=SortalWarning):
        before = without_tags(Document("d", source), "abc")
        after = through_repair(tmp_path_factory.mktemp("d"), "d.txt", source)
    assert (after.text, after.annotations) == (before.text, before.annotations)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("d.html", "<html><p>By <b>Dr <speaker>Ada</b> King</speaker> today"),
        ("d.xml", "<r>By <b>Dr <speaker>Ada</b> King</speaker> today</r>"),
    ],
)
def test_a_split_slot_in_a_page_is_one_fill(tmp_path, name, source):
    assert fills(through_repair(tmp_path, name, source)) == [("speaker", "Ada King")]


def test_a_guessed_end_makes_no_fill(tmp_path):
    with pytest.warns(SortalWarning, match="end of <speaker> is a guess"):
        document = through_repair(
            tmp_path, "d", "<speaker>Ada talks, as does <speaker>Bo</speaker>"
        )
    assert fills(document) == [("speaker", "Bo")]
    assert not document.elements


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("d.txt", "Who: <who>Ada King</who>\n\nShe <x>spoke. It</x> rained <ed@cmu.edu>."),
        ("d.html", "<html><style>p{}</style><p><b>Ada</b> K<i>ing spoke. It</i> rained<br><p>Yes"),
        ("d.html", '<!DOCTYPE html [<!ENTITY e "rained">]><p>It &e;.'),
        ("d.xml", "<r><t>Ada King</t><p>She <x>spoke. It</x> rained.<!--c--><e/></p></r>"),
    ],
)
def test_linguistic_structure_changes_neither_text_nor_reading(tmp_path, name, source):
    plain = through_repair(tmp_path, name, source)
    text = text_of((tmp_path / "out.xml").read_text())
    merged = through_repair(tmp_path, name, source, linguistic=True)
    xml = (tmp_path / "out.xml").read_text()
    assert (merged, text_of(xml)) == (plain, text)
    tokens = ElementTree.fromstring(xml).findall(".//{*}sentence//{*}token")
    assert "".join("".join(token.itertext()) for token in tokens) == "".join(plain.text.split())
    assert 'lemma="rain" tag="VBD"' in xml
    ilp.repair(tmp_path / "out.xml", tmp_path / "again.xml", linguistic=True)
    assert (tmp_path / "again.xml").read_text() == xml


def test_a_sentence_that_starts_with_an_element_holds_it_whole():
    xml = repaired("<r><b>Ada</b> spoke <i>well.</i></r>", linguistic=True).xml
    assert "data-sortal-part" not in xml
    assert [e.tag for e in ElementTree.fromstring(xml).find(".//{*}sentence")][::2] == ["b", "i"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<a>" * (MAX_DEPTH + 1), "nested more than"),
        (
            "".join(f"<a{n}>x" for n in range(900))
            + f"<b v='{'v' * 9000}'>"
            + "".join(f"x</a{n}>" for n in reversed(range(900)))
            + "</b>",
            "would grow",
        ),
        (f'<!DOCTYPE r [<!ENTITY e "{"x" * 9000}">]><r>{"&e;" * 900}', "entities make"),
    ],
    ids=["depth", "long tag", "entities"],
)
def test_limits_are_refused_with_their_cause(source, cause):
    with pytest.raises(SortalError, match=cause):
        repaired(source)


def test_a_folder_keeps_its_shape_and_a_bad_file_costs_only_itself(tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    sound = "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<r>é</r>".encode("latin-1")
    (tmp_path / "in/sound.xml").write_bytes(sound)
    (tmp_path / "in/sub/post").write_bytes("one\r\n<a>é<b>y</a>z</b>".encode("utf-16"))
    (tmp_path / "in/binary").write_bytes(b"\0\1\2")
    with pytest.warns(SkippedDocument, match="binary"):
        faults = ilp.repair(tmp_path / "in", tmp_path / "out")
    assert faults.values.tolist() == [["sub/post", 2, "overlap", "<b> is split into 2 parts"]]
    assert (tmp_path / "out/sound.xml").read_bytes() == sound
    [post] = read_documents(tmp_path / "out/sub/post.xml")
    assert post.annotations == (Annotation(4, 6, "a"), Annotation(5, 7, "b"))


def test_a_wrong_declaration_of_encoding_is_corrected_and_a_right_one_followed(tmp_path):
    (tmp_path / "a.xml").write_bytes(b'<?xml version="1.0" encoding="UTF-8"?><r>\xe9</r>')
    ilp.repair(tmp_path / "a.xml", tmp_path / "out.xml")
    assert ElementTree.parse(tmp_path / "out.xml").getroot().text == "é"
    (tmp_path / "b.xml").write_bytes(b'<?xml version="1.0" encoding="KOI8-R"?><r>\xe9')
    ilp.repair(tmp_path / "b.xml", tmp_path / "b-out.xml")
    assert ElementTree.parse(tmp_path / "b-out.xml").getroot().text == "И"


def test_the_input_is_never_replaced(tmp_path):
    (tmp_path / "d.xml").write_text("<r>")
    for source, out in ("d.xml", "d.xml"), (".", "."), (".", "inside"):
        with pytest.raises(SortalError, match="input"):
            ilp.repair(tmp_path / source, tmp_path / out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["<r>"]
