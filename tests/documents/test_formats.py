"""What each format becomes. These call the child process's parser directly, which is quicker."""

import io
import random
import re
import zipfile

import pytest
from PIL import Image, PngImagePlugin

from models_app.documents import reader
from models_app.documents.descriptions import describe
from models_app.documents.errors import Unreadable
from models_app.documents.text import decode
from models_app.documents.worker import photos, result
from models_app.documents.worker.__main__ import parse
from models_app.documents.worker.pdf import join_wrapped_lines

from .samples import locked_pdf, make_epub, make_pdf, noisy_image, open_document, sample, zipped

SLIDE = (
    '<draw:page draw:name="a"><draw:frame><draw:text-box><text:p>Go</text:p></draw:text-box></draw:frame></draw:page>'
)
SHEET = (
    '<table:table table:name="Fees"><table:table-row><table:table-cell office:value-type="float" office:value="4"/>'
    "</table:table-row></table:table>"
)
DOCUMENTS = {
    "plan.docx": (None, "# Ferry plan\n\nThe ferry leaves at 07:40.", "Read as text"),
    "stock.xlsx": (None, "| item | count |\n| --- | --- |\n| rope | 4 |", "1 sheet as text"),
    "sheets.xlsx": (None, "[Sheet Hid]\n| secret |", "4 sheets as text; 1 formula has no saved result"),
    "slides.pptx": (None, "> note\n\n[Slide 2]\nbox\n\n[Slide 3]", "4 slides as text; 1 picture not seen"),
    "lease.pdf": (None, "cover sheet\n\n[Page 2]\n(no text)", "3 pages as text; pages 2 and 3 have no text"),
    "notice.pdf": (None, "早班船的发船时间", "1 page as text"),
    "a.odt": (open_document("text", "<text:p>潮水</text:p>"), "潮水", "Read as text"),
    "a.ods": (open_document("spreadsheet", SHEET), "[Sheet Fees]\n| 4 |", "1 sheet as text"),
    "a.odp": (open_document("presentation", SLIDE * 2), "[Slide 1]\nGo\n\n[Slide 2]\nGo", "2 slides as text"),
    "a.epub": (make_epub("Chapter one"), "Chapter one", "Read as text"),
    "a.rtf": (rb"{\rtf1\ansi Dear Sir\par}", "Dear Sir", "Read as text"),
    "a.HTML": (
        b"<nav>Menu</nav><script>x</script><img src=a.png><h1>Tides</h1>",
        "Menu\n\n# Tides",
        "Read as text; tags and scripts left out; 1 picture not seen",
    ),
    "shell.html": (b"<script>start()</script>", "<script>start()</script>", "Read as text"),
}


def parsed(data, name=""):
    return parse(reader.detect_type(data, name), data, markers=True)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_becomes_text_and_says_what_was_left_out(name):
    data, text, description = DOCUMENTS[name]
    document = parsed(data or sample(name), name)
    assert text in document.content.decode()
    assert describe(document.summary) == description


@pytest.mark.parametrize(("name", "unit"), [("lease.pdf", "Page"), ("sheets.xlsx", "Sheet"), ("slides.pptx", "Slide")])
def test_each_section_knows_where_it_starts(name, unit):
    document = parsed(sample(name))
    assert len(document.sections) == document.summary["count"] > 2
    for label, start in document.sections:
        assert document.content[start:].startswith(f"[{unit} {label}]\n".encode())


def test_a_note_gets_no_markers_and_has_a_heading_for_each_sheet():
    slides, sheets = (reader.read(sample(name), name, markers=False) for name in ("slides.pptx", "sheets.xlsx"))
    assert b"> note\n\nbox" in slides.content
    assert b"\n\n## Hid\n\n| secret |" in sheets.content
    assert not re.search(rb"\[Slide|\[Sheet|no text", slides.content + sheets.content)


