// What htmx cannot do for the buttons under a message: copying its text, and keeping the focus in the right place.

import { api, toast } from "./app.js";
import { copyToClipboard } from "./markdown.js";

const { body } = document;
const thread = document.getElementById("thread");
const conversationApi = document.getElementById("chat").dataset.api;

export const messageIdOf = (element) => element.closest("article").id.slice(1);
export const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

// A note's address is a path on this site.
const sourceLine = ({ number, title, url }) => `[${number}] ${title} ${url.startsWith("/") ? origin + url : url}`;

// Copies a message's text, and after it the sources that it cites.
async function copyMessage(button) {
  const message = await api("GET", `${conversationApi}/messages/${messageIdOf(button)}`);
  const cited = message.citations?.sources.filter((source) => source.cited) ?? [];
  const text = [message.text, ...cited.map(sourceLine)].join("\n\n");
  toast(await copyToClipboard(button, text) ? body.dataset.copied : body.dataset.failed);
}

// This holds the version that the pager asked for, and the arrow that was pressed.
let requestedVersion = null;

thread.addEventListener("click", ({ target }) => {
  const copyButton = target.closest(".copy-message");
  if (copyButton) copyMessage(copyButton).catch((error) => toast(error.message));
  const arrow = target.closest(".pager button");
  if (arrow) requestedVersion = { id: arrow.value, arrow: arrow.matches(".next") ? ".next" : ".previous" };
});

// Moves the focus to the pager of the requested version, once that is on the page.
export function restorePagerFocus() {
  if (!requestedVersion) return;
  const pager = thread.querySelector(`#m${requestedVersion.id} .pager`);
  if (!pager) return;
  const arrow = pager.querySelector(`${requestedVersion.arrow}:enabled`) ?? pager.querySelector(":enabled");
  arrow.focus();
  requestedVersion = null;
}

body.addEventListener("branched", () => {
  if (!isTouchScreen()) document.getElementById("prompt").focus();
});
