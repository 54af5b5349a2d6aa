// Turn to another case within this document, which spares the browser starting a page anew.

const PREPARE_AGAIN_AFTER_MS = 30_000;
const REPLACED = [".top > .trail", ".inventory", "#main", "#where-to-look", ".pane > .tabs", '.pane > [data-failure="signed-out"]', "#verdict"];

let shown = location.pathname;
let prepared = {};

// Have the site draw the next case's page while the reviewer writes. See reviews/desk/turning.py.
export function prepareNext(url) {
  if (url === prepared.url && performance.now() - prepared.at < PREPARE_AGAIN_AFTER_MS) return;
  prepared = { url, at: performance.now() };
  fetch(url, { headers: { "HX-Request": "true" }, priority: "low" }).catch(() => {}); // the save does without it
}

// Show a page if it is a case's with a verdict form, and say whether it was. Any other is left to the browser.
export function turnTo(url, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!REPLACED.every((part) => page.querySelector(part))) return false;
  const [pane, next] = [document, page].map((root) => root.getElementById("pane"));
  htmx.trigger(pane, "htmx:abort");
  history.pushState(null, "", url);
  shown = location.pathname;
  prepared = {};
  document.title = page.title;
  for (const part of REPLACED) document.querySelector(part).replaceWith(page.querySelector(part));
  pane.dataset.revision = next.dataset.revision;
  pane.replaceChildren(...next.childNodes); // the pane itself stays, with its listeners
  htmx.process(document.body);
  document.dispatchEvent(new Event("turned"));
  return true;
}

addEventListener("popstate", () => location.pathname !== shown && location.reload());
