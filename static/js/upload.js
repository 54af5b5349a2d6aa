// Send archives one at a time, or a folder packed as a tar, showing progress.

import { csrfToken, showSignedOut } from "./requests.js";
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

// Resolves to the page that follows, or rejects with what to tell the person.
function send(file, several, onProgress) {
  const data = new FormData(form);
  data.set("archive", file);
  data.set("csrfmiddlewaretoken", csrfToken());
  if (several) data.set("several", "true");
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", location.href);
    request.setRequestHeader("HX-Request", "true");
    request.responseType = "document";
    request.upload.addEventListener("progress", ({ loaded, total }) => onProgress(loaded / total));
    request.addEventListener("error", () => reject("The upload was interrupted. Try again."));
    request.addEventListener("load", () => {
      showSignedOut(request.status === 401);
      const next = request.getResponseHeader("HX-Redirect");
      if (next) return resolve(next);
      if (request.status === 401) return reject("You are signed out. Sign in, then send it again.");
      const outage = request.getResponseHeader("X-Outage");
      if (outage) return reject(`${outage} Try again later, and tell whoever runs the site.`);
      reject(request.response?.getElementById("upload-errors")?.textContent || `The site refused it (${request.status}).`);
    });
    request.send(data);
  });
}

const sent = new WeakMap(); // so that trying again after an interruption sends only the rest

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const inFolder = [...folder.files].filter((file) => !file.webkitRelativePath.includes("/.git/"));
  if (inFolder.length > Number(form.dataset.maxFiles)) return refuse("The folder has more files than the limit.");
  const files = inFolder.length ? [packTar(inFolder, inFolder[0].webkitRelativePath.split("/")[0])] : [...archive.files];
  if (!files.length) return refuse("Choose an archive or a folder.");
  const large = files.find((file) => file.size > Number(form.dataset.maxBytes));
  if (large) return refuse(`${large.name} is larger than the limit. Nothing was sent.`);

  errors.replaceChildren();
  bar.hidden = false;
  button.disabled = true;
  const several = files.length > 1;
  for (const [index, file] of files.entries()) {
    const show = (share) => {
      bar.value = (index + share) / files.length;
      status.textContent = several ? `Sending ${index + 1} of ${files.length}` : share < 1 ? `${Math.floor(share * 100)}% sent` : "Sent";
    };
    try {
      if (!(several && sent.has(file))) sent.set(file, await send(file, several, show));
    } catch (reason) {
      return refuse(several ? `${file.name}: ${reason} Sent so far: ${index} of ${files.length}.` : reason);
    }
  }
  const next = new URL(sent.get(files.at(-1)), location.href);
  if (inFolder.length) next.searchParams.set("then", "open");
  location.assign(next);
});
