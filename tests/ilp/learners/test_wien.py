"""Wrappers for generated pages. The pages here are made by the tests."""

import subprocess

import pytest

import ilp
from case_frames.documents import Document
from ilp.learners.demo import CORPUS
from prolog.errors import SortalError, SortalWarning

PORTS = [
    ("Port Louis", "230"),
    ("Aden", "967"),
    ("Dar es Salaam", "255"),
    ("Cork", "353"),
    ("La Guaira", "58"),
    ("Bergen", "47"),
    ("Split", "385"),
]
PAGES = [PORTS[:2], PORTS[2:5], PORTS[5:6]]


def table(rows, tagged=True):
    row = "<tr><td><port>{}</port></td><td><dial>{}</dial></td></tr>"
    if not tagged:
        row = "<tr><td>{}</td><td>{}</td></tr>"
    return f"<h1>Codes</h1><table>{''.join(row.format(*each) for each in rows)}</table>"


def listing(rows, tagged=True):
    """The heading and the footer are in the same type as the rows, which defeats LR."""
    row = (
        "<b><port>{}</port></b> <i><dial>{}</dial></i><br>" if tagged else "<b>{}</b> <i>{}</i><br>"
    )
    body = "".join(row.format(*each) for each in rows)
    return f"<b>Codes</b> <i>new</i><br><p>{body}</p><hr><b>End</b> <i>of list</i><br><b>Top</b>"


def write(folder, pages):
    folder.mkdir()
    for number, body in enumerate(pages):
        (folder / f"{number}.html").write_text(f"<html><body>{body}</body></html>")
    return folder


def rows_of(found):
    return [tuple(own.text) for _, own in found.groupby(["document", "template", "record"])]


@pytest.mark.parametrize(("page", "has_region"), [(table, False), (listing, True)])
def test_each_row_of_a_page_is_a_record(tmp_path, page, has_region):
    model = ilp.learn(write(tmp_path / "train", map(page, PAGES)), learner="wien")
    assert ("_region" in model.text) == has_region
    test = write(tmp_path / "test", [page(PORTS[::-1], tagged=False), page([], tagged=False)])
    assert rows_of(ilp.extract(model, test)) == PORTS[::-1]

    ilp.frames(test, model=model, out=tmp_path / "all.pl")
    goal = "aggregate_all(count, fill(_, _, _, _, _), N), print(N)"
    done = subprocess.run(
        ["swipl", "-g", goal, "-t", "halt", tmp_path / "all.pl"], capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"14", b"")


def test_a_region_may_be_longer_than_any_skip(tmp_path):
    model = ilp.learn(write(tmp_path / "train", map(listing, PAGES)), learner="wien")
    rows = [("Far Port", str(number)) for number in range(400)]
    assert rows_of(ilp.extract(model, write(tmp_path / "test", [listing(rows, False)]))) == rows


def test_rows_may_come_from_a_spreadsheet(tmp_path):
    pages = [[("Aden", "967"), ("Mukalla", "967"), ("Cork", "353")], PORTS[4:]]
    train = write(tmp_path / "train", [table(rows, False) for rows in pages])
    lines = [f"{n}.html,{dial},{port}\n" for n, rows in enumerate(pages) for port, dial in rows]
    (train / "values.csv").write_text("document,dial,port\n" + "".join(lines))
    model = ilp.learn(train, learner="wien")
    assert ilp.evaluate(model, train, count="record").iloc[-1].tolist()[1:4] == [6, 6, 6]


def test_a_value_without_offsets_is_taken_where_the_pages_agree(tmp_path):
    def page(port, before):
        return f"<p>{before} {port} and more.</p><h1>{port}</h1><p>Other ports</p>"

    train = write(tmp_path / "train", [page("Aden", "See"), page("La Guaira", "All about")])
    (train / "values.csv").write_text("document,port\n0.html,Aden\n1.html,La Guaira\n")
    model = ilp.learn(train, learner="wien")
    found = ilp.extract(model, write(tmp_path / "test", [page("Port Louis", "Visit")]))
    assert found.text.tolist() == ["Port Louis"]


def test_lines_delimit_plain_text(tmp_path):
    for number, (port, dial) in enumerate(PORTS[:3]):
        text = f"Port: <port>{port}</port>\nCode: <dial>{dial}</dial>\n"
        (tmp_path / f"{number}.txt").write_text(text)
    model = ilp.learn(tmp_path, learner="wien")
    found = ilp.extract(model, [Document("new", "Port: Tanjung Priok\r\nCode: 62")])
    assert dict(zip(found.slot, found.text, strict=True)) == {"port": "Tanjung Priok", "dial": "62"}


def test_free_text_has_no_wrapper():
    with pytest.raises(SortalError, match=r"no LR or HLRT wrapper exists: .*buyer.*free text"):
        ilp.learn(CORPUS / "train", learner="wien")


def test_a_slot_without_a_wrapper_is_left_out_with_a_warning(tmp_path):
    pages = [
        "<h1><port>Aden</port></h1><p>Call <dial>967</dial> now</p>",
        "<h1><port>Cork</port></h1><p>Its code is <dial>353</dial> here</p>",
    ]
    with pytest.warns(SortalWarning, match="nothing always comes before dial"):
        assert ilp.learn(write(tmp_path / "train", pages), learner="wien").slot_names == ("port",)


def test_a_name_that_dial_cannot_spell_is_refused(tmp_path):
    train = write(tmp_path / "train", ["<h1>Aden</h1>"])
    (train / "values.csv").write_text("document,home port\n0.html,Aden\n")
    with pytest.raises(SortalError, match="'home port' cannot be a name"):
        ilp.learn(train, learner="wien")
