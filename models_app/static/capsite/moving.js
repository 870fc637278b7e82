// Choosing the files starts the import.

import { toast } from "./app.js";

const form = document.getElementById("upload");
const [input, button, progress] = form.children;
const LIMIT = 255 * 2 ** 20;

button.addEventListener("click", () => input.click());
input.addEventListener("change", () => {
  if ([...input.files].reduce((sum, file) => sum + file.size, 0) > LIMIT) toast(form.dataset.tooLarge);
  else if (input.files.length) htmx.trigger(form, "chosen");
  form.reset();
});
form.addEventListener("htmx:beforeRequest", () => ((button.disabled = true), (progress.hidden = false)));
form.addEventListener("htmx:xhr:progress", ({ detail }) => detail.total && (progress.value = detail.loaded / detail.total));
form.addEventListener("htmx:afterRequest", ({ detail }) => {
  [button.disabled, progress.hidden] = [false, true];
  if (!detail.successful) toast(document.body.dataset.failed);
});