def test_the_headers_and_comments_of_a_word_file_are_read():
    margin = '<w:hdr xmlns:w="w"><w:p><w:r><w:t>Dra</w:t><w:t>ft</w:t></w:r></w:p></w:hdr>'
    members = dict.fromkeys(["word/header1.xml", "word/header2.xml", "word/comments.xml"], margin)
    assert parsed(with_members(sample("plan.docx"), members)).content.endswith(
        b"07:40.\n\n[Header] Draft\n\n[Comment] Draft"
    )


def with_members(data, members):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return zipped({name: archive.read(name) for name in archive.namelist()} | members)


COMMENT = '<office:annotation office:name="a"><text:p>Not <text:span>9</text:span>00?</text:p></office:annotation>'


def test_a_comment_stays_out_of_the_sentence_in_an_open_document_text():
    data = open_document("text", f"<text:p>The rent is 80{COMMENT}0.</text:p>")
    data = with_members(data, {"styles.xml": "<styles><footer><p>Draft</p></footer></styles>"})
    assert parsed(data).content == b"The rent is 800.\n\n[Footer] Draft\n\n[Comment] Not 900?"


@pytest.mark.parametrize(
    "data",
    [
        with_members(sample("stock.xlsx"), {"xl/comments1.xml": '<comments><comment ref="A1"/></comments>'}),
        with_members(sample("slides.pptx"), {"ppt/comments/comment1.xml": '<p:cmLst><p:cm idx="1"/></p:cmLst>'}),
        open_document("spreadsheet", SHEET.replace('"4"/>', f'"4">{COMMENT}</table:table-cell>')),
        open_document("presentation", SLIDE.replace("</draw:page>", f"{COMMENT}</draw:page>")),
        rb"{\rtf1 Rent\chatn{\*\annotation Too high}\par}",
    ],
    ids=["xlsx", "pptx", "ods", "odp", "rtf"],
)
def test_comments_that_are_not_read_are_counted(data):
    assert "; 1 comment not read" in describe(parsed(data).summary)


def test_many_blank_pages_are_put_briefly():
    assert describe({"unit": "page", "count": 9, "blank": [1, 2, 3, 5, 9]}).endswith("pages 1–3, 5 and 9 have no text")
    assert describe({"unit": "page", "count": 99, "blank": list(range(1, 99, 2))}).endswith("49 of them have no text")


def test_only_wrapped_lines_are_joined():
    text = "通知\r\n渡轮公司决定调整早班船的发\r\n船时间。\r\n品名 数量 单价 产地 备注\r\n绳子"
    assert join_wrapped_lines(text) == "通知\n渡轮公司决定调整早班船的发船时间。\n品名 数量 单价 产地 备注\n绳子\n"


def test_too_much_text_is_refused_and_never_cut(monkeypatch):
    monkeypatch.setattr(result, "MAX_TEXT", 100)
    with pytest.raises(result.ParseError, match="too-much-text"):
        parsed(make_pdf(pages=9))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("品名,数量,单价\n", "gbk"),
        ("品名,數量,單價\n繩子,4,12\n", "big5"),
        ("Größe;Preis\nTür;5 €\n", "cp1252"),
        ("£5", "utf-8"),
        ("\x1b[31mFAILED\x1b[0m é\n", "utf-8"),
        ("id,name\n" * 40_000 + "1,渡轮公司的时间表\n", "gbk"),
    ],
    ids=lambda value: value[:8],
)
def test_ordinary_encodings_are_read(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("line", ["\x1b[31mFAILED\x1b[0m\n", "10%\b\b\b20%\n", "a\x1fb\x1fc\n"])
def test_a_log_full_of_control_characters_is_text(line):
    assert decode(line.encode() * 50) == line * 50


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_an_early_control_character_does_not_hide_late_chinese(encoding):
    text = "\x1b[1mStart\x1b[0m\n" + "INFO all is well\n" * 20_000 + "错误：连接数据库失败，请稍后重试\n"
    assert decode(text.encode(encoding)) == text


def test_a_page_that_is_read_as_its_source_is_held_to_the_limit(monkeypatch):
    monkeypatch.setattr(result, "MAX_TEXT", 100)
    with pytest.raises(result.ParseError, match="too-much-text"):
        parse("text/html", b"<script>%s</script>" % (b"start();" * 20), True)


def test_utf8_is_never_taken_for_another_encoding():
    dice = random.Random(1)
    for _ in range(500):
        text = "".join(dice.choices("ab ,\n\t1£µé±°ñ图片潮水→😀", k=dice.randint(1, 30)))
        assert decode(text.encode()) == text


@pytest.mark.parametrize("name", ["arrow-up.jpg", "arrow.heic"])
def test_a_photo_is_upright_and_has_no_location(name):
    image = Image.open(io.BytesIO(parsed(sample(name)).content))
    assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (120, 200), {})


