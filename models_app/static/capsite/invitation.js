// The button that copies an invitation's link. The admin's pages do not load app.js.

const button = document.getElementById("copy");

button.addEventListener("click", () => {
  getSelection().selectAllChildren(document.getElementById("link"));
  // Unlike the clipboard API, execCommand works over plain HTTP.
  if (document.execCommand("copy")) button.textContent = button.dataset.copied;
});
