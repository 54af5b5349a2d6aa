// A case's warnings and chain, over the second pane.

import { isBeingRead } from "./model-leads.js";

const panel = () => document.getElementById("where-to-look");
const numbers = () => [...document.querySelectorAll("[data-strand]")];
const strands = () => [...document.querySelectorAll(".strand")];

let fittedView = null;

// Show one number's strand, and open its result or, if that is missing, its sentence.
function follow(index) {
  numbers().forEach((number, position) => (number.ariaCurrent = position === index ? "true" : null));
  strands().forEach((strand, position) => (strand.hidden = position !== index));
  const [sentence, result] = strands()[index].children;
  (result.querySelector("a") ?? sentence.querySelector("a")).click();
}

export function followNext(step) {
  const count = numbers().length;
  if (count) follow((numbers().findIndex((number) => number.ariaCurrent) + step + count) % count);
}

// The row that is open in the pane is marked, and a warning then shows all its words.
function markRow(row) {
  for (const other of panel().querySelectorAll("li.opened")) other.classList.remove("opened");
  row.classList.add("opened");
  row.scrollIntoView({ block: "nearest" });
}

function goToPart(event, id) {
  event.preventDefault(); // so that the address stays that of the case
  const part = document.getElementById(id);
  part.focus({ preventScroll: true });
  (id === "evidence" ? document.querySelector(".eyebrow") : part).scrollIntoView();
}

function onClick(event) {
  const { target } = event;
  if (!panel()?.contains(target)) return;
  const part = target.closest(".case-parts a");
  const number = target.closest("[data-strand]");
  const row = target.closest("li");
  if (target.closest("#where-to-look > summary")) panel().classList.remove("only-model");
  if (part) goToPart(event, part.hash.slice(1));
  else if (number) follow(numbers().indexOf(number));
  else if (target.closest("#where-to-look > summary")) localStorage.setItem("leads-hidden", panel().open ? "1" : "");
  else if (row && target.closest("a[data-pane], .message")) markRow(row);
  if (target.closest(".message") && getSelection().isCollapsed) row.querySelector("a[data-pane]")?.click();
}

// The paper and a trace need the whole column, so the panel makes way while one is open.
function fitToPane() {
  const view = document.querySelector(".pane-view")?.dataset.view;
  if (!panel() || view === fittedView) return;
  fittedView = view;
  const needsRoom = ["paper", "trace"].includes(view);
  panel().classList.toggle("only-model", needsRoom && isBeingRead()); // a model's lead stays in view, to be answered
  panel().open = isBeingRead() || (!localStorage.getItem("leads-hidden") && !needsRoom);
}

export function start() {
  document.addEventListener("click", onClick);
  document.addEventListener("htmx:afterSwap", ({ target }) => target.id === "pane" && fitToPane());
}

export function begin() {
  fittedView = null;
  fitToPane();
}
