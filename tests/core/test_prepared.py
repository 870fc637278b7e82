import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from django.db import NotSupportedError, close_old_connections, connection
from django.db.models import F
from django.db.models.sql.compiler import SQLCompiler
from django.utils import timezone

from models_app.core.prepared import insert, prepared, update
from models_app.models import Call, Conversation, Message


@pytest.fixture
def chats(user):
    return [user.conversations.create(title=title, pinned=True, toolboxes=["notes"]) for title in ("a", "b", "100%")]


def fields(instance):
    return {name: value for name, value in vars(instance).items() if name != "_state"}


def test_it_returns_what_the_orm_does(user, chats):
    def query(ids, user_id, since):
        return Conversation.objects.filter(pk__in=ids, user=user_id, created_at__gt=since, archived=False).order_by(
            "title"
        )

    run, ids, now = prepared(query), [chat.pk for chat in chats], timezone.now()
    yesterday, tomorrow = now - timedelta(days=1), now + timedelta(days=1)
    for arguments, count in [
        ((ids, user.pk, yesterday), 3),
        (([str(ids[1]), uuid.uuid4()], user.pk, yesterday), 1),
        ((ids, user.pk + 1, yesterday), 0),
        ((ids, None, yesterday), 0),
        ((ids, user.pk, tomorrow), 0),
        (([], user.pk, yesterday), 0),
    ]:
        assert len(run(*arguments)) == count
        assert list(map(fields, run(*arguments))) == list(map(fields, query(*arguments)))


def test_lists_of_any_length_share_a_few_statements(chats):
    lengths = []
    run = prepared(lambda titles: lengths.append(len(titles)) or Conversation.objects.filter(title__in=titles))
    for length in range(20):
        assert run([*map(str, range(length)), "b"]) == [chats[1]]
    assert lengths == [1, 2, 4, 8, 16, 32]


def test_it_reads_tuples_and_treats_text_as_text(chats):
    titled = prepared(lambda title: Conversation.objects.filter(title=title).values_list("id", "pinned", "toolboxes"))
    assert titled("100%") == [(chats[2].pk, True, ["notes"])]
    assert titled("' OR ''='") == []


def test_related_objects_annotations_and_deferred_fields_work_as_usual(chats, django_assert_num_queries):
    chats[0].messages.create(role="user", parts=[{"type": "text", "text": "Hello"}])
    messages = Message.objects.select_related("conversation").defer("parts").annotate(copy=F("parts"))
    run = prepared(lambda chat: messages.filter(conversation=chat))
    with django_assert_num_queries(1):
        [message] = run(chats[0].pk)
        assert (message.role, message.conversation.title) == ("user", "a")
    assert message.copy == message.parts == [{"type": "text", "text": "Hello"}]


def test_the_sql_is_built_once_and_the_rows_are_read_every_time(chats, monkeypatch):
    title = prepared(lambda pk: Conversation.objects.filter(pk=pk).values_list("title"))
    assert title(chats[0].pk) == [("a",)]
    Conversation.objects.filter(pk=chats[0].pk).update(title="changed")
    monkeypatch.delattr(SQLCompiler, "as_sql")
    assert [title(chat.pk) for chat in chats[:2]] == [[("changed",)], [("b",)]]
    monkeypatch.undo()


def test_threads_share_a_statement_after_the_one_that_built_it_has_closed_its_connection(chats):
    by_id = prepared(lambda pk: Conversation.objects.filter(pk=pk))

    def read(chat):
        try:
            return fields(*by_id(chat.pk))
        finally:
            connection.close()

    expected = [fields(Conversation.objects.get(pk=chat.pk)) for chat in chats]
    with ThreadPoolExecutor(1) as builder:
        builder.submit(read, chats[0]).result()
    with ThreadPoolExecutor(3) as readers:
        assert list(readers.map(read, chats * 5)) == expected * 5


def test_keyword_arguments_choose_the_statement(chats):
    run = prepared(lambda pk, *, column: Conversation.objects.filter(pk=pk).values_list(column))
    assert [run(chats[0].pk, column=name) for name in ("title", "pinned", "title")] == [[("a",)], [(True,)], [("a",)]]


def test_insert_stores_what_save_does(user, chats):
    now = timezone.now()
    makers = [
        lambda: Message(
            conversation=chats[0], role="user", parts=[{"text": "100% '你好'"}], alive_at=now, created_at=now
        ),
        lambda: Call(user=user, model="lab/alpha", cost=0.25, input=2**40, at=now),  # one field has a database default
        lambda: Conversation(user=user, created_at=now, updated_at=now),  # it brings its own ID
    ]
    for make in makers:
        saved, inserted = make(), make()
        saved.save()
        insert(inserted)
        rows = type(saved).objects.values()
        assert inserted.pk != saved.pk
        assert rows.get(pk=inserted.pk) == rows.get(pk=saved.pk) | {"id": inserted.pk}


def test_insert_fills_in_a_foreign_key_once_its_row_is_stored(chats):
    prompt = Message(conversation=chats[0], role="user")
    answer = Message(conversation=chats[0], role="assistant", parent=prompt)
    with pytest.raises(ValueError, match="unsaved related object 'parent'"):
        insert(answer)
    insert(prompt)
    insert(answer)
    assert Message.objects.get(pk=answer.pk).parent == prompt


def test_update_refuses_an_expression(chats):
    with pytest.raises(TypeError, match="title needs a plain value"):
        update(Conversation, {"id": chats[0].pk}, title=F("origin"))


def test_update_changes_only_the_rows_that_match(chats):
    first = {"id": chats[0].pk, "leaf_id": None}
    assert update(Conversation, first, leaf_id=7, title="' OR 1=1 --", last_route={"model": "alpha"}) == 1
    assert update(Conversation, first, leaf_id=8) == 0
    assert update(Conversation, {"title": "b"}, last_route=None, pinned=False) == 1
    rows = Conversation.objects.order_by("created_at").values_list("title", "leaf_id", "last_route", "pinned")
    assert list(rows) == [
        ("' OR 1=1 --", 7, {"model": "alpha"}, True),
        ("b", None, None, False),
        ("100%", None, None, True),
    ]
    assert Conversation.objects.filter(last_route__isnull=True).count() == 2


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has no list of its statements")
def test_postgresql_keeps_prepared_statements_and_no_others(chats):
    origin = prepared(lambda pk: Conversation.objects.filter(pk=pk).values_list("origin"))
    for _ in range(10):
        origin(chats[0].pk)
        list(Conversation.objects.filter(title="a private title").values_list("planning_since"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT statement FROM pg_prepared_statements")
        kept = " ".join(statement for (statement,) in cursor)
    assert kept.count('AS "origin"') == 1
    assert 'AS "planning_since"' not in kept
    assert "a private title" not in repr(vars(connection.connection._prepared))


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite prepares a statement again by itself")
@pytest.mark.django_db(transaction=True)
def test_a_connection_recovers_after_a_column_has_changed_its_type(chats):
    def set_length(length):
        with closing(connection.copy()) as migrating, migrating.cursor() as cursor:
            cursor.execute(f"ALTER TABLE models_app_conversation ALTER title TYPE varchar({length})")

    length = Conversation._meta.get_field("title").max_length
    title = prepared(lambda pk: Conversation.objects.filter(pk=pk).values_list("title"))
    title(chats[0].pk)
    set_length(length + 1)
    try:
        with pytest.raises(NotSupportedError):
            title(chats[0].pk)
        close_old_connections()
        assert title(chats[0].pk) == [("a",)]
    finally:
        set_length(length)
        connection.close()
