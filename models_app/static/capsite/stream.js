// The tab's one event stream. Each of its events is fired again on <body>, for htmx and for other modules.
// A hidden tab holds no stream, because a browser allows only six connections to a site.

const { body } = document;
const offline = document.getElementById("offline");
const fire = (name, detail) => body.dispatchEvent(new CustomEvent(name, { detail }));

let source = null;
let timer;
let missed = false; // whether the page may have missed events since it was rendered

function connect() {
  source?.close();
  clearTimeout(timer);
  if (document.hidden && !document.querySelector("[data-listens-while-hidden]")) {
    missed = true;
    return;
  }
  const shown = [...document.querySelectorAll("#thread > article:not([data-status=running])")].at(-1);
  const query = new URLSearchParams({ shown: shown?.id.slice(1) ?? "", since: missed ? "" : body.dataset.began });
  source = new EventSource(`${body.dataset.events}?${query}`);
  source.onopen = () => {
    offline.hidden = true;
    if (missed) refreshAll();
    missed = false;
    body.dataset.connected = "";
  };
  source.onerror = () => {
    // Our own reconnection, not the browser's, so that the server is told what is on the page by then.
    source.close();
    delete body.dataset.connected;
    offline.hidden = !missed;
    if (missed) fire("health"); // if the sign-in has ended, this request leads to the sign-in page
    timer = setTimeout(connect, missed ? 2000 : 300);
    missed = true;
  };
  source.addEventListener("changed", ({ data }) => (data === '"missed"' ? refreshAll() : fire(JSON.parse(data))));
  for (const name of ["thread", "part", "message"]) {
    source.addEventListener(name, ({ data }) => fire(`stream:${name}`, JSON.parse(data)));
  }
}

// Fires each event that something on the page listens for.
function refreshAll() {
  const triggers = [...document.querySelectorAll("[hx-trigger]")].map((element) => element.getAttribute("hx-trigger"));
  for (const name of new Set(triggers.join().match(/[\w-]+(?= from:body)/g))) fire(name);
}

document.addEventListener("DOMContentLoaded", connect);
document.addEventListener("visibilitychange", connect);
