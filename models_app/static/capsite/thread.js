// The messages: applies what the stream sends, and follows the answer while the reader is at the bottom.

import { restore } from "./actions.js";
import { applyPatches } from "./prose.js";

const { body } = document;
const thread = document.getElementById("thread");
const scroller = document.getElementById("scroller");
const STALL_MS = 30000;

let prose = null; // where the patches go

body.addEventListener("stream:thread", ({ detail }) => {
  if (!detail) return location.replace("/"); // deleted
  const kept = document.getElementById(`m${detail.after}`);
  if (detail.after && !kept) return location.reload();
  const running = thread.querySelector("[data-status=running]");
  const unfolded = folds(running).map((fold) => fold.open);
  const template = document.createElement("template");
  template.innerHTML = detail.html;
  const fresh = [...template.content.children];
  const again = running && fresh[0]?.id === running.id ? running : null;
  if (again) renew(again, fresh.shift());
  while (thread.lastChild !== (again ?? kept)) thread.lastChild.remove();
  thread.append(...fresh);
  prose = null;

  folds(again).forEach((fold, index) => (fold.open = unfolded[index] ?? fold.open));
  if (again && again.dataset.status !== "running") document.getElementById("announcer").textContent = again.innerText;
  restore();
  htmx.process(thread);
  heard();
});

const folds = (answer) => [...(answer?.querySelectorAll(".fold:not([data-keep] *)") ?? [])];

// A child marked data-keep never leaves the page, so it keeps its focus and whatever is being typed in it.
function renew(answer, fresh) {
  const wanted = [...fresh.children].map((child) => {
    const present = child.matches("[data-keep]") && answer.children.namedItem(child.id);
    return present && present.dataset.keep === child.dataset.keep ? present : child;
  });
  for (const node of [...answer.childNodes]) if (!wanted.includes(node)) node.remove();
  wanted.forEach((child, index) => child.parentNode === answer || answer.insertBefore(child, answer.children[index]));
  answer.dataset.status = fresh.dataset.status;
}

body.addEventListener("stream:part", ({ detail: kind }) => {
  const part = document.getElementById(`part-${kind}`).content.cloneNode(true);
  prose = part.querySelector(".prose");
  document.getElementById("live")?.append(part);
});

body.addEventListener("stream:message", ({ detail: patches }) => {
  if (prose) applyPatches(prose, patches);
  heard();
});

let stall;
let stalled = null;
function heard() {
  stalled?.classList.remove("stalled");
  stalled = null;
  clearTimeout(stall);
  stall = setTimeout(() => (stalled = thread.querySelector(".working"))?.classList.add("stalled"), STALL_MS);
}

let following = true;
let lastTop = 0;
const toBottom = () => (scroller.scrollTop = scroller.scrollHeight);
scroller.addEventListener("scroll", () => {
  const { scrollTop, scrollHeight, clientHeight } = scroller;
  following = scrollHeight - scrollTop - clientHeight < 24 || (following && scrollTop >= lastTop);
  lastTop = scrollTop;
}, { passive: true });
const resizes = new ResizeObserver(() => following && toBottom());
resizes.observe(thread);
resizes.observe(scroller);
thread.addEventListener("click", ({ target }) => target.closest("summary, .pager, .edit") && (following = false));
for (const name of ["sent", "branched"]) body.addEventListener(name, () => ((following = true), toBottom()));
toBottom();

// Earlier messages arrive above the reader, who should stay where they are.
let fromBottom = 0;
thread.addEventListener("htmx:beforeSwap", () => (fromBottom = scroller.scrollHeight - scroller.scrollTop));
thread.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target.matches(".earlier")) scroller.scrollTop = scroller.scrollHeight - fromBottom;
});

// The list in the sidebar has the newest title.
document.getElementById("conversations").addEventListener("htmx:afterSettle", () => {
  const title = document.querySelector(`#conversations a[href="${location.pathname}"]`)?.textContent;
  if (title) document.title = `${(document.getElementById("title").textContent = title)} · capsite`;
});
