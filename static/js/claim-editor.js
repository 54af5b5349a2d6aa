// Add and reorder the boxes of the claims editor.

const list = document.getElementById("claims");

document.getElementById("add-claim").addEventListener("click", () => {
  const item = list.lastElementChild.cloneNode(true);
  for (const field of item.querySelectorAll("input, textarea")) field.value = "";
  list.append(item);
  item.querySelector("textarea").focus();
});

list.addEventListener("click", ({ target }) => {
  const item = target.closest("li");
  if (target.dataset.move === "up") item.previousElementSibling?.before(item);
  if (target.dataset.move === "down") item.nextElementSibling?.after(item);
  if (target.dataset.move) target.focus();
});
