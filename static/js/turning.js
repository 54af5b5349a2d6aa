// Turn to another case within this document, which spares the browser starting a page anew.

const CASE = /\/cases\/\d+\/$/;
const REPLACED = [".top", ".inventory", "#main", "#leads", ".pane > .tabs", '.pane > [data-failure="signed-out"]', "#verdict"];

let shown = location.pathname;

async function casePage(url) {
  try {
    const response = await fetch(url);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return response.ok && REPLACED.every((part) => page.querySelector(part)) ? page : null;
  } catch {
    return null;
  }
}

// Anything but a case with a verdict form is left to the browser.
export async function turnTo(url) {
  const page = CASE.test(url) && (await casePage(url));
  if (!page) return location.assign(url);
  const [pane, next] = [document, page].map((root) => root.getElementById("pane"));
  htmx.trigger(pane, "htmx:abort");
  history.pushState(null, "", url);
  shown = location.pathname;
  document.title = page.title;
  for (const part of REPLACED) document.querySelector(part).replaceWith(page.querySelector(part));
  pane.dataset.revision = next.dataset.revision;
  pane.replaceChildren(...next.childNodes); // the pane itself stays, with its listeners
  htmx.process(document.body);
  document.dispatchEvent(new Event("turned"));
}

addEventListener("popstate", () => location.pathname !== shown && location.reload());
