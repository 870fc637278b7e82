// The notes pages: search and the editor.

import { composing, toast } from "./app.js";
import "./prose.js";

const MAX_BODY = 400_000;

const query = document.getElementById("query");
if (query) {
  query.addEventListener("htmx:confirm", (event) => {
    if (event.detail.triggeringEvent?.isComposing) event.preventDefault(); // half-typed Pinyin is no query
    else history.replaceState(null, "", query.value ? `?q=${encodeURIComponent(query.value)}` : location.pathname);
  });
}

const editor = document.getElementById("editor");
if (editor) {
  const { title, body } = editor.elements;
  let saved = false;
  addEventListener("beforeunload", (event) => {
    if (!saved && [title, body].some((field) => field.value !== field.defaultValue)) event.preventDefault();
  });
  editor.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    saved ||= (detail.xhr.getResponseHeader("HX-Redirect") ?? "").startsWith("/notes/");
  });
  editor.addEventListener("htmx:confirm", (event) => {
    if ([...body.value].length > MAX_BODY) {
      event.preventDefault();
      toast(editor.dataset.tooLong);
    }
  });
  editor.addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && ["s", "Enter"].includes(event.key)) {
      event.preventDefault();
      editor.requestSubmit();
    } else if (event.target === title && event.key === "Enter") {
      if (event.isComposing) return;
      event.preventDefault();
      if (!composing(event)) body.focus();
    }
  });
  const tabs = editor.querySelectorAll("[data-pane]");
  for (const chosen of tabs) {
    chosen.addEventListener("click", () => {
      for (const tab of tabs) {
        tab.ariaPressed = tab === chosen;
        document.getElementById(tab.dataset.pane).hidden = tab !== chosen;
      }
    });
  }
}
