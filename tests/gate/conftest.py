from tests.gate.setting import harbour, judge, system_one  # noqa: F401
