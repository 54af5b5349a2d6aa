// How htmx requests are sent, and what happens when one is refused.

export function csrfToken() {
  return document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1] ?? "";
}

// Signing in again in another tab changes the token, so the one in the page may be old.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.parameters.has("csrfmiddlewaretoken")) detail.parameters.set("csrfmiddlewaretoken", csrfToken());
});
document.addEventListener("submit", ({ target }) => {
  const token = target.elements.csrfmiddlewaretoken;
  if (token && csrfToken()) token.value = csrfToken();
});

// htmx drops the body of an error by default, but these two carry the form with its reason.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if ([409, 422].includes(detail.xhr.status)) detail.shouldSwap = true;
});

document.addEventListener("htmx:afterRequest", ({ detail }) => {
  const status = detail.xhr.status;
  const failure = status === 401 ? "signed-out" : [200, 409, 422].includes(status) ? "" : "other";
  for (const notice of detail.elt.closest("form.bar, .pane")?.querySelectorAll("[data-failure]") ?? []) {
    notice.hidden = notice.dataset.failure !== failure;
  }
});
