// The composer: its draft, files, commands and shortcuts, sending and stopping, and the block.

import { api, composing, toast } from "./app.js";

const { body } = document;
const $ = (selector) => document.querySelector(selector);
const chat = $("#chat");
const form = $("#composer");
const prompt = $("#prompt");
const refused = $("#refused");
const draftKey = `draft:${chat.dataset.api}`;
const running = () => chat.querySelector("[data-status=running]");
const refuse = (message) => Object.assign(refused, { textContent: message, hidden: false });

function write(text) {
  if (text !== prompt.value) prompt.value = text;
  prompt.style.height = "auto";
  prompt.style.height = `${prompt.scrollHeight}px`;
  if (text) localStorage.setItem(draftKey, text);
  else localStorage.removeItem(draftKey);
  offerCommands();
}
prompt.addEventListener("input", () => write(prompt.value));

const SHOWN_ABOVE = ["model-unavailable", "model-tool-unsupported", "model-input-unsupported", "tool-server-unavailable"];
let busy = false;
// The reply, or nothing if the call was refused.
async function call(method, action, data) {
  if (busy) return;
  busy = refused.hidden = true;
  try {
    return (await api(method, `${chat.dataset.api}/${action}`, data)) ?? {};
  } catch (error) {
    if (SHOWN_ABOVE.includes(error.code)) htmx.trigger(body, "models");
    else refuse(error.message);
  } finally {
    busy = false;
  }
}

// The text leaves the box only once the server has stored it.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (runCommand() || !(await uploading)) return;
  const text = prompt.value;
  const attachments = [...form.querySelectorAll("[data-file]")].map((chip) => chip.dataset.file);
  if (!(await call("POST", running() ? "waiting" : "prompt", { text: text.toWellFormed(), attachments }))) return;
  if (prompt.value.startsWith(text)) write(prompt.value.slice(text.length));
  for (const id of attachments) $(`[data-file="${id}"]`)?.remove();
  prompt.focus();
  htmx.trigger(body, "sent");
});

const stop = () => api("POST", `${chat.dataset.api}/stop`).then(() => prompt.focus(), (error) => toast(error.message));

body.addEventListener("click", async ({ target }) => {
  const control = target.closest("button, [role=option]");
  if (!control) return;
  const { call: request, clicks } = control.dataset;
  const [typed, name] = prompt.value.toLowerCase().match(/^\/(\w*)(?:\s+|$)/) ?? [];
  if (typed && control.id.startsWith(`do-${name}`)) write(prompt.value.slice(typed.length));
  let reply;
  if (clicks) $(clicks).click();
  else if (control.id === "stop") stop();
  else if (control.id === "plan") reply = await call("PATCH", "composer", { planning: control.ariaPressed !== "true" });
  else if (control.matches("#thread .retry")) reply = await call("POST", "retry");
  else if (control.id === "take-back") {
    reply = await call("DELETE", "waiting");
    if (reply) write([reply.text, prompt.value].filter(Boolean).join("\n\n"));
  } else if (request) {
    $("#dialog").close();
    reply = await call(...request.split(" "));
  }
  if (reply) prompt.focus();
  if (reply?.messageId) htmx.trigger(body, "sent");
});

// Files go up one by one as soon as they are chosen. A send waits for them, and is called off if one fails.
let uploading = Promise.resolve(true);
function attach(files) {
  if (prompt.disabled) return;
  refused.hidden = true;
  const problems = [];
  for (const file of files) {
    const chip = Object.assign(document.createElement("span"), { className: "file clip", textContent: file.name });
    $("#uploads").append(chip);
    uploading = uploading.then(async (fine) => {
      try {
        chip.dataset.file = await upload(file);
        htmx.trigger(body, "composer");
        return fine;
      } catch (error) {
        chip.remove();
        problems.push(error.message);
        refuse([...new Set(problems)].join(" "));
        return false;
      }
    });
  }
  const batch = uploading;
  batch.then(() => uploading === batch && (uploading = Promise.resolve(true)));
  prompt.focus();
}

async function upload(file) {
  const { limit, tooLarge } = $("#chooser").dataset;
  if (file.size > limit) throw new Error(`${file.name}: ${tooLarge}`);
  const data = new FormData();
  data.set("file", file);
  return (await api("POST", `${chat.dataset.api}/attachments`, data)).id;
}

