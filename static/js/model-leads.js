// A model's leads on the desk: opening their lines, and citing those that are confirmed.

import * as pane from "./pane.js";
import * as verdict from "./verdict.js";

const leads = () => [...document.querySelectorAll(".model-lead")];
const chips = () => [...document.querySelectorAll("[data-lead]")];
const current = () => document.querySelector(".model-lead.current");
const placesOf = (lead) => [...lead.querySelectorAll(".places a")];
const answerTo = (lead) => lead.querySelector(".lead-answer").dataset.answer;

let opening = Promise.resolve(); // so that after quick keys the pane settles on the last place

function mark(lead, place) {
  leads().forEach((other, index) => {
    other.classList.toggle("current", other === lead);
    chips()[index].ariaCurrent = other === lead ? "true" : null;
    for (const link of placesOf(other)) link.ariaCurrent = link === place ? "true" : null;
    for (const words of other.querySelectorAll("[data-place]")) words.hidden = placesOf(other)[words.dataset.place] !== place;
  });
  lead.focus();
}

// The focus stays out of the pane, where a trace has its own use for “x”.
function open(lead, place = placesOf(lead)[0]) {
  document.getElementById("where-to-look").open = true;
  mark(lead, place);
  const show = () => pane.open(place.href, { focus: false });
  opening = opening.then(show, show);
}

// Go through a lead's places until it is answered, and then on to the next lead that is not.
export function openNext() {
  const lead = current();
  if (!lead) return;
  const places = placesOf(lead);
  const nextPlace = places[places.findIndex((place) => place.ariaCurrent) + 1];
  if (nextPlace && (answerTo(lead) === "open" || nextPlace === places[0])) return open(lead, nextPlace);
  const after = leads().indexOf(lead) + 1;
  const others = [...leads().slice(after), ...leads().slice(0, after)];
  open(others.find((other) => answerTo(other) === "open") ?? others[0]);
}

export const isBeingRead = () => Boolean(current()?.querySelector(".places [aria-current]") && current().contains(document.activeElement));

// A key confirms or dismisses only a lead whose lines were opened, so a stray one decides nothing.
export function answer(value) {
  const lead = current();
  if (!lead?.checkVisibility() || (value !== "open" && !lead.querySelector(".places [aria-current]"))) return;
  lead.querySelector(`.lead-answer [value="${value}"]`)?.click();
}

function followAnswers() {
  const isConfirmed = (lead) => answerTo(lead) === "confirmed";
  const locatorsOf = (lead) => placesOf(lead).map((place) => place.dataset.at);
  const stillCited = leads().filter(isConfirmed).flatMap(locatorsOf);
  leads().forEach((lead, index) => {
    const { dataset } = chips()[index];
    if (dataset.answer === answerTo(lead)) return;
    if (isConfirmed(lead)) locatorsOf(lead).forEach(verdict.cite);
    else if (dataset.answer === "confirmed") locatorsOf(lead).filter((at) => !stillCited.includes(at)).forEach(verdict.uncite);
    dataset.answer = answerTo(lead);
    if (document.activeElement === document.body) lead.focus(); // the button that had it is gone
  });
}

export function start() {
  document.addEventListener("click", ({ target }) => {
    const place = target.closest(".model-lead .places a");
    if (place) mark(place.closest(".model-lead"), place);
    else if (target.matches("[data-lead]")) open(leads()[chips().indexOf(target)]);
    else if (target.closest(".model-lead:not(:has(.places [aria-current])) .point")) open(target.closest(".model-lead"));
  });
  document.addEventListener("htmx:afterSwap", followAnswers);
}
