// Keeps the page live. The server renders it afresh each second, and only what differs is changed here,
// so that scrolling, focus and selected text survive.
"use strict";

const interval = 1000;
const patience = 3000;

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  const sameShape = shown.cloneNode().isEqualNode(fresh.cloneNode()) && shown.childNodes.length === fresh.childNodes.length;
  if (sameShape) {
    [...fresh.childNodes].forEach((child, i) => update(shown.childNodes[i], child));
  } else {
    shown.replaceWith(fresh);
  }
}

async function refresh() {
  let answered = false;
  try {
    const response = await fetch(location.pathname, { signal: AbortSignal.timeout(patience) });
    if (response.ok) {
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
      update(document.querySelector("main"), fresh.querySelector("main"));
      answered = true;
    }
  } catch {
    // The banner says so, and the next turn tries again.
  }
  document.getElementById("stale").hidden = answered;
  setTimeout(refresh, interval);
}

setTimeout(refresh, interval);
