// Fit each figure's frame to its contents. The message comes from untrusted code: only a bounded number is used.

addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe.figure-frame")].find((found) => found.contentWindow === source);
  const height = Number(data?.figureHeight);
  // A figure as tall as its frame would make the two chase each other, so the frame changes a few times only.
  if (frame && height > 0 && (frame.resizes = (frame.resizes ?? 0) + 1) <= 4) {
    frame.style.height = `${Math.min(Math.ceil(height) + 2, 900)}px`;
  }
});
