import random

import pytest
from django.db import connection

from models_app.models import Note, Passage, User
from models_app.search import keyword_index, keywords
from models_app.search.terms import excerpt, terms_of

pytestmark = pytest.mark.django_db

TABLE = Passage._meta.db_table
MEETING = "我们周五讨论了Redis缓存的迁移计划"


def store(*texts, username="ada"):
    user, _ = User.objects.get_or_create(username=username)
    note = Note.objects.create(user=user, title="")
    Passage.objects.bulk_create(Passage(user=user, note=note, text=text, terms=terms_of(text)) for text in texts)
    return user


def found(user, query, **options):
    return [Passage.objects.get(pk=hit.id).text for hit in keywords.search(Passage, user.pk, query, 10, **options)]


def marked(text, query, **options):
    return "".join(f"[{piece.text}]" if piece.marked else piece.text for piece in excerpt(text, query, **options))


@pytest.mark.parametrize(
    "query", ["迁移", "迁移计划", "缓存 计划", "redis", "ＲＥＤＩＳ", "划", "缓", "red", "redis缓存"]
)
@pytest.mark.parametrize("every", [False, True])
def test_chinese_is_found_by_any_part(query, every):
    assert found(store(MEETING, "明天去超市买菜"), query, every=every) == [MEETING]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Café Müller", "cafe muller"),
        ("Cafe\u0301s", "CAFÉS"),
        ("Straße", "strasse"),
        ("one meeting", "meetings "),
        ("two batteries", "battery "),
        ("my cat", "cats "),
        ("MAX_BODY_BYTES", "body"),
        ("⼈⺠⼤会堂", "人民大会堂"),  # radicals, as PDFs hold them
        ("東京タワーに行く", "タワー"),
        ("회의록을 작성했다", "회의록"),
        ("Привет, мир", "привет"),
    ],
)
def test_forms_of_a_word_meet(text, query):
    assert found(store(text, "other"), query, every=True) == [text]


@pytest.mark.parametrize("every", [False, True])
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("上海餐厅", "上海的餐厅"),
        ("餐厅上海", "上海的餐厅"),
        ("猫疫苗", "猫的疫苗"),
        ("发船", "早班船的发\n船时间"),
        ("redis缓存计划", MEETING),
    ],
)
def test_chinese_words_need_no_spaces_between_them(query, text, every):
    assert found(store(text, "上海的地铁", "狗的疫苗", "海上的大厅有餐具"), query, every=every)[0] == text


@pytest.mark.parametrize("padding", ["", " x" * 110_000], ids=["indexed", "long"])
def test_every_word_is_still_needed_and_the_phrase_leads(padding):
    texts = [text + padding for text in ("上海餐厅", "上海的餐厅", "上海的地铁", "上海有餐具", "海上的大厅有餐具")]
    assert found(store(*texts), "上海餐厅", every=True) == texts[:2]


def test_unspaced_words_find_all_that_spaced_ones_do():
    dice, words = random.Random(2), ["上海", "餐厅", "数据库", "迁移", "人工智能", "周五", "猫"]
    user = store(*("的".join(dice.sample(words, 4)) for _ in range(10)))
    for _ in range(40):
        chosen = dice.sample(words, dice.randint(2, 3))
        assert set(found(user, "".join(chosen), every=True)) == set(found(user, " ".join(chosen), every=True)), chosen


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("什么时候报税", "三月报税", "什么时候去爬山"),
        ("猫什么时候打针", "猫很怕医生", "什么时候去爬山"),
        ("how do I cook pork", "braised pork", "how do I reset it"),
    ],
)
def test_question_words_find_nothing_unless_they_are_the_whole_query(query, wanted, other):
    user = store(wanted, other)
    assert found(user, query) == [wanted]
    assert found(user, other[:4]) == [other]


def test_stop_words_decide_between_equals():
    assert found(store("the who tour", "the big tour"), "the who tour")[0] == "the who tour"


def test_a_word_that_ends_like_a_stop_word_still_leads():
    assert found(store("上周做了一次很长的性能测试", "性格和性别"), "性能怎么样")[0] == "上周做了一次很长的性能测试"


def test_rare_words_and_whole_words_come_first():
    user = store("the plan", "the planet", "the end", "the zebra and the rest of it")
    assert found(user, "the zebra")[0] == "the zebra and the rest of it"
    assert found(user, "plan") == ["the plan", "the planet"]
    assert found(user, "the zebra", every=True) == ["the zebra and the rest of it"]


def test_an_old_row_is_found_by_common_words_that_meet_only_in_it(monkeypatch):
    monkeypatch.setattr(keywords, "COMMON_TERM_ROWS", 5)
    assert found(store("red fox", *["red hen"] * 9, *["grey fox"] * 9), "red fox")[0] == "red fox"


@pytest.mark.parametrize("every", [False, True])
def test_a_long_document_crowds_out_no_other(monkeypatch, every):
    monkeypatch.setattr(keywords, "COMMON_TERM_ROWS", 10)
    monkeypatch.setattr(keywords, "BATCH_ROWS", 4)
    store("an old redis cache note")
    user = store(*["redis cache"] * 30)
    hits = keywords.search(Passage, user.pk, "redis cache", 10, per="note", every=every)
    assert [hit.group for hit in hits] == [note.pk for note in Note.objects.order_by("-pk")]


@pytest.mark.parametrize("query", ["redis", "redis cache", "redis zebra"])
@pytest.mark.parametrize("common_term_rows", [100, 2000], ids=["common", "rare"])
def test_the_best_row_leads_though_hundreds_of_newer_ones_have_its_words(monkeypatch, query, common_term_rows):
    monkeypatch.setattr(keywords, "COMMON_TERM_ROWS", common_term_rows)
    best = "redis cache: why redis is our cache"
    assert found(store(best, *["we spoke of redis, the cache and lunch"] * 700), query)[0] == best