def test_a_location_in_other_metadata_goes_too():
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Place", "31.2N")
    for data in (noisy_image((9, 9), "PNG", pnginfo=notes), noisy_image((9, 9), "JPEG", xmp=b"31.2N", comment="31.2N")):
        assert b"31.2N" in data
        assert b"31.2N" not in parsed(data).content


@pytest.mark.parametrize(("size", "file_format"), [((4000, 3000), "JPEG"), ((1300, 1100), "PNG"), ((9, 9000), "PNG")])
def test_a_large_photo_is_shrunk_to_fit(size, file_format):
    document = parsed(noisy_image(size, file_format))
    image = Image.open(io.BytesIO(document.content))
    assert len(document.content) * 4 / 3 < 5_000_000
    assert max(image.size) <= photos.MAX_SIDE
    assert describe(document.summary) == f"Shrunk to {image.width} × {image.height}"


@pytest.mark.live
@pytest.mark.parametrize(
    ("code", "data"),
    [
        ("locked", locked_pdf()),
        ("locked", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")),
        ("bad-pdf", sample("ferry.pdf")[:60]),
        ("damaged", sample("plan.docx")[:9000]),
        ("damaged", sample("arrow-up.jpg")[:2000]),
        ("type", zipped({"a.txt": "a"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(code, data):
    with pytest.raises(Unreadable, match=code):
        reader.read(data, "file")


@pytest.mark.parametrize("mode", ["1", "P"])
def test_a_scan_keeps_its_thin_lines_when_it_is_shrunk(mode, monkeypatch):
    monkeypatch.setattr(photos, "MAX_PIXELS", 100 * 100)
    scan = Image.new("L", (200, 200), 255)
    for y in (50, 101):
        scan.paste(0, (0, y, 200, y + 1))
    saved = io.BytesIO()
    scan.convert(mode).save(saved, "PNG")
    shrunk = Image.open(io.BytesIO(photos.read(saved.getvalue()).content))
    assert (shrunk.format, shrunk.size) == ("PNG", (100, 100))
    assert max(shrunk.convert("L").getpixel((10, y)) for y in (25, 50)) < 200


def test_what_was_typed_into_a_form_is_read():
    appearance = b"BT /F1 12 Tf 2 5 Td (Berth 7) Tj ET"
    field = b"/Annots [<< /Subtype /Widget /FT /Tx /Rect [20 100 120 120] /AP << /N 6 0 R >> >>] /Contents"
    font = b"/Resources << /Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >>"
    stream = b"6 0 obj\n<< /Subtype /Form /BBox [0 0 100 20] %s /Length %d >>\nstream\n%s\nendstream\nendobj\ntrailer"
    form = make_pdf().replace(b"/Contents", field).replace(b"trailer", stream % (font, len(appearance), appearance))
    assert b"Berth 7" in parsed(form.replace(b"/Size 6", b"/Size 7")).content


def test_the_pictures_in_a_pdf_are_counted_also_inside_a_group():
    picture = b"BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
    group = b"6 0 obj\n<< /Subtype /Form /BBox [0 0 9 9] /Length %d >>\nstream\n%s\nendstream\nendobj\ntrailer"
    pdf = make_pdf(b"BT /F1 12 Tf 20 20 Td (Chart) Tj ET %s /Group Do" % picture)
    pdf = pdf.replace(b"/Resources <<", b"/Resources << /XObject << /Group 6 0 R >>").replace(b"/Size 6", b"/Size 7")
    assert parsed(pdf.replace(b"trailer", group % (len(picture), picture))).summary["pictures"] == 2
