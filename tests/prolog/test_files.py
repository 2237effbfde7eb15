import pytest
from hypothesis import given
from hypothesis import strategies as st

from prolog.errors import SortalError, SortalWarning
from prolog.support.files import decode, decoding, read_text
from prolog.support.output_files import write_edited

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff"))


@given(TEXT, st.sampled_from(["utf-8", "utf-16le", "utf-16be"]), st.sampled_from([None, "cp1251"]))
def test_a_byte_order_mark_settles_the_encoding(text, encoding, named):
    with decoding(named):
        assert decode(f"\ufeff{text}".encode(encoding), "a") == (f"\ufeff{text}", encoding, False)


@given(TEXT)
def test_utf8_needs_no_mark(text):
    assert decode(text.encode(), "a") == (text, "utf-8", False)


def test_windows_1252_is_never_assumed_in_silence(tmp_path):
    (file := tmp_path / "a").write_bytes("One\r\n“Zoë”".encode("cp1252"))
    with pytest.warns(SortalWarning, match=r"a:2: this is not UTF-8.*1252.*--encoding"):
        assert read_text(file) == "One\n“Zoë”"
    with decoding("Windows-1252"):
        assert read_text(file) == "One\n“Zoë”"


@pytest.mark.parametrize("encoding", ["Shift-JIS", "euc_jp", "iso-2022-jp", "utf-16-le"])
def test_a_named_encoding_is_read_and_written_back(tmp_path, encoding):
    (file := tmp_path / "a").write_bytes("a(東京).\r\n".encode(encoding))
    (own := tmp_path / "b").write_bytes("é".encode())
    with decoding(encoding):
        write_edited(file, read_text(file) + "b(京).\n", file)
        assert read_text(own) == "é"
    assert file.read_bytes() == "a(東京).\r\nb(京).\r\n".encode(encoding)


@pytest.mark.parametrize(
    ("data", "named", "message"),
    [
        ("東京、大阪。".encode("shift_jis"), None, "neither UTF-8 nor Windows-1252.*--encoding"),
        (b"caf\xe9", "shift_jis", "neither UTF-8 nor shift_jis"),
        ("a b".encode("utf-16-le"), None, "binary file.*--encoding"),
        (b"\xef\xbb\xbfcaf\xe9", None, "not all UTF-8"),
        (b"a", "base64", "no text encoding called base64"),
    ],
)
def test_what_cannot_be_decoded_is_refused(caplog, data, named, message):
    with pytest.raises(SortalError, match=message), decoding(named):
        decode(data, "a")
    assert not caplog.records
