from urllib.parse import quote

from .base import Connection, Json


class ToolCalls(Connection):
    def get_toolboxes(self, conversation: str) -> list[Json]:
        return list(self.call("GET", f"/conversations/{conversation}/tools")["toolboxes"])

    def switch_toolbox(self, conversation: str, toolbox: str, on: bool = True) -> list[Json]:
        """`toolbox` is "notes" or a tool server's name."""
        path = f"/conversations/{conversation}/tools/{quote(toolbox, safe='')}"
        return list(self.call("PUT", path, {"on": on})["toolboxes"])
