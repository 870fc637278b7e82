"""Every string in the code and the templates has a Chinese translation, and no translation is left over."""

import ast
import io
import re
from collections import defaultdict

from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import escape, read_po
from django.contrib.auth.password_validation import MinimumLengthValidator
from django.utils.translation import override, templatize

from tests.helpers import ROOT

KEYWORDS = DEFAULT_KEYWORDS | {
    "gettext_lazy": None,
    "gettext_noop": None,
    "ngettext_lazy": (1, 2),
    "pgettext_lazy": ((1, "c"), 2),
}
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%%")


def first(message_id):
    return message_id if isinstance(message_id, str) else message_id[0]


def used():
    """{(context, text): file}"""
    sources = {path: path.read_text() for folder in ("capsite", "models_app") for path in (ROOT / folder).rglob("*.py")}
    for path in (ROOT / "templates").rglob("*.html"):
        sources[path] = re.sub(r"(?m)^\s+", "", templatize(path.read_text()))
    return {
        (context, first(message)): path.relative_to(ROOT)
        for path, source in sources.items()
        for _line, message, _comments, context in extract("python", io.BytesIO(source.encode()), KEYWORDS)
    }


def translated():
    """{(context, text): {translation, ...}}"""
    found = defaultdict(set)
    for path in (ROOT / "locale/zh_Hans/LC_MESSAGES").glob("*.po"):
        for message in read_po(io.BytesIO(path.read_bytes()), locale="zh_Hans"):
            if message.id and not message.fuzzy and first(message.string):
                found[message.context, first(message.id)].add(first(message.string))
    return found


def test_every_string_is_translated():
    known = translated()
    missing = [f"{path}: msgid {escape(key[1])}" for key, path in used().items() if key not in known]
    assert not missing, "\n".join(missing)


def test_no_translation_is_left_over():
    assert translated().keys() - used().keys() == set()


def test_a_string_has_one_translation_with_the_same_placeholders():
    for (_context, text), translations in translated().items():
        assert len(translations) == 1, text
        assert set(PLACEHOLDER.findall(*translations)) == set(PLACEHOLDER.findall(text)), text


def test_no_string_hides_in_an_f_string():
    """Before Python 3.12, the extractor does not look there."""
    hidden = [
        f"{path}:{call.lineno}"
        for folder in ("capsite", "models_app")
        for path in (ROOT / folder).rglob("*.py")
        for text in ast.walk(ast.parse(path.read_text()))
        if isinstance(text, ast.JoinedStr)
        for call in ast.walk(text)
        if isinstance(call, ast.Call) and ast.unparse(call.func).split(".")[-1] in KEYWORDS
    ]
    assert hidden == []


def test_a_short_password_is_refused_in_chinese():
    with override("zh-hans"):
        assert MinimumLengthValidator().get_error_message() == "密码太短，至少需要 8 个字符。"
