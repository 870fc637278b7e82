// Rendered Markdown in the page: streaming patches, copy buttons, and images that load on a click.
// The code for tables and diagrams is loaded when the first one appears.

const TOKEN = /<(?:[^>"]|"[^"]*")*>|[^<]+/g;
const streams = new WeakMap();

// Patches edit the end of one string of HTML: a string is appended, and a number deletes that many characters.
// Each tag and piece of text is built by itself and remembered, so a patch touches only the nodes that it changes,
// and the reader's selection and scroll positions survive.
export function applyPatches(element, patches) {
  if (!streams.has(element)) streams.set(element, { parent: element, built: [] });
  const stream = streams.get(element);
  let html = "";
  for (const patch of patches) {
    if (typeof patch === "string") {
      html += patch;
    } else {
      while (html.length < patch) html = undo(stream) + html;
      html = html.slice(0, -patch);
    }
  }
  for (const token of html.match(TOKEN) ?? []) build(stream, token, element);
}

function build(stream, token, root) {
  const { parent } = stream;
  let node = null;
  if (token.startsWith("</")) {
    if (parent !== root) stream.parent = parent.parentNode;
  } else if (token.startsWith("<")) {
    const last = parent.lastChild;
    parent.insertAdjacentHTML("beforeend", token);
    if (parent.lastChild !== last) node = parent.lastChild;
    if (node && token !== "<br>" && token !== "<hr>") stream.parent = node;
  } else {
    node = parent.appendChild(new Text(token.includes("&") ? decode(token) : token));
  }
  stream.built.push({ token, parent, node });
}

function undo(stream) {
  const { token, parent, node } = stream.built.pop();
  node?.remove();
  stream.parent = parent;
  return token;
}

function decode(text) {
  const holder = document.createElement("span");
  holder.innerHTML = text;
  return holder.textContent;
}

export function textButton(text) {
  const button = document.createElement("button");
  return Object.assign(button, { type: "button", className: "text-button", textContent: text, ariaLive: "polite" });
}

// Puts the text on the clipboard for the button that was pressed, and returns whether that worked.
export async function copyToClipboard(button, text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true);
  // Pages served over plain HTTP have no clipboard API.
  const textbox = Object.assign(document.createElement("textarea"), { className: "sr-only", value: text });
  button.after(textbox);
  textbox.select();
  const copied = document.execCommand("copy");
  textbox.remove();
  button.focus();
  return copied;
}

// Copies the text, and says so on the button for a moment.
export async function copyText(button, text) {
  if (!await copyToClipboard(button, text)) return;
  button.dataset.label ??= button.textContent;
  button.textContent = document.body.dataset.copied;
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

// The button stays until the image has arrived, so a failed load can be tried again.
function loadImage(button) {
  if (button.dataset.state === "loading") return;
  const image = new Image();
  image.alt = button.querySelector("span").textContent;
  image.referrerPolicy = "no-referrer";
  image.onload = () => {
    button.hidden = true;
    button.after(image);
  };
  image.onerror = () => (button.dataset.state = "failed");
  button.dataset.state = "loading";
  image.src = button.dataset.src;
}

document.addEventListener("click", (event) => {
  const button = event.target.closest(".prose button:is(.copy, .image)");
  if (!button) return;
  event.preventDefault(); // An image can sit inside a link.
  if (button.matches(".copy")) copyText(button, button.closest(".code").querySelector("code").textContent);
  else loadImage(button);
});

// The server's HTML has no words of its own. Buttons, tables and diagrams get theirs as they enter the page.
function enhance(root) {
  for (const element of [root, ...root.querySelectorAll("button, .table, .diagram")]) {
    if (element.matches(".prose button.copy")) {
      element.textContent = document.body.dataset.copy;
      element.ariaLive = "polite";
    } else if (element.matches(".prose button.image")) {
      element.dataset.label = document.body.dataset.loadImage;
    } else if (element.matches(".prose .table")) {
      import("./tables.js").then(({ addButtons }) => addButtons(element));
    } else if (element.matches(".prose .diagram")) {
      import("./diagrams.js").then(({ draw }) => draw(element));
    }
  }
}

new MutationObserver((changes) => {
  for (const { addedNodes } of changes) {
    for (const node of addedNodes) if (node instanceof Element) enhance(node);
  }
}).observe(document.documentElement, { childList: true, subtree: true });
enhance(document.body);
