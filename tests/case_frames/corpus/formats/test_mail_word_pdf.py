import sys
from email.message import EmailMessage
from zipfile import ZipFile

import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import ilp
from case_frames.readers import read_documents
from prolog.errors import SortalError, SortalWarning

pytestmark = pytest.mark.filterwarnings("error::prolog.errors.SortalWarning")

BODY = "Norvik Ltd has finally, after a very long and rather tiresome talk, purchased the café.\n"


def text_of(path, data=None):
    if data is not None:
        path.write_bytes(data)
    [document] = read_documents(path)
    return document.text


def mail(body=BODY, **options):
    message = EmailMessage()
    message["Received"], message["Subject"] = "by a.example.org", "Café"
    message.set_content(body, **options)
    return message


@pytest.mark.parametrize("transfer", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1", "mac-roman"])
def test_a_mail_is_its_shown_headers_and_decoded_body(tmp_path, transfer, charset):
    data = bytes(mail(cte=transfer, charset=charset))
    for each in data, data.replace(b"\n", b"\r\n"):
        assert text_of(tmp_path / "a.eml", each) == f"Subject: Café\n\n{BODY}"


def test_a_mail_gives_frames(tmp_path):
    (tmp_path / "a.eml").write_bytes(bytes(mail(cte="quoted-printable")))
    [formula] = ilp.frames(tmp_path / "a.eml").formula
    assert formula.startswith("purchase(n1: 'Norvik Ltd'") and "café" in formula


def test_html_is_read_only_where_there_is_no_plain_text(tmp_path):
    html = "<style>p {}</style><p>Acme &amp; Co</p>"
    assert text_of(tmp_path / "a.eml", bytes(mail(html, subtype="html"))).endswith("\n\nAcme & Co")
    (both := mail()).add_alternative(html, subtype="html")
    assert text_of(tmp_path / "a.eml", bytes(both)).endswith(f"\n\n{BODY}")


def test_a_forwarded_mail_is_read_and_an_attachment_is_named(tmp_path):
    message = mail("See below.\n")
    message.add_attachment(mail(), disposition="inline")
    message.add_attachment(b"%PDF-", maintype="application", subtype="pdf", filename="deal.pdf")
    with pytest.warns(SortalWarning, match=r"its attachment deal\.pdf is not read"):
        assert text_of(tmp_path / "a.eml", bytes(message)).endswith(f"See below.\n\n{BODY}")


def test_word_keeps_paragraphs_tables_and_accepted_changes(tmp_path):
    def run(text):
        return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'

    changed = f"<w:del><w:r><w:delText>sold</w:delText></w:r></w:del><w:ins>{run('bought')}</w:ins>"
    cells = "".join(f"<w:tc><w:p>{run(text)}</w:p></w:tc>" for text in ("Price", "€5"))
    body = f"<w:p>{run('Acme ')}{changed}{run(' &lt;b>.')}</w:p><w:tbl><w:tr>{cells}</w:tr></w:tbl>"
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(tmp_path / "a.docx", "w") as file:
        xml = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
        file.writestr("word/document.xml", xml)
    assert text_of(tmp_path / "a.docx") == "Acme bought <b>.\n\nPrice\n\n€5"


def pdf(path, *pages):
    with PdfPages(path) as file:
        for text in pages:
            (figure := Figure()).text(0.1, 0.5, text)
            file.savefig(figure)
    return path


def test_a_pdf_gives_its_text_and_names_the_pages_that_have_none(tmp_path):
    with pytest.warns(SortalWarning, match="may be scans: 2$"):
        text = text_of(pdf(tmp_path / "a.pdf", "Norvik bought a café.", "", "It is \ufb01ne."))
    assert " ".join(text.split()) == "Norvik bought a café. It is fine."
    with pytest.raises(SortalError, match=r"holds no text\. If it is a scan"):
        text_of(pdf(tmp_path / "b.pdf", ""))


@pytest.mark.parametrize(("name", "kind"), [("a.pdf", "PDF"), ("a.docx", "Word")])
def test_a_damaged_file_or_a_missing_extra_is_named(tmp_path, monkeypatch, name, kind):
    with pytest.raises(SortalError, match=f"{name}: this cannot be read as.* {kind}"):
        text_of(tmp_path / name, b"%PDF-1.4\n\0")
    for module in "mammoth", "pdfminer.high_level":
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SortalError, match=f"reading {kind} needs the module"):
        text_of(tmp_path / name)


def test_the_encoding_asked_for_applies_to_the_headers_of_mail(tmp_path):
    (tmp_path / "a.eml").write_bytes("subject: Иван\n left\n\nИван left.".encode("koi8-r"))
    [document] = read_documents(tmp_path / "a.eml", encoding="koi8-r")
    assert document.text == "Subject: Иван left\n\nИван left."
