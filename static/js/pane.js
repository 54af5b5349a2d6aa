// The second pane: opening files in it, and choosing lines.

import * as trace from "./trace.js";

const pane = document.getElementById("pane");
const paperKey = () => `paper-pane:${pane.dataset.revision}`;
const view = () => pane.querySelector(".pane-view");
const body = () => pane.querySelector(".pane-body");
const tab = (name) => document.querySelector(`[data-tab="${name}"]`);
// What can be chosen has a `data-line`: a line, a block of LaTeX that runs to its `data-end`, or a notebook's cell.
const lines = () => [...pane.querySelectorAll("[data-line]")];
const lineAt = (number) => pane.querySelector(`[data-line="${number}"]`);
const numberOf = (line) => Number(line.dataset.line);
const endOf = (number) => Number(lineAt(number)?.dataset.end ?? number);
const showsCells = () => Boolean(pane.querySelector(".notebook-cell"));
const showsSource = () => "lastLine" in view().dataset;

let canCite = false;
let chosen = null; // line numbers: where the choice started, and its moving end
let isFetchingLines = false;

export async function open(url, { focus = true } = {}) {
  await htmx.ajax("GET", url, { source: pane, target: pane });
  settle();
  if (focus) body().focus();
}

function settle() {
  const { view: name, url } = view().dataset;
  for (const link of document.querySelectorAll("[data-tab]")) link.ariaCurrent = link.dataset.tab === name ? "true" : null;
  if (url) tab(name).href = url; // so that a tab returns to where it was
  // Someone who reads the paper beside each claim finds it open on the next: where that claim points, or as it was.
  if (name === "paper") sessionStorage.setItem(paperKey(), url);
  else sessionStorage.removeItem(paperKey());
  const marked = lines().filter((line) => line.classList.contains("marked")).map(numberOf);
  chosen = marked.length ? { start: marked.at(-1), end: marked[0] } : null;
  if (name !== "trace") describeChoice();
  if (chosen) {
    const line = lineAt(chosen.end);
    const found = line.querySelector("mark");
    body().scrollTop = (found ?? line).offsetTop - body().clientHeight / (showsCells() && !found ? 8 : 3);
  }
  if (name === "trace") trace.settle();
}

function chosenLines() {
  return chosen && [Math.min(chosen.start, chosen.end), endOf(Math.max(chosen.start, chosen.end))];
}

export function chosenLocator() {
  if (view().dataset.view === "trace") return trace.chosenLocator();
  if (!pane.querySelector('[data-action="cite"]')) return null;
  const { path, page } = view().dataset;
  const [first, last] = chosenLines() ?? [];
  if (first && showsCells()) return `${path}#cell=${first}`;
  if (first) return first === last ? `${path}#L${first}` : `${path}#L${first}-L${last}`;
  return page ? `${path}#page=${page}` : path;
}

function describeChoice() {
  const button = pane.querySelector('[data-action="cite"]');
  if (!button) return;
  const [first, last] = chosenLines() ?? [];
  const whole = view().dataset.page ? "this page" : "this file";
  const unit = showsCells() ? "cell" : "line";
  button.hidden = !canCite;
  button.firstElementChild.textContent = `Cite ${!first ? whole : first === last ? `${unit} ${first}` : `lines ${first}–${last}`}`;
  pane.querySelector("[data-permalink]").search = new URLSearchParams({ at: chosenLocator() });
  document.dispatchEvent(new Event("chosen"));
}

async function choose(number, extend) {
  const end = Math.max(1, Math.min(number, Number(view().dataset.lastLine ?? numberOf(lines().at(-1)))));
  const start = extend && chosen && !showsCells() ? chosen.start : end;
  if (!lineAt(end)) await fetchLinesAround(end);
  if (!lineAt(end)) return;
  chosen = { start, end };
  const [low, high] = chosenLines();
  for (const line of lines()) line.classList.toggle("marked", low <= numberOf(line) && numberOf(line) <= high);
  lineAt(end).scrollIntoView({ block: "nearest" });
  describeChoice();
}

function chooseNextBlock(step, extend) {
  const blocks = lines();
  const next = chosen ? blocks[blocks.indexOf(lineAt(chosen.end)) + step] : blocks[0];
  if (next) choose(numberOf(next), extend);
}

// Only a part of a long file is on the page.
async function fetchLinesAround(number) {
  const url = new URL(view().dataset.url, location.href);
  url.searchParams.set("at", `${view().dataset.path}#L${number}`);
  isFetchingLines = true;
  try {
    await open(url.href);
  } finally {
    isFetchingLines = false;
  }
}

export async function focusSource() {
  if (view().dataset.view !== "source") await open(tab("source").href);
  body().focus();
}

export async function findFile() {
  if (view().dataset.view !== "files") await open(tab("files").href);
  document.getElementById("file-query").select();
}

export function toggleWidth() {
  localStorage.setItem("wide-pane", localStorage.getItem("wide-pane") ? "" : "1");
  applyWidth();
}

function applyWidth() {
  const wide = document.body.classList.toggle("wide-pane", Boolean(localStorage.getItem("wide-pane")));
  document.querySelector(".widen").ariaPressed = String(wide);
}

function onKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20 }[event.key];
  if (!step) return;
  if (lines().length && !showsSource()) {
    if (Math.abs(step) > 1) return; // a block may be taller than the pane, so these keys still scroll
    event.preventDefault();
    chooseNextBlock(step, event.shiftKey);
  } else if (lines().length) {
    event.preventDefault();
    if (!isFetchingLines) choose(chosen ? chosen.end + step : numberOf(lines()[0]), event.shiftKey);
  } else if (view().dataset.view === "files") {
    event.preventDefault();
    const stops = [...pane.querySelectorAll("input, .files a")];
    stops[Math.max(0, Math.min(stops.indexOf(document.activeElement) + step, stops.length - 1))].focus();
  }
}

async function openFirstMatch(event) {
  event.preventDefault();
  await open(`${event.target.action}?${new URLSearchParams(new FormData(event.target))}`);
  const named = pane.querySelector(".files a");
  const search = pane.querySelector("[data-search-inside]");
  if (named) named.click();
  else if (search) await openFirstHit(search.href);
}

async function openFirstHit(url) {
  const response = await fetch(url, { headers: { "HX-Request": "true" } });
  const hit = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#hits .files a");
  if (hit) await open(hit.getAttribute("href"));
}

export function start(options) {
  ({ canCite } = options);
  trace.start(options);
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-pane]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    open(link.href);
  });
  pane.addEventListener("click", (event) => {
    const line = event.target.closest("[data-line]");
    if (!line || event.target.closest("a, summary") || !(event.shiftKey || getSelection().isCollapsed)) return;
    getSelection().removeAllRanges();
    choose(numberOf(line), event.shiftKey);
  });
  pane.addEventListener("keydown", onKey);
  pane.addEventListener("submit", openFirstMatch);
}

export function begin() {
  const paper = sessionStorage.getItem(paperKey());
  applyWidth();
  settle();
  if (paper && !pane.closest(".alone")) open(tab("paper").search ? tab("paper").href : paper, { focus: false });
}
