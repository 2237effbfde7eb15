import warnings
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from case_frames.corpus.reading import File, Reading
from case_frames.corpus.registry import FORMATS
from case_frames.readers import read_documents
from prolog.errors import SortalError

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")


def outline(document):
    elements = document.elements
    return [
        (e.name, document.text[e.start : e.end], e.parent is not None and elements[e.parent].name)
        for e in elements
    ]


def test_html_reads_as_a_browser_shows_it(folder):
    page = """<!DOCTYPE html><title>A &amp; B</title><style>p {}</style><script>x("<p>")</script>
    <p class=lead>One
       <b>two</b><br>three<!-- no --><p>Four<table><tr><td>a<td>b<tr><td>c</table><pre>
 x  y</pre>"""
    [document] = read_documents(folder({"page": page}))
    assert document.text == "A & B\n\nOne two\nthree\n\nFour\n\na\tb\nc\n\n x  y"
    assert outline(document)[3:10] == [
        ("p", "One two\nthree", False),
        ("b", "two", "p"),
        ("br", "", "p"),
        ("p", "Four", False),
        ("table", "a\tb\nc", False),
        ("tr", "a\tb", "table"),
        ("td", "a", "tr"),
    ]
    assert document.elements[3].attributes == (("class", "lead"),)


def test_slots_may_cross_html_and_leave_no_trace_in_it(folder, fillers):
    page = "<title><who>Bo</who></title><my-box><b>By <who>Ada</b> Park</who></my-box>"
    bare = page.replace("<who>", "").replace("</who>", "")
    tagged, untagged = read_documents(folder({"a.html": page, "b.html": bare}), slots=["title"])
    assert fillers(tagged) == [("who", "Bo"), ("who", "Ada Park")]
    assert (tagged.text, tagged.elements) == (untagged.text, untagged.elements)


def test_xml_has_blocks_inline_elements_and_slots(folder, fillers):
    text = """<?xml version="1.0"?><!DOCTYPE talk [<!ENTITY org "Acme">]>
    <talk id="1">
      <title>On <i>sorts</i></title>
      <p>By <who>Ada</who> of &org;<![CDATA[ <3]]></p>
    </talk>"""
    root = folder({"a": text})
    [document] = read_documents(root)
    assert document.text == "On sorts\n\nBy Ada of Acme <3"
    assert fillers(document) == [("who", "Ada")]
    assert [name for name, *_ in outline(document)] == ["talk", "title", "i", "p"]
    [asked] = read_documents(root, slots=["title"])
    assert (asked.text, fillers(asked)) == (document.text, [("title", "On sorts"), ("who", "Ada")])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM ".other">]><a>&e;</a>', "entity e is not plain"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x"><!ENTITY f "&e;&e;">]><a>&f;</a>', "entity f"),
        ("a.xml", '<!DOCTYPE a SYSTEM ".other"><a>&e;</a>', "not declared"),
        ("a.xml", f'<!DOCTYPE a [<!ENTITY e "{"x" * 999}">]><a>{"&e;" * 20_000}</a>', "a.xml:1"),
        ("a.xml", "<a>" * 1001 + "</a>" * 1001, "nested more than 1000"),
        ("a.html", "<div>" * 1001, "nested more than 1000"),
        ("a.xml", "\n<a>\n</b>", "a.xml:3: this is not XML: mismatched tag"),
        ("a.html", "<who>A</who>\n<who>B", "a.html:2: <who> is never closed"),
        ("a.xmi", '<!DOCTYPE a [<!ENTITY e SYSTEM ".other">]><a>&e;</a>', "no doctype"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_markup_is_refused(folder, name, text, message):
    with pytest.raises(SortalError, match=message):
        read_documents(folder({name: text, ".other": '<!ENTITY e "x">'}) / name)


NAMES = ["p", "b", "td", "tr", "table", "li", "br", "pre", "script", "who"]
PIECES = [f"<{end}{name}>" for name in NAMES for end in ("", "/")] + [
    "x",
    " ",
    "<",
    "&",
    "<![",
    "\n",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_html_gives_a_tree_over_its_text(pieces):
    file = File(Path("a.html"), "a.html")
    file.text = "".join(pieces)
    with suppress(SortalError), warnings.catch_warnings(action="ignore"):
        [document] = FORMATS["html"].read(file, Reading([file]))
        for at, element in enumerate(document.elements):
            assert 0 <= element.start <= element.end <= len(document.text)
            if element.parent is not None:
                parent = document.elements[element.parent]
                assert element.parent < at
                assert parent.start <= element.start <= element.end <= parent.end


@pytest.mark.parametrize(
    ("name", "start", "text", "encoding"),
    [
        ("a.xml", '<?xml version="1.0" encoding="KOI8-R"?>', "Иван left", "koi8-r"),
        ("a.xml", '<?xml version="1.0" encoding="ISO-8859-1"?>', "“Café”", "cp1252"),
        ("a.xml", '<?xml version="1.0" encoding="KOI8-R"?>', "Иван left", "utf-8"),
        ("a.html", '<html><meta charset="shift_jis">', "山田 left", "shift_jis"),
    ],
)
def test_markup_is_read_in_the_encoding_that_it_declares(folder, name, start, text, encoding):
    [document] = read_documents(folder({name: f"{start}<p>{text}</p>".encode(encoding)}))
    assert document.text == text


@pytest.mark.parametrize("declared", ["UTF-8", "UTF-16", "unheard-of"])
def test_a_false_declaration_gives_way_to_the_encoding_asked_for(folder, declared):
    data = f'<?xml version="1.0" encoding="{declared}"?><p>Иван</p>'.encode("koi8-r")
    assert read_documents(folder({"a.xml": data}), encoding="koi8-r")[0].text == "Иван"