def test_the_newest_row_is_found_by_a_common_word(monkeypatch):
    monkeypatch.setattr(keywords, "COMMON_TERM_ROWS", 5)
    monkeypatch.setattr(keywords, "BATCH_ROWS", 10)
    assert found(store(*["red hen"] * 30, "red fox"), "red")[0] == "red fox"


def test_any_punctuation_is_just_text():
    user = store("cats AND dogs", "NEAR (x)")
    assert found(user, '"dogs* -^:(') == ["cats AND dogs"]
    assert found(user, "NEAR(") == ["NEAR (x)"]
    dice = random.Random(1)
    alphabet = [*"\"'*:()&|!<>-+^{}\\%_;\0 \n½℀ͺﷺ゙่🙂迁aé", "OR", "NOT", "dogs"]
    for _ in range(300):
        query = "".join(dice.choices(alphabet, k=dice.randint(0, 8)))
        store(query.replace("\0", ""))
        assert all(hit.score > 0 for hit in keywords.search(Passage, user.pk, query, 10)), query
        assert marked(query, query).replace("[", "").replace("]", "") == " ".join(query.split())


def test_other_users_change_neither_results_nor_scores():
    ada = store("shared word", "word")
    before = keywords.search(Passage, ada.pk, "shared word", 10)
    grace = store(*["shared secret"] * 20, username="grace")
    assert keywords.search(Passage, ada.pk, "shared word", 10) == before
    assert found(ada, f"secret {grace.pk}xsecret") == []


def test_the_index_follows_updates_and_goes_with_its_owner():
    user = store("before")
    Passage.objects.update(terms=terms_of("after"))
    assert (found(user, "before"), found(user, "after")) == ([], ["before"])
    user_id = user.pk
    user.delete()
    assert keyword_index.find(keyword_index.Scope(TABLE, user_id), keywords.parse("after"), 10) == []


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite has the triggers")
def test_an_index_that_a_migration_cut_off_is_rebuilt():
    user = store("early")
    for action in ("added", "changed", "deleted"):
        connection.cursor().execute(f"DROP TRIGGER {TABLE}_{action}")
    store("late")
    keywords.create_indexes()
    assert sorted(found(user, "early late")) == ["early", "late"]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="only FTS5 is renewed")
def test_an_index_follows_changes_while_it_is_renewed(monkeypatch):
    monkeypatch.setattr(keyword_index, "RENEW_ROWS", 2)
    dice, words = random.Random(3), ["red", "green", "blue"]
    user = store(*words * 4)
    for _ in range(150):
        row = Passage.objects.filter(pk=dice.choice(Passage.objects.values_list("pk", flat=True)))
        if dice.random() < 0.5:
            row.update(terms=dice.choice(words))
        else:
            row.delete()
            store(dice.choice(words))
        keyword_index.renew(TABLE)
        for word in words:
            holders = Passage.objects.filter(terms=word).order_by("-pk").values_list("pk", flat=True)
            assert keyword_index.find(keyword_index.Scope(TABLE, user.pk), keywords.parse(word), 100) == list(holders)


def long_chinese():
    dice = random.Random(5)
    return "".join(chr(dice.randrange(0x4E00, 0x9FA5)) for _ in range(400_000))


@pytest.mark.live
def test_every_part_of_the_longest_message_is_found():
    text = long_chinese()
    user = store(f"{text} meetings", "other")
    queries = [text[at : at + 3] for at in range(0, len(text), 20_000)]
    for query in [*queries, f"{text[:2]} {text[-2:]}", text[-1], "meet"]:
        assert len(keywords.search(Passage, user.pk, query, 10, every=True)) == 1, query
    assert found(user, "eetings") == found(user, f"{text[:2]} other", every=True) == []
    assert found(store("other", username="grace"), text[:2]) == []


@pytest.mark.skipif(connection.vendor != "postgresql", reason="only PostgreSQL has this index")
def test_a_long_row_under_the_first_releases_index_is_found():
    cursor, text = connection.cursor(), long_chinese()
    cursor.execute(f"SET CONSTRAINTS ALL IMMEDIATE; DROP INDEX {TABLE}_short, {TABLE}_long")
    cursor.execute(f"CREATE INDEX {TABLE}_terms ON {TABLE} USING gin (({keyword_index.TSVECTOR}))")
    user = store(text)
    keywords.create_indexes()
    assert all(keywords.search(Passage, user.pk, text[at : at + 2], 10) for at in range(0, len(text), 40_000))


def test_an_excerpt_marks_the_matches():
    assert marked(MEETING, "redis 迁移计划") == "我们周五讨论了[Redis]缓存的[迁移计划]"
    assert marked(MEETING, "缓") == "我们周五讨论了Redis[缓]存的迁移计划"
    assert marked("早班船的发\n船时间", "什么时候发船") == "早班船的[发 船]时间"
    assert marked("Two\n\nMeetings", "meeting") == "Two [Meetings]"
    assert marked("a fox " + "word " * 50 + "red fox " + "word " * 50, "red fox", width=30) == (
        "…word [red] [fox] word word word…"
    )


def test_ascii_text_gets_the_same_terms_as_any_other():
    dice = random.Random(7)
    for _ in range(300):
        text = "".join(dice.choices([*map(chr, range(128)), "Word", "x" * 39], k=dice.randrange(60)))
        assert terms_of(text) == terms_of(f"{text}。")
