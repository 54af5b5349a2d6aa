// Runs inside a submitted figure's sandbox, and tells the desk how much room the figure takes.

addEventListener("load", () => {
  const root = document.documentElement;
  if (root.scrollWidth > innerWidth + 1) root.style.zoom = innerWidth / root.scrollWidth; // a poster
  const report = () => parent.postMessage({ figureHeight: root.getBoundingClientRect().height }, "*");
  new ResizeObserver(report).observe(root);
});
