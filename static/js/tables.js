// Filters that apply at once and leave a tidy address, and bulk actions that say what they will act on.

for (const form of document.querySelectorAll("[data-filters]")) {
  form.addEventListener("change", ({ target }) => target.matches("select") && form.requestSubmit());
  addEventListener("pageshow", ({ persisted }) => persisted && form.reset()); // going back would show the filter that led away
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    location.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  });
}

const scope = document.querySelector("[data-scope]");
const allRows = scope?.textContent;

function sayScope() {
  const ticked = document.querySelectorAll("[form=bulk]:checked").length;
  if (scope) scope.textContent = ticked ? `With the ${ticked} ticked:` : allRows;
}

document.addEventListener("change", sayScope);
addEventListener("pageshow", sayScope); // the browser keeps ticks when going back
