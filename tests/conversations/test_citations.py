import json

import pytest

from capsite.client import CapsiteError
from models_app.conversations import citations
from models_app.markdown.citations import Checker, pages_in
from models_app.models import Message, Note, Project
from models_app.notes import editing
from tests.fakes.provider import answer, error, tool_calls
from tests.fakes.search import FERRY, TIDES, Web

MARK = "not among the sources"
NEWS = ("News", "https://news.example/", "A storm is due.")


@pytest.fixture
def web(sdk, chat, fake, new_fake):
    return Web(sdk, chat, fake, new_fake())


def listed(message):
    return [(source["number"], source["title"], source["cited"]) for source in message["citations"]["sources"]]


def say(web, text, prompt="And?"):
    web.fake.queue(answer(text))
    return web.sdk.ask(web.chat, prompt)


def test_an_answer_has_its_queries_its_sources_and_what_is_not_among_them(web, sdk, chat, pages):
    message = web.ask("At 06:12 [1], or [7], says https://made.example.")
    fields = ("number", "title", "url", "passage", "site", "cited")
    assert message["citations"] == {
        "queries": ["tides dover"],
        "sources": [
            dict(zip(fields, (1, *TIDES, "tides.example", True), strict=True)),
            dict(zip(fields, (2, *FERRY, "ferry.example", False), strict=True)),
        ],
        "unsourced": ["[7]", "https://made.example"],
    }
    assert sdk.get_message(chat, message["id"])["citations"] == message["citations"]
    page = pages.get(f"/c/{chat}").text
    assert "Web: “tides dover”" in page
    assert f'<span class="citation"><a href="{TIDES[1]}"' in page
    assert page.count(MARK) == 2
    assert f"<summary>{TIDES[2]}</summary>" in page
    assert "1 source was read but not cited" in page


def test_a_chat_that_cannot_search_is_not_checked(sdk, chat, fake, pages):
    fake.queue(answer("See [1] and https://docs.example."))
    assert sdk.ask(chat, "Hi")["citations"] is None
    page = pages.get(f"/c/{chat}").text
    assert MARK not in page
    assert "citations.css" not in page


def test_an_answer_that_did_not_search_or_whose_search_failed_is_checked(web):
    assert say(web, "At noon [1].")["citations"] == {"queries": [], "sources": [], "unsourced": ["[1]"]}
    web.replies(error(500, "No https://made.example"))
    assert web.ask("See https://made.example")["citations"]["unsourced"] == ["https://made.example"]


def test_an_address_that_the_user_gave_is_left_alone(web, sdk, chat, pages):
    say(web, "Noted.", prompt="I read mine.example/post and other.example.")
    message = say(web, "You read https://mine.example/post, not https://mine.example/else")
    assert message["citations"]["unsourced"] == ["https://mine.example/else"]
    assert Message.objects.get(pk=message["id"]).citable == {"sources": [], "pages": ["mine.example/post"]}


def test_an_address_in_an_attached_file_is_left_alone(web, sdk, chat):
    file = sdk.attach(chat, "links.csv", "港口,https://port.example/a,7\n看www.pier.example/b吧".encode())
    text = "See https://www.pier.example/b and https://port.example/a but not https://port.example/else"
    web.fake.queue(answer(text))
    assert sdk.ask(chat, "Which?", [file])["citations"]["unsourced"] == ["https://port.example/else"]
    assert say(web, text)["citations"]["unsourced"] == ["https://port.example/else"]


def test_an_attached_file_is_searched_for_addresses_once(web, sdk, chat, monkeypatch):
    scanned = []
    monkeypatch.setattr(citations, "pages_in", lambda texts: scanned.extend(texts) or pages_in(texts))
    web.fake.queue(answer("Noted."))
    sdk.ask(chat, "Read it", [sdk.attach(chat, "port.txt", b"Book at port.example/a today.")])
    assert say(web, "See https://port.example/a")["citations"]["unsourced"] == []
    assert scanned.count("Book at port.example/a today.") == 1


def test_a_page_checks_each_text_once(web, chat, pages, monkeypatch):
    web.ask("At 06:12 [1].")
    checked, check = [], Checker.check
    monkeypatch.setattr(Checker, "check", lambda self, html: checked.append(html) or check(self, html))
    assert "1 source was read but not cited" in pages.get(f"/c/{chat}").text
    assert checked == ["<p>At 06:12 [1].</p>"]


