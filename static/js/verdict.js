// The verdict form: its citations, and a draft that outlives a reload, a lost connection or an expired sign-in.
//
// The draft is kept twice. The tab's own copy keeps two tabs apart; the browser's survives closing the tab.

import { turnTo } from "./turning.js";

const form = () => document.getElementById("verdict"); // replaced whenever a save is refused
const STORES = [sessionStorage, localStorage];
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

let saved = ""; // the form as the site last had it

function read() {
  const data = new FormData(form());
  const [value, reasons, reduced] = ["value", "reasons", "reduced"].map((name) => data.get(name) ?? "");
  return JSON.stringify({ value, reasons, reduced, tags: data.getAll("tags"), citations: data.getAll("citations") });
}

function fill(text) {
  const draft = JSON.parse(text);
  const { elements } = form();
  elements.reasons.value = draft.reasons;
  elements.reduced.value = draft.reduced;
  for (const box of [...elements.value, ...elements.tags]) box.checked = [draft.value, ...draft.tags].includes(box.value);
  form().querySelector(".citations").replaceChildren(...draft.citations.map(chip));
  countTags();
}

function countTags() {
  const count = new FormData(form()).getAll("tags").length;
  form().querySelector("[data-tag-count]").textContent = count ? ` (${count})` : "";
}

const chip = (at) => citationChip(at, form().dataset.open, keep);

export function citationChip(at, openUrl, onRemove) {
  const label = at.replace(/^[^#]*\/(?!page\.md)/, "").replace("/page.md", "");
  const link = create("a", { href: `${openUrl}?${new URLSearchParams({ at })}`, textContent: label, title: at });
  const remove = create("button", { type: "button", className: "plain", textContent: "×", ariaLabel: `Remove citation ${at}` });
  const item = create("span", { className: "citation" });
  link.dataset.pane = "";
  remove.addEventListener("click", () => {
    item.remove();
    onRemove();
  });
  item.append(create("input", { type: "hidden", name: "citations", value: at }), link, remove);
  return item;
}

function say(...parts) {
  form().querySelector("[data-draft-status]").replaceChildren(...parts);
}

function keep() {
  const [key, draft] = [form().dataset.draft, read()];
  countTags();
  try {
    for (const store of STORES) draft === saved ? store.removeItem(key) : store.setItem(key, draft);
    say(draft === saved ? "" : "Draft kept in this browser · Ctrl+Enter submits");
  } catch {
    say("This browser has no room to keep the draft.");
  }
}

function restore() {
  const draft = STORES.map((store) => store.getItem(form().dataset.draft)).find(Boolean);
  if (!draft || draft === saved) return;
  const discard = create("button", { type: "button", className: "plain", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    fill(saved);
    keep();
  });
  fill(draft);
  say("Your unsent draft is back. ", discard);
}

export function choose(value) {
  if (!form() || form().inert) return;
  form().elements.value.value = value;
  keep();
  if (value === "toy") form().elements.reduced.focus();
  else write();
}

export function write() {
  const box = form()?.elements.reasons;
  box?.focus();
  box?.setSelectionRange(box.value.length, box.value.length);
}

export function cite(at) {
  if (!form() || JSON.parse(read()).citations.includes(at)) return;
  form().querySelector(".citations").append(chip(at));
  keep();
}

export function save() {
  if (!form()?.inert) form()?.requestSubmit();
}

export function begin() {
  if (!form()) return;
  fill(read());
  if (!("refused" in form().dataset)) {
    saved = read();
    restore();
  }
}

export function start() {
  if (!form()) return;
  addEventListener("pageshow", ({ persisted }) => persisted && form().inert && location.reload());
  document.addEventListener("input", ({ target }) => target.form === form() && keep());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target !== form().elements.reduced || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    write();
  });
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const next = event.detail.elt === form() && event.detail.xhr.getResponseHeader("HX-Redirect");
    if (!next) return;
    // Another tab may have written its own draft over this one's; that one stays.
    for (const store of STORES) if (store.getItem(form().dataset.draft) === read()) store.removeItem(form().dataset.draft);
    event.preventDefault();
    form().inert = true;
    turnTo(next);
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== form()) return;
    saved = "";
    fill(read());
    keep();
    // Outside a text box, what the reviewer types next would act as shortcuts.
    const { elements, dataset } = form();
    if (!elements.value.value) elements.value[0].focus();
    else if (dataset.refused === "reduced") elements.reduced.focus();
    else write();
  });
  document.addEventListener("htmx:beforeRequest", ({ detail }) => {
    if (detail.elt === form()) document.querySelector("#main .notice.good[role=status]")?.remove(); // of the last save
  });
}
