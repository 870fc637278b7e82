from tests.gate.setting import judge, system_one  # noqa: F401
