// The verdict form: its citations, and a draft that outlives a reload, a lost connection or an expired sign-in.
//
// The draft is kept twice. The tab's own copy keeps two tabs apart; the browser's survives closing the tab.

import { prepareNext, turnTo } from "./turning.js";

const form = () => document.getElementById("verdict"); // replaced whenever a save is refused
const STORES = [sessionStorage, localStorage];
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A citation is of this revision, carried from another ("NUMBER:locator") for the site to follow, or to be checked.
const CITATION_FIELDS = ["citations", "carried", "unchecked"];
const TEXT_FIELDS = ["reasons", "reduced", "private_note"];

let saved = ""; // the form as the site last had it
let restored = ""; // the draft that was put into it, as it was stored
let seenByPage; // what the form had seen before a draft was put into it

function read() {
  const data = new FormData(form());
  const single = ["value", "is_ruling", ...TEXT_FIELDS].map((name) => [name, data.get(name) ?? ""]);
  const lists = ["tags", ...CITATION_FIELDS].map((name) => [name, data.getAll(name)]);
  return JSON.stringify(Object.fromEntries([...single, ...lists]));
}

function fill(draft) {
  const { elements } = form();
  for (const name of TEXT_FIELDS) if (elements[name]) elements[name].value = draft[name] ?? "";
  if (elements.is_ruling) elements.is_ruling.checked = Boolean(draft.is_ruling);
  for (const box of [...elements.value, ...elements.tags]) box.checked = [draft.value, ...draft.tags].includes(box.value);
  const chips = [draft.citations.map(chip), draft.carried.map(carriedChip), draft.unchecked.map(uncheckedChip)];
  form().querySelector(".citations").replaceChildren(...chips.flat());
  countTags();
}

// What the writer had seen. A draft brings its own back, so that the site refuses it as it would an old tab.
function readSeen() {
  const { elements, dataset } = form();
  const [verdict, fingerprint, sides] = ["verdict", "fingerprint", "sides"].map((part) => elements[`seen_${part}`]?.value);
  return { verdict, fingerprint, sides, revision: dataset.revision };
}

function fillSeen({ verdict, fingerprint }) {
  const { elements } = form();
  elements.seen_verdict.value = verdict;
  elements.seen_fingerprint.value = fingerprint;
  form().querySelector("[data-drafted-earlier]").hidden = fingerprint === elements.page_fingerprint.value;
}

const readDraft = () => JSON.stringify({ ...JSON.parse(read()), seen: readSeen() });

// A draft that does not say what it saw is taken to have seen no verdict, in a revision that is not known.
function parseDraft(text) {
  const { revision } = seenByPage;
  const unknown = { ...seenByPage, verdict: "0", revision: revision === "1" ? revision : "" };
  const draft = { carried: [], unchecked: [], seen: unknown, ...JSON.parse(text) };
  if (draft.seen.sides !== seenByPage.sides) draft.is_ruling = ""; // it would override verdicts that came since
  if (draft.seen.revision === revision) return draft;
  if (draft.seen.revision) draft.carried.push(...draft.citations.map((at) => `${draft.seen.revision}:${at}`));
  else draft.unchecked.push(...draft.citations);
  return { ...draft, citations: [] };
}

function countTags() {
  const count = new FormData(form()).getAll("tags").length;
  form().querySelector("[data-tag-count]").textContent = count ? ` (${count})` : "";
}

const chip = (at) => citationChip(at, form().dataset.open, keep);

// Its lines are another revision's, so here it opens only the file.
function carriedChip(written) {
  const [, revision, at] = written.match(/^(\d+):(.*)$/s);
  const item = chip(at);
  const link = item.querySelector("a");
  Object.assign(item.querySelector("input"), { name: "carried", value: written });
  link.search = new URLSearchParams({ at: at.replace(/#.*/s, "") });
  link.title = "When you save, it follows its text to this revision";
  link.append(` in revision ${revision}`);
  return item;
}

function uncheckedChip(at) {
  const item = chip(at);
  const accept = create("button", { type: "button", className: "plain", textContent: "Keep", ariaLabel: `Keep citation ${at}` });
  accept.addEventListener("click", () => {
    item.remove();
    cite(at);
    keep();
    write();
  });
  item.classList.add("unchecked");
  item.querySelector("input").name = "unchecked";
  item.querySelector("a").after(accept);
  item.prepend(create("b", { textContent: "Check" }));
  return item;
}

export function citationChip(at, openUrl, onRemove) {
  const label = at.replace(/^[^#]*\/(?!page\.md)/, "").replace("/page.md", "")
    .replace(/#event=(\d+)\.\d+$/, ", entry $1").replace(/#(cell|page)=(\d+)$/, ", $1 $2");
  const whose = /^@attached\/rerun-\w+\/outputs\//.test(at) ? "Rerun's " : "";
  const link = create("a", { href: `${openUrl}?${new URLSearchParams({ at })}`, textContent: whose + label, title: at });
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
  const [key, isSaved] = [form().dataset.draft, read() === saved];
  countTags();
  if (!isSaved) prepareNext(form().dataset.ahead);
  try {
    for (const store of STORES) isSaved ? store.removeItem(key) : store.setItem(key, readDraft());
    say(isSaved ? "" : "Draft kept in this browser · Ctrl+Enter submits");
  } catch {
    say("This browser has no room to keep the draft.");
  }
}

function restore() {
  const draft = STORES.map((store) => store.getItem(form().dataset.draft)).find(Boolean);
  if (!draft) return;
  restored = draft;
  const { seen, ...written } = parseDraft(draft);
  fill(written);
  if (read() === saved) return;
  const discard = create("button", { type: "button", className: "plain", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    fill(JSON.parse(saved));
    fillSeen(seenByPage);
    keep();
  });
  fillSeen(seen);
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

export function uncite(at) {
  const inputs = [...(form()?.querySelectorAll('[name="citations"]') ?? [])];
  inputs.find((input) => input.value === at)?.closest(".citation").querySelector("button").click();
}

export function save() {
  if (!form()?.inert) form()?.requestSubmit();
}

export function begin() {
  if (!form()) return;
  fill(JSON.parse(read()));
  seenByPage = readSeen();
  if (!("refused" in form().dataset)) {
    saved = read();
    restore();
  }
}

export function start() {
  if (!form()) return;
  addEventListener("pageshow", ({ persisted }) => persisted && form().inert && location.reload());
  document.addEventListener("input", ({ target }) => target.form === form() && keep());
  document.addEventListener("click", ({ target }) => target.matches("[data-cite]") && cite(target.dataset.cite));
  document.addEventListener("click", ({ target }) => {
    if (!target.matches("[data-drafted-earlier] button")) return;
    fillSeen({ ...readSeen(), fingerprint: seenByPage.fingerprint });
    keep();
    write();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.target !== form().elements.reduced || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    write();
  });
  document.addEventListener("htmx:configRequest", ({ detail }) => {
    if (detail.elt === form()) detail.headers["X-Wants-Page"] = "true";
  });
  document.addEventListener("htmx:beforeOnLoad", (event) => {
    const next = event.detail.elt === form() && event.detail.xhr.getResponseHeader("HX-Redirect");
    if (!next) return;
    // Another tab may have written its own draft over this one's; that one stays.
    const [key, own] = [form().dataset.draft, [restored, readDraft()]];
    for (const store of STORES) if (own.includes(store.getItem(key))) store.removeItem(key);
    event.preventDefault();
    if (turnTo(next, event.detail.xhr.responseText)) return;
    form().inert = true;
    location.assign(next);
  });
  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target !== form()) return;
    saved = "";
    fill(JSON.parse(read()));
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
