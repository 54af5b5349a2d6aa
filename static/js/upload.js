// Send an archive, or a folder packed as a tar, showing progress.

import { csrfToken } from "./requests.js";
import { packTar } from "./tar.js";

const form = document.getElementById("upload");
const [archive, folder, bar, status, errors] = ["id_archive", "id_folder", "upload-progress", "upload-status", "upload-errors"]
  .map((id) => document.getElementById(id));
const button = form.querySelector("button");

document.getElementById("folder-field").hidden = false;
archive.addEventListener("change", () => (folder.value = ""));
folder.addEventListener("change", () => (archive.value = ""));

function refuse(message) {
  const list = Object.assign(document.createElement("ul"), { className: "errorlist" });
  list.append(Object.assign(document.createElement("li"), { textContent: message }));
  errors.replaceChildren(list);
  status.textContent = "";
  bar.hidden = true;
  button.disabled = false;
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const files = [...folder.files].filter((file) => !file.webkitRelativePath.includes("/.git/"));
  if (files.length > Number(form.dataset.maxFiles)) return refuse("The folder has more files than the limit.");
  const file = files.length ? packTar(files, files[0].webkitRelativePath.split("/")[0]) : archive.files[0];
  if (!file) return refuse("Choose an archive or a folder.");
  if (file.size > Number(form.dataset.maxBytes)) return refuse("This is larger than the limit. Nothing was sent.");

  const data = new FormData(form);
  data.set("archive", file);
  data.set("csrfmiddlewaretoken", csrfToken());
  const request = new XMLHttpRequest();
  request.open("POST", location.href);
  request.setRequestHeader("HX-Request", "true");
  request.responseType = "document";
  request.upload.addEventListener("progress", ({ loaded, total }) => {
    bar.value = loaded / total;
    status.textContent = loaded < total ? `${Math.floor(bar.value * 100)}% sent` : "Sent";
  });
  request.addEventListener("error", () => refuse("The upload was interrupted. Try again."));
  request.addEventListener("load", () => {
    const next = request.getResponseHeader("HX-Redirect");
    if (next) return location.assign(next);
    if (request.status === 401) return refuse("You are signed out. Reload the page to sign in again.");
    refuse(request.response?.getElementById("upload-errors")?.textContent || `The site refused it (${request.status}).`);
  });
  errors.replaceChildren();
  bar.hidden = false;
  button.disabled = true;
  request.send(data);
});
