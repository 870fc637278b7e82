"""What the parsers of clients' requests share. Each format's parser fills in one `ClientRequest`."""

import re
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from .fields import BadRequest, Fields, Problem
from .tools import PORTABLE_NAME, legal_name
from .types import (
    ANY_OBJECT,
    EFFORTS,
    HostedBlock,
    Json,
    Media,
    Message,
    Part,
    Request,
    Text,
    Tool,
    ToolCall,
    ToolResult,
    UnknownFields,
)
from .values import nested_fields

MAX_TOOLS = 2000
DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+)(?:;[\w=.+-]+){0,4}?;base64,")
BILLING_LINE = "x-anthropic-billing-header:"  # It differs in every request, so it would defeat any cache.
DEFAULT_NAMESPACE = "functions"  # OpenAI's models know every tool that has no other namespace by this one.
ToolKind = Literal["function", "custom", "tool_search"]


class ClientTool(NamedTuple):
    """A tool as the client knows it."""

    name: str
    namespace: str = ""
    kind: ToolKind = "function"

    @property
    def alias(self) -> str:
        """Return the name that the model sees, which every provider accepts."""
        if self.namespace in ("", DEFAULT_NAMESPACE) and PORTABLE_NAME.fullmatch(self.name):
            return self.name
        return legal_name(self.namespace, self.name)


