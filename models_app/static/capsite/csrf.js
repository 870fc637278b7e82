// Adds the CSRF token and the page's user to each form and htmx request.
// Signing in renews the CSRF token, so it is read from its cookie each time, and a page left open keeps working.
// The page also names its user, and the server refuses the change if someone else has signed in since.

export const pageUser = document.querySelector("meta[name=user]").content;
const token = () => document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1] ?? "";

export const csrfHeaders = () => ({ "X-CSRFToken": token(), "X-Page-User": pageUser });

document.addEventListener("htmx:configRequest", ({ detail }) => Object.assign(detail.headers, csrfHeaders()));
document.addEventListener("formdata", ({ target, formData }) => {
  if (!formData.has("csrfmiddlewaretoken")) return;
  // The token as it was rendered differs for each showing of a form, so the server can tell a repeat from a new one.
  formData.set("form_id", formData.get("csrfmiddlewaretoken"));
  if (token()) formData.set("csrfmiddlewaretoken", token());
  if (target.id !== "sign-out") formData.set("page_user", pageUser);
}, { capture: true });