$("#chooser").addEventListener("change", ({ target }) => {
  attach([...target.files]);
  target.value = "";
});
prompt.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return; // cells come with a picture
  event.preventDefault();
  attach([...files]);
});
for (const name of ["dragover", "dragleave", "drop"]) {
  body.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    form.classList.toggle("dropping", name === "dragover" && !prompt.disabled);
    if (name === "drop") attach([...event.dataTransfer.files]);
  });
}
$("#tray").addEventListener("htmx:afterSettle", () => {
  for (const { dataset } of $("#files").children) $(`#uploads [data-file="${dataset.file}"]`)?.remove();
});

// The meter and the tray follow the end of each answer, and a change of branch.
const leaf = () => `${$("#thread").lastElementChild?.id} ${Boolean(running())}`;
let lastLeaf = leaf();
body.addEventListener("stream:thread", () => setTimeout(() => {
  if (lastLeaf !== (lastLeaf = leaf()) && !running()) htmx.trigger(body, "composer");
}));

// Commands. The menu is open while the box holds the start of one; any other text is a message.
const menu = $("#commands");
const offered = () => [...menu.querySelectorAll(":scope > :not([hidden])")];
function highlight(option) {
  menu.hidden = !option;
  for (const each of menu.children) each.ariaSelected = each === option;
  if (option) prompt.setAttribute("aria-activedescendant", option.id);
  else prompt.removeAttribute("aria-activedescendant");
  option?.scrollIntoView({ block: "nearest" });
}

function offerCommands() {
  const typed = prompt.value.toLowerCase();
  for (const option of menu.children) option.hidden = !typed || !option.firstChild.textContent.startsWith(typed);
  highlight(prompt.disabled ? null : offered()[0]);
}

// Words after a command stay in the box.
function runCommand() {
  const name = prompt.value.match(/^\/(\w+)(\s|$)/)?.[1].toLowerCase();
  const option = menu.querySelector("[aria-selected=true]") ?? document.getElementById(`do-${name}`);
  option?.click();
  return option;
}
menu.addEventListener("mousedown", (event) => event.preventDefault()); // the box keeps the focus

prompt.addEventListener("keydown", (event) => {
  if (composing(event) || event.shiftKey) return;
  const onScreenKeyboard = matchMedia("(pointer: coarse)").matches; // it has no Shift+Enter
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!menu.hidden && step) {
    const options = offered();
    highlight(options.at((options.findIndex((each) => each.ariaSelected === "true") + step) % options.length));
  } else if (!menu.hidden && event.key === "Escape") highlight(null);
  else if (!menu.hidden && ["Enter", "Tab"].includes(event.key)) runCommand();
  else if (event.key === "Enter" && !onScreenKeyboard) form.requestSubmit();
  else if (event.key === "ArrowUp" && !prompt.value) $("#take-back")?.click();
  else return;
  event.preventDefault();
});

const SHORTCUTS = { u: "#attach", ".": "#model", "/": "#do-help", O: "#sidebar .brand" };
document.addEventListener("keydown", (event) => {
  if (event.defaultPrevented || composing(event) || $("dialog[open], :popover-open:not(#toast)")) return;
  // Beside a waiting card Escape reads as "close this", and a held key was meant for the dialog that it has closed.
  if (event.key === "Escape" && !event.repeat && running() && !$("#thread .approval")) stop();
  const key = event.shiftKey ? event.key?.toUpperCase() : event.key?.toLowerCase();
  if (!(event.ctrlKey || event.metaKey) || event.altKey || !SHORTCUTS[key]) return;
  event.preventDefault();
  $(SHORTCUTS[key]).click();
});

// Everything marked data-locks locks while the route is known not to be routable. Unknown blocks nothing.
function lock() {
  const blocked = $("#seat").dataset.routable === "false";
  for (const control of $("#main").querySelectorAll("[data-locks]")) control.disabled = blocked;
  if (blocked) highlight(null);
}
body.addEventListener("htmx:afterSettle", lock);
body.addEventListener("stream:thread", () => queueMicrotask(lock));
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  body.addEventListener(failure, ({ detail }) => {
    if (detail.target?.id !== "notices") return;
    delete $("#seat").dataset.routable;
    lock();
  });
}
lock();
const draft = prompt.value || localStorage.getItem(draftKey);
if (draft) write(draft);