def test_earlier_sources_count_after_web_is_off_and_after_a_summary(web, sdk, chat):
    web.ask("At 06:12 [1].")
    sdk.switch_toolbox(chat, "web_search", False)
    sdk.compact(chat)
    sdk.wait(chat)
    later = say(web, "The boat leaves at 07:30 [2] [3].")
    assert (listed(later), later["citations"]["unsourced"]) == ([(2, "Ferry times", True)], ["[3]"])

    sdk.switch_toolbox(chat, "web_search")
    web.finds(NEWS, TIDES)
    assert listed(web.ask("A storm [3].")) == [(1, "Tide tables for Dover", False), (3, "News", True)]


def test_the_sources_of_another_branch_do_not_count(web, sdk, chat, fake):
    first = web.ask("At 06:12 [1].")
    fake.queue(answer(f"At 06:12 [1] {TIDES[1]}"))
    sdk.regenerate(chat, first["id"])
    assert sdk.wait(chat)["citations"]["unsourced"] == ["[1]", TIDES[1]]


def test_notes_and_the_web_share_their_numbers(web, sdk, chat, fake, user, pages):
    web.ask("At 06:12 [1].")
    note = editing.create(user.pk, "Trip", "Fly on Monday.")
    sdk.switch_toolbox(chat, "notes")
    fake.queue(tool_calls(("search_notes", {"query": "fly"})), answer("Monday [3], not [Tuesday](/notes/0)."))
    message = sdk.ask(chat, "When do I fly?")
    assert (listed(message), message["citations"]["unsourced"]) == ([(3, "Trip", True)], ["/notes/0"])
    url = message["citations"]["sources"][0]["url"]
    assert url.startswith(f"/notes/{note.pk}?")
    assert f'<a href="{url}" title="Trip">[3]</a>' in pages.get(f"/c/{chat}").text


def test_a_chat_in_a_project_with_documents_is_checked(sdk, chat, fake, user):
    project = Project.objects.create(user=user, name="Handbook")
    sdk.move_conversation(chat, str(project.pk))
    assert sdk.ask(chat, "Hi")["citations"] is None
    editing.create(user.pk, "Leave", "You have 25 days.", project=project)
    fake.queue(tool_calls(("search_project", {"query": "days"})), answer("25 days [1] [2]."))
    message = sdk.ask(chat, "How much leave?")
    assert listed(message) == [(1, "Leave", True)]
    assert (message["citations"]["queries"], message["citations"]["unsourced"]) == (["days"], ["[2]"])


def test_a_result_stays_text_in_the_page_and_the_transcript(web, sdk, chat, pages):
    markup = '"><script>x</script> ![a](https://a.example/i) <img src=x>'
    web.finds((markup, "https://a.example/a)![b](c'", markup))
    web.ask("See [1].", query=markup)
    page = pages.get(f"/c/{chat}").text
    assert "<script>x" not in page
    assert "<img src=x" not in page
    sources = sdk.export_conversation(chat).partition("### Sources")[2]
    assert "](https://a.example/a%29%21%5Bb%5D%28c%27) · a.example" in sources
    assert "![" not in sources
    assert "<img" not in sources.replace("\\<", "")


def test_a_transcript_ends_with_the_sources(web, sdk, chat):
    web.finds(TIDES)
    web.ask("At 06:12 [1] [7].")
    assert sdk.export_conversation(chat).endswith(
        "At 06:12 [1] [7].\n\n### Sources\n\n"
        "\\[1\\] [Tide tables for Dover](https://www.tides.example/dover) · tides.example\n\n"
        "> High water is at 06:12 and 18:40.\n\n*Not among the sources: \\[7\\]*\n"
    )


def test_an_export_carries_the_citations(web, sdk, chat, stranger, tmp_path):
    expected = [web.ask("At 06:12 [1] [7].")["citations"], say(web, "At 07:30 [2].")["citations"]]
    sdk.export_data(path := tmp_path / "export.json")
    stranger.import_data(path)
    [imported] = stranger.list_conversations()
    messages = stranger.get_conversation(imported["id"])["messages"]
    assert [message["citations"] for message in messages[1::2]] == expected

    path.write_text(path.read_text().replace(json.dumps(TIDES[1]), '"javascript:alert(1)"'))
    with pytest.raises(CapsiteError, match=r"sources\.0\.url"):
        sdk.import_data(path)


def test_an_answer_saved_as_a_note_keeps_the_sources_that_it_cites(web, pages):
    pages.post(f"/notes/from-answer/{web.ask('At 06:12 [1].')['id']}")
    body = Note.objects.get().body
    assert (TIDES[1] in body, FERRY[1] in body) == (True, False)
