// A button with data-copy puts the value of the field with that id on the clipboard, where the browser allows it.

for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  const label = button.textContent;
  button.hidden = false;
  button.setAttribute("aria-live", "polite");
  button.addEventListener("click", async () => {
    const copying = navigator.clipboard.writeText(document.getElementById(button.dataset.copy).value);
    button.textContent = await copying.then(() => "Copied", () => "Not copied");
    setTimeout(() => (button.textContent = label), 1500);
  });
}
