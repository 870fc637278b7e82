"""capsite with its default settings, driven as its chat page drives it. test_harness.py compares the two."""

import asyncio
import json
import re
import subprocess
import sys
from uuid import uuid4

from tests.bench.compare.answers import LONG_CONVERSATIONS, conversation
from tests.bench.compare.product import AS_A_BROWSER, Failed, Product, Tab, body_of
from tests.bench.compare.provider import KEY, MODEL
from tests.helpers import ROOT, Installation

HTMX = {"HX-Request": "true"}
METER_STEP = 200  # as in composer/meter.js


class CapsiteTab(Tab):
    conversation = stream = None

    async def open(self):
        """Opened again, it is a reload."""
        path = f"/c/{self.conversation}" if self.conversation else "/"
        page = await body_of(self.http.get(self.url + path, cookies=self.user["cookies"]))
        events, self.conversation = re.search(r'data-events="(/c/([^/]+)/events)"', page).groups()
        headers = AS_A_BROWSER | {"Accept": "text/event-stream"}
        self.stream = await self.http.get(self.url + events, cookies=self.user["cookies"], headers=headers)
        self.stream.raise_for_status()
        await self.request("GET", "/healthz", {})  # over TLS, this leaves a connection open, as loading the page does
        self.ended = False
        while await self.next_event() != "thread":
            pass

    async def next_event(self):
        frame = (await self.stream.content.readuntil(b"\n\n")).decode()
        if not frame:
            raise Failed("the event stream ended")
        name = frame[6 : frame.index("\n")] if frame.startswith("event:") else ""
        self.received(frame, has_tokens=frame.startswith("data:"))
        if name == "thread":
            html = json.loads(frame.partition("data:")[2])["html"]
            states = re.findall(r'class="answer"[^>]* data-status="(\w+)"', html)
            self.ended = bool(states) and states[-1] != "running"
            self.received(html, has_tokens=self.saw_last_word)  # a late page gets the whole answer at once
        if name == "changed" and json.loads(frame.partition("data:")[2]) == "conversations":
            self.meanwhile(self.request("GET", "/conversations", HTMX))
        return name

    async def request(self, method, path, headers, **body):
        headers = AS_A_BROWSER | headers | {"X-CSRFToken": self.user["csrf"], "Origin": self.url}
        await body_of(self.http.request(method, self.url + path, cookies=self.user["cookies"], headers=headers, **body))

    async def post(self, action, data=None):
        await self.request("POST", f"/api/conversations/{self.conversation}/{action}", {}, json=data)

    async def refresh_composer(self, draft="", delay=0):
        await asyncio.sleep(delay)
        await self.request("POST", f"/c/{self.conversation}/composer", HTMX, data={"draft": draft})

    async def type(self, prompt):
        await self.post("reserve", {})
        if len(prompt) >= METER_STEP:
            await self.refresh_composer(prompt)

    async def send(self, prompt):
        await self.post("prompt", {"text": prompt, "attachments": [], "requestId": str(uuid4())})
        if len(prompt) >= METER_STEP:
            self.meanwhile(self.refresh_composer(delay=0.3))

    async def follow(self):
        while not self.ended:
            await self.next_event()
        self.meanwhile(self.refresh_composer(delay=0.08))

    async def disconnect(self):
        if self.stream:
            self.stream.close()


class Capsite(Product):
    name = "capsite"
    tab = CapsiteTab
    composer = "#prompt"
    usable = "document.querySelector('body[data-connected] #prompt:enabled')"
    file_input = "#file-input"
    attached = "document.querySelector('#composer [data-file]')"

    def command(self):
        return [
            *self.installation.command,
            "serve",
            "--port",
            str(self.port),
            "--workers",
            str(self.deployment.workers),
        ]

    async def set_up(self, users):
        self.installation = Installation(self.folder / "home")
        self.installation.configure(f"defaults: {{chat: main/{MODEL}}}")  # with no utility model, nothing writes titles
        self.env = self.installation.env | self.deployment.env
        if self.deployment.public_url:
            self.env["CAPSITE_URL"] = self.deployment.public_url
        self.users, ids = self.fill(
            "set_up",
            providers={"main": self.provider.main, "spare": self.provider.spare},
            key=KEY,
            users=users,
            conversations=[list(conversation(messages)) for messages in LONG_CONVERSATIONS],
            model=MODEL,
        )
        self.conversations = dict(zip(LONG_CONVERSATIONS, ids, strict=True))
        await self.start()

    def fill(self, function, **given):
        command = [sys.executable, "-m", f"{__package__}.capsite_seed", function]
        return self.seed(*command, given=given, env=self.env | {"DJANGO_SETTINGS_MODULE": "capsite.settings"}, cwd=ROOT)

    async def set_tool_server(self, url):
        self.fill("set_tool_server", url=url)

    async def switch_tools_on(self, page):
        await page.click("#tools")
        await page.get_by_label("harbour").check()
        await page.keyboard.press("Escape")

    async def stored(self, user, conversation):
        reply = await body_of(self.http.get(f"{self.url}/api/conversations/{conversation}", cookies=user["cookies"]))
        last = json.loads(reply)["messages"][-1]
        return last["text"] if last["status"] == "done" else None

    @staticmethod
    def describe():
        commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
        return f"capsite at {commit.stdout.strip()}, with its default settings."
