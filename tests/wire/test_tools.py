import random
import re

from models_app.wire.tools import legal_name, repair_calls
from models_app.wire.types import Text, ToolCall


def test_names_stay_readable_and_never_change():
    assert legal_name("", "crm_find") == "crm_find"
    assert legal_name("crm", "find") == "crm__find"
    assert legal_name("", "crm.find") == "crm_find_aa25946dfe"
    assert "find_customer" in legal_name("s" * 70, "find_customer")


def test_distinct_tools_get_distinct_legal_names():
    rng = random.Random(1)

    def word():
        return "".join(rng.choices(["a", "_", "__", ".", "-", "1", "查", "\n", "b" * 31], k=rng.randrange(5)))

    tools = {(word(), word()) for _ in range(10000)}
    tools |= {("", legal_name(*tool)) for tool in tools}  # a tool may even be named after another's legal name
    names = {legal_name(*tool) for tool in tools}
    assert len(names) == len(tools)
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in names)


def test_a_repeat_is_dropped_and_every_other_call_gets_its_own_id():
    first, signed = ToolCall("a", "f", "{}"), ToolCall("old", "f", "{}", {"signature": "s"})
    taken = {"old"}
    parts = repair_calls([Text("Hi"), first, first, ToolCall("a", "g", "{}"), ToolCall("", "f", "{}"), signed], taken)
    assert parts[:2] == [Text("Hi"), first]
    assert [(part.name, part.state) for part in parts[2:]] == [("g", None), ("f", None), ("f", signed.state)]
    assert len({part.id for part in parts[1:]} - {"", "old"}) == 4
    assert repair_calls(parts, taken) == parts
