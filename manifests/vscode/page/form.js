// The form's page. It talks to src/form.ts.
/** @type {{ postMessage(message: unknown): void }} */
const extension = Reflect.get(window, "acquireVsCodeApi")();

const form = document.forms[0];
/** @param {string} selector */
const find = (selector) => /** @type {HTMLInputElement} */ (form.querySelector(selector));
const chosen = find("[name=chosen]");
const why = find("[name=why]");
const rejected = find("[name=rejected]");
const submit = find("[type=submit]");

/** @param {import("../src/form.ts").Question} question */
function ask({ action, subject, onlyWhy }) {
  find("h1").textContent = `${action} ${subject}`;
  submit.textContent = action;
  if (onlyWhy) {
    chosen.closest("label")?.remove();
    rejected.closest("label")?.remove();
    why.required = true;
    why.placeholder = "Why it no longer holds";
  }
  form.hidden = false;
  find("input, textarea").focus();
}

window.addEventListener("message", ({ data }) => {
  if (data.question) ask(data.question);
  find("[role=alert]").textContent = data.problem ?? "";
  submit.disabled = false;
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // A second press must not record it twice.
  submit.disabled = true;
  extension.postMessage({ title: chosen.value, why: why.value, rejected: rejected.value.split("\n") });
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) submit.click();
});

find("[type=button]").addEventListener("click", () => extension.postMessage("cancel"));
extension.postMessage("ready");
