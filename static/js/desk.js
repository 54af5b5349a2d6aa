// The desk's keys and buttons.

import * as claims from "./claims.js";
import * as modelLeads from "./model-leads.js";
import * as pane from "./pane.js";
import * as verdict from "./verdict.js";
import * as whereToLook from "./where-to-look.js";

const help = document.getElementById("keys");
const keysOn = document.getElementById("keys-on");
const citationBox = document.querySelector("[data-takes-citation]");
const gradeForm = document.getElementById("grade");

function cite() {
  const at = pane.chosenLocator();
  if (at && citationBox) {
    citationBox.value = at;
    citationBox.closest("details").open = true;
  } else if (at && gradeForm) document.dispatchEvent(new CustomEvent("cite", { detail: at }));
  else if (at) verdict.cite(at);
}

const actions = { help: () => help.showModal(), widen: pane.toggleWidth, cite, claim: claims.make };
const keys = {
  "?": actions.help,
  w: actions.widen,
  c: cite,
  m: claims.make,
  s: pane.focusSource,
  "/": pane.findFile,
  ".": () => whereToLook.followNext(1),
  ",": () => whereToLook.followNext(-1),
  z: modelLeads.openNext,
  "=": () => modelLeads.answer("confirmed"),
  x: () => modelLeads.answer("dismissed"),
  Z: () => modelLeads.answer("open"),
  e: verdict.write,
  v: () => verdict.choose("verified"),
  f: () => verdict.choose("falsified"),
  t: () => verdict.choose("toy"),
  i: () => verdict.choose("inconclusive"),
};

function press(element) {
  const fold = element.matches("summary") ? element.parentElement : null;
  const folded = fold?.parentElement.closest("details:not([open])"); // the menu or panel that holds it
  if (folded) folded.open = true;
  if (!(folded && fold.open)) element.click();
  if (!fold || fold.id === "where-to-look") return;
  (fold.open ? fold.querySelector("a[data-pane], input:not([type=hidden]), textarea, button") : element)?.focus();
}

// Ctrl+Enter sends the form that one is filling in. Only outside any other does it save the verdict.
function submitFormAt(element) {
  const { form } = element;
  if (!form || form === document.getElementById("verdict")) verdict.save();
  else if (!gradeForm && !element.matches("button")) form.requestSubmit();
}

document.addEventListener("click", ({ target }) => actions[target.closest("[data-action]")?.dataset.action]?.());

document.addEventListener("keydown", (event) => {
  if (help.open || event.isComposing) return;
  const typing = event.target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    submitFormAt(event.target);
  } else if (event.key === "Escape") {
    for (const menu of document.querySelectorAll(".tags, .actions")) menu.open = false;
    document.getElementById("main").focus({ preventScroll: true });
  } else if (!typing && keysOn.checked && !event.ctrlKey && !event.metaKey && !event.altKey) {
    const element = document.querySelector(`[data-key="${CSS.escape(event.key)}"]:not(.strand[hidden] *)`);
    if (!keys[event.key] && !element) return;
    event.preventDefault();
    if (element) press(element);
    else keys[event.key]();
  }
});

keysOn.checked = !localStorage.getItem("keys-off");
keysOn.addEventListener("change", () => localStorage.setItem("keys-off", keysOn.checked ? "" : "1"));

function revealCurrentItem() {
  const inventory = document.querySelector(".inventory");
  const current = inventory.querySelector("[aria-current]");
  if (current) inventory.scrollTo(current.offsetLeft - 40, current.offsetTop + current.offsetHeight * 3 - inventory.clientHeight);
}

function begin() {
  verdict.begin();
  whereToLook.begin();
  pane.begin(); // the last to change the page, since measuring it lays it out
  claims.begin();
  revealCurrentItem();
  document.getElementById("main").focus({ preventScroll: true });
}

pane.start({ canCite: Boolean(citationBox || gradeForm || document.getElementById("verdict")) });
verdict.start();
claims.start();
whereToLook.start();
modelLeads.start();
begin();
matchMedia("(max-width: 58rem)").addEventListener("change", revealCurrentItem); // the column becomes a strip
document.addEventListener("turned", () => {
  begin();
  scrollTo(0, 0);
});