class ClientRequest:
    """A client's request, in the terms of `Request`, with all that is needed to answer in the client's own."""

    def __init__(self, body: Fields) -> None:
        self.body = body
        self.model = body.name("model")
        self.stream = bool(body.get("stream", bool))
        self.request = Request("", "", [])
        self.omitted = body.omitted
        self.wants_usage = True
        self.client_tools: dict[str, ClientTool] = {}  # These are kept by their aliases.
        self.field_names: dict[str, str] = {}  # This has the client's name for each setting of `request` that it set.
        self.unknown: list[str] = []  # These fields can go only to a provider that speaks the client's format.
        self.hosted_tools: dict[str, Json] = {}  # The provider defines these. They are kept by their fields' names.
        self.answered_calls: set[str] = set()
        self._tools: dict[str, Tool] = {}
        self._system: list[Text] = []
        self._latest: list[Any] = []  # This ends in the last part of the message that is being read.
        self._answers: dict[str, Message] = {}  # These are kept by the ids of their calls.
        body.refuse("fallbacks", "models", problem=Problem.SWAP)
        body.omit("metadata", "user", "safety_identifier", "service_tier", "cache_control")

    def set(self, setting: str, value: object, field: str) -> None:
        """Set a field of `Request` from the client's `field`, unless the client gave none."""
        if value not in (None, "", []):
            changes: Json = {setting: value}
            self.request = replace(self.request, **changes)
            self.field_names[setting] = field

    def read_sampling(self, *names: str) -> None:
        for name in names:
            value = self.body.number(name)
            if value is not None and (value or not name.endswith("_penalty")):  # A penalty of 0 is none.
                self.request.sampling[name] = value

    def read_effort(self, fields: Fields, name: str) -> None:
        self.set("effort", fields.choice(name, *EFFORTS, default=""), fields.path_of(name))

    def read_openai_format(self, answer_format: Fields, nested_in: str = "") -> None:
        """Read the form that the answer must have. Chat Completions nests the schema in a further object."""
        kind = answer_format.choice("type", "text", "json_object", "json_schema", default="text")
        if kind == "json_object":
            self.set("schema", ANY_OBJECT, answer_format.path)
        elif kind == "json_schema":
            spec = answer_format.child(nested_in) if nested_in else answer_format
            spec.skip("name")
            schema = spec.require("schema", dict) or ANY_OBJECT
            if description := spec.text("description"):
                schema = {"description": description, **schema}
            self.set("schema", schema, answer_format.path)
            self.set("strict_schema", spec.get("strict", bool), spec.path_of("strict"))

    def read_openai_tool_choice(self, nested_in: str = "") -> None:
        """Read which tools the model must call. Chat Completions nests a tool's name in a further object."""
        if self.body.has("tool_choice", dict):
            choice = self.body.child("tool_choice")
            choice.choice("type", "function", "custom")
            named = choice.child(nested_in) if nested_in else choice
            self.force_tool(ClientTool(named.name("name"), named.text("namespace")))
        elif (mode := self.body.choice("tool_choice", "auto", "none", "required", default="auto")) != "auto":
            self.set("tool_choice", mode, "tool_choice")
        if self.body.get("parallel_tool_calls", bool) is False:
            self.set("parallel_calls", False, "parallel_tool_calls")

    def force_tool(self, tool: ClientTool) -> None:
        self.set("tool_choice", "required", "tool_choice")
        self.set("forced_tool", tool.alias, "tool_choice")

    def add_tool(self, fields: Fields, tool: ClientTool, description: str, parameters: Json | None) -> None:
        """Offer a tool. Call this after reading the tool's other fields, because the rest are passed through."""
        strict = bool(fields.get("strict", bool))
        extra = fields.rest()
        offered = Tool(tool.alias, description, parameters or {}, strict, extra)
        if self._tools.setdefault(offered.name, offered) != offered:
            raise fields.error("name", Problem.DUPLICATE)
        if len(self._tools) > MAX_TOOLS:
            raise BadRequest("tools", Problem.TOO_LARGE, MAX_TOOLS)
        self.client_tools[offered.name] = tool
        self.unknown += map(fields.path_of, extra)

    def add_hosted_tool(self, fields: Fields, kind: str, forwardable: tuple[str, ...]) -> None:
        """Offer a tool that the provider defines, if its type has one of the `forwardable` beginnings."""
        name = f"type ({kind})"
        if not kind.startswith(forwardable):
            raise fields.error(name, Problem.UNSUPPORTED)
        self.hosted_tools[fields.path_of(name)] = {"type": kind, **fields.rest()}

    def add_hosted_block(self, fields: Fields, kind: str) -> None:
        """Add an earlier call or result of a hosted tool. It may name no file of the shared provider account."""
        block = {"type": kind, **fields.unread}
        fields.rest()
        if any(nested_fields(block, ["file_id"])):
            raise fields.error("file_id", Problem.NOT_INLINE)
        self.add_output(HostedBlock(block))

    def add_system(self, texts: list[Text]) -> None:
        """Add a system message. A later one keeps its place as marked user text, which any chat template takes."""
        if self.request.messages:
            said = [part for part in texts if part.text.strip()]
            self.add_prompt([replace(part, text=f"<system>\n{part.text}\n</system>") for part in said])
            return
        if texts and not self._system and texts[0].text.startswith(BILLING_LINE):
            self.omitted[BILLING_LINE.rstrip(":")] = None
            texts = [replace(texts[0], text=texts[0].text.partition("\n")[2]), *texts[1:]]
        if said := [part for part in texts if part.text]:
            self._system += said
            self._latest = self._system

    def add_prompt(self, parts: list[Text | Media]) -> None:
        if parts:
            self.request.messages.append(Message("user", list(parts)))
            self._latest = self.request.messages[-1].parts

    def add_output(self, part: Part) -> None:
        """Add a part of an earlier reply. Each message holds one reply, followed by the results of its calls."""
        messages = self.request.messages
        if not messages or messages[-1].role == "user" or isinstance(messages[-1].parts[-1], ToolResult):
            messages.append(Message("assistant", []))
        messages[-1].parts.append(part)
        self._latest = messages[-1].parts
        if isinstance(part, ToolCall):
            self._answers[part.id] = messages[-1]
            self.answered_calls.discard(part.id)  # Some servers use an id again.

    def add_result(self, fields: Fields, id_field: str, content: list[Text | Media], is_error: bool = False) -> None:
        """Add a tool's result after its call. A file that is not an image follows as a prompt."""
        call_id = fields.name(id_field)
        if not (answer := self._answers.pop(call_id, None)):
            raise fields.error(id_field, Problem.NO_SUCH_CALL)
        self.answered_calls.add(call_id)
        texts: list[Text] = []
        images: list[Media] = []
        files: list[Text | Media] = []
        for part in content:
            if isinstance(part, Text):
                texts.append(part)
            elif part.mime.startswith("image/"):
                images.append(part)
            else:
                files.append(part)
        text = joined(texts, "\n")
        unknown = tuple(each._replace(place="text") for each in text.unknown)
        answer.parts.append(ToolResult(call_id, text.text, is_error, images, unknown))
        self.add_prompt(files)
        self._latest = answer.parts

    def keep_unknown(self, unknown: tuple[UnknownFields, ...]) -> None:
        """Give these fields to the last part that was added."""
        if unknown and self._latest:
            self._latest[-1] = replace(self._latest[-1], unknown=self._latest[-1].unknown + unknown)

    def end_message(self, message: Fields) -> None:
        """Keep the unknown fields of a message whose parts have all been added."""
        self.keep_unknown(message.pass_through("message"))
        self._latest = []

    def finish(self, messages_field: str, *options: Fields) -> None:
        """Complete the request. Unknown fields of the body and of its `options` objects are kept to pass through."""
        if not self.request.messages:
            raise BadRequest(messages_field, Problem.MISSING)
        for fields in (self.body, *options):
            if extra := fields.rest():
                self.request.extra.update({fields.path: extra} if fields.path else extra)
                self.unknown += map(fields.path_of, extra)
        self.body.refuse_unread()
        self.unknown += [f"{each.path}.{name}" for each in self.body.passed_through for name in each.fields]
        system = joined(self._system, "\n\n")
        tools = list(self._tools.values())
        request = replace(self.request, system=system.text, system_unknown=system.unknown, tools=tools)
        names = [*self._tools, *(tool.get("name") for tool in self.hosted_tools.values())]
        if request.tool_choice == "required" and not (names and request.forced_tool in ("", *names)):
            raise BadRequest("tool_choice", Problem.NO_SUCH_TOOL)
        self.request = request if names else replace(request, tool_choice=None, parallel_calls=None)


def joined(texts: list[Text], separator: str = "") -> Text:
    """Return a client's texts as one, which has the unknown fields of them all."""
    if len(texts) == 1:
        return texts[0]
    unknown = tuple(each for part in texts for each in part.unknown)
    return Text(separator.join([part.text for part in texts]), None, unknown)


def inline_media(fields: Fields, name: str, filename: str = "") -> Media:
    """Read a file that is given as a `data:` URL. A link is refused, because capsite fetches nothing for a client."""
    url = fields.require(name, str)
    if not (header := DATA_URL.match(url[:300])):
        raise fields.error(name, Problem.NOT_INLINE)
    return Media(header[1].lower(), url[header.end() :], filename)
