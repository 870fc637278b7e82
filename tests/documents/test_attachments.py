"""Documents and photos, from the upload to the provider."""

import io
import json
import re
from base64 import b64decode, b64encode
from uuid import uuid4

import pytest
from PIL import Image

from capsite.client import CapsiteError
from models_app.conversations import attachments
from models_app.models import Attachment, Conversation, Model, Rendition
from tests.notes.conftest import titles

from .samples import locked_pdf, make_pdf, sample


def takes_pdf(model):
    Model.objects.filter(model_id=model).update(live={"input_modalities": ["text", "image", "pdf"]})


def last_request(fake):
    return json.dumps(fake.posts[-1].body, ensure_ascii=False)


def stored_without_rendition(chat, name, mime, data):
    """Store a file as the first release did, and return its ID."""
    conversation = Conversation.objects.get(pk=chat)
    fields = {"name": name, "mime": mime, "size": len(data), "data": data, "unsent": True}
    return str(conversation.attachments.create(id=uuid4(), user=conversation.user, **fields).id)


def test_documents_reach_the_model_as_one_string(sdk, chat, fake, stranger):
    ids = [sdk.attach(chat, name, sample(name)) for name in ("stock-gbk.csv", "plan.docx")]
    reply = sdk.ask(chat, "Sum up", ids)
    texts = [sdk.get_attachment_text(file_id) for file_id in ids]
    assert texts[0].startswith("品名,数量,单价\n")
    assert "The ferry leaves at 07:40." in texts[1]
    expected = (
        f'<file name="stock-gbk.csv">\n{texts[0]}\n</file>\n\n<file name="plan.docx">\n{texts[1]}\n</file>\n\nSum up'
    )
    assert fake.posts[0].body["messages"][-1]["content"] == expected
    assert f"[UTF-8 × {len(texts[1])}]" in str(sdk.inspect(chat, reply["id"]))
    assert sdk.get_attachment(ids[1]) == sample("plan.docx")
    with pytest.raises(CapsiteError, match="does not exist"):
        stranger.get_attachment_text(ids[1])


def test_a_pdf_goes_as_it_is_only_to_a_model_known_to_take_one(sdk, chat, fake, pages):
    takes_pdf("beta")
    file_id = sdk.attach(chat, "lease.pdf", sample("lease.pdf"))
    chip = f'/files/{file_id}/text" target="_blank">3 pages as text; pages 2 and 3 have no text<'
    assert chip in pages.get(f"/c/{chat}/composer").text
    sdk.ask(chat, "Read", [file_id])
    assert "Boat lease" in last_request(fake)
    assert "file_data" not in last_request(fake)
    assert chip in pages.get(f"/c/{chat}", follow=True).text
    sdk.set_model(chat, "lab/beta")
    sdk.ask(chat, "Again")
    assert b64encode(sample("lease.pdf")).decode() in last_request(fake)
    assert "As the PDF itself" in pages.get(f"/c/{chat}", follow=True).text


def test_a_scan_is_not_sent_to_a_model_that_would_get_nothing(sdk, chat, fake):
    takes_pdf("beta")
    file_id = sdk.attach(chat, "scan.pdf", make_pdf(b""))
    assert "such as lab/beta." in sdk.get_composer(chat)["unreadable"]
    with pytest.raises(CapsiteError, match=r"cannot read “scan\.pdf”"):
        sdk.prompt(chat, "Read", [file_id])
    assert not fake.posts


def test_files_of_the_first_release_are_read_when_they_are_used(sdk, chat, fake):
    ids = [
        stored_without_rendition(chat, "ferry.pdf", "application/pdf", sample("ferry.pdf")),
        stored_without_rendition(chat, "arrow.jpg", "image/jpeg", sample("arrow-up.jpg")),
    ]
    sdk.ask(chat, "Read", ids)
    assert "The ferry leaves at 07:40." in last_request(fake)
    photo = Image.open(io.BytesIO(b64decode(re.search(r'jpeg;base64,([^"]+)', last_request(fake))[1])))
    assert (photo.size, dict(photo.getexif())) == ((120, 200), {})
    assert sdk.get_attachment(ids[1]) == sample("arrow-up.jpg")
    Conversation.objects.filter(pk=chat).delete()
    assert not Rendition.objects.exists()


def test_a_locked_file_is_refused_and_the_others_stay(sdk, chat):
    sdk.attach(chat, "a.txt", b"kept")
    with pytest.raises(CapsiteError, match=r"“b\.pdf” cannot be read\. It is protected by a password"):
        sdk.attach(chat, "b.pdf", locked_pdf())
    assert Attachment.objects.get().name == "a.txt"


def test_the_text_of_a_document_counts_towards_the_storage_limit(sdk, chat):
    data = make_pdf(pages=9)
    text = sdk.get_attachment_text(sdk.attach(chat, "a.pdf", data))
    sdk.attach(chat, "b.txt", b"once")
    assert attachments.size_of(Attachment.objects.all()) == len(data) + len(text) + len("once")


def test_notes_are_read_alike_and_say_what_was_left_out(sdk, tmp_path):
    names = ["lease.pdf", "notice.pdf", "stock.xlsx", "stock-gbk.csv"]
    for name in names:
        (tmp_path / name).write_bytes(sample(name))
    job = sdk.import_notes(*(tmp_path / name for name in names))
    assert (job["imported"], job["problems"]) == (4, [])
    assert job["documents"][0] == {"file": "lease.pdf", "description": "3 pages as text; pages 2 and 3 have no text"}
    assert [titles(sdk, word) for word in ("发船", "rope", "单价")] == [["notice"], ["stock"], ["stock-gbk"]]
