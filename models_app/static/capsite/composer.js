// The composer: its draft, sending and stopping, and the block.

import { api, composing, toast } from "./app.js";

const { body } = document;
const chat = document.getElementById("chat");
const form = document.getElementById("composer");
const prompt = document.getElementById("prompt");
const refused = document.getElementById("refused");
const draftKey = `draft:${chat.dataset.api}`;
const running = () => chat.querySelector("[data-status=running]");

function keepDraft() {
  prompt.style.height = "auto";
  prompt.style.height = `${prompt.scrollHeight}px`;
  if (prompt.value) localStorage.setItem(draftKey, prompt.value);
  else localStorage.removeItem(draftKey);
}
prompt.value ||= localStorage.getItem(draftKey) ?? "";
prompt.addEventListener("input", keepDraft);
if (prompt.value) keepDraft();

const SHOWN_ABOVE = ["model-unavailable", "model-tool-unsupported", "tool-server-unavailable"]; // by a notice
let busy = false;
async function post(action, data) {
  if (busy) return false;
  busy = refused.hidden = true;
  try {
    await api("POST", `${chat.dataset.api}/${action}`, data);
    return true;
  } catch (error) {
    if (SHOWN_ABOVE.includes(error.code)) htmx.trigger(body, "models");
    else Object.assign(refused, { textContent: error.message, hidden: false });
    return false;
  } finally {
    busy = false;
  }
}

// The text leaves the box only once the server has stored it.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const text = prompt.value;
  if (!(await post("prompt", { text: text.toWellFormed() }))) return;
  if (prompt.value.startsWith(text)) prompt.value = prompt.value.slice(text.length);
  keepDraft();
  prompt.focus();
  htmx.trigger(body, "sent");
});

prompt.addEventListener("keydown", (event) => {
  const onScreenKeyboard = matchMedia("(pointer: coarse)").matches; // it has no Shift+Enter
  if (event.key !== "Enter" || event.shiftKey || composing(event) || onScreenKeyboard) return;
  event.preventDefault();
  form.requestSubmit();
});

const stop = () => api("POST", `${chat.dataset.api}/stop`).then(() => prompt.focus(), (error) => toast(error.message));

chat.addEventListener("click", async ({ target }) => {
  if (target.closest("#stop")) stop();
  else if (target.closest(".retry") && (await post("retry"))) prompt.focus();
});

document.addEventListener("keydown", (event) => {
  const covered = document.querySelector("dialog[open], :popover-open:not(#toast)");
  if (event.key === "Escape" && !composing(event) && !covered && running()) stop();
});

// Everything marked data-locks locks while the route is known not to be routable. Unknown blocks nothing.
function lock() {
  const blocked = document.getElementById("seat").dataset.routable === "false";
  for (const control of chat.querySelectorAll("[data-locks]")) control.disabled = blocked;
}
body.addEventListener("htmx:afterSettle", lock);
body.addEventListener("stream:thread", () => queueMicrotask(lock));
body.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.target?.id !== "notices" || detail.successful) return;
  delete document.getElementById("seat").dataset.routable;
  lock();
});
lock();
