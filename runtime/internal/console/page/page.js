// @ts-check
// Keeps a page live. The server renders it afresh each second, and only what differs is changed here,
// so that focus, typed text, scrolling and selected text survive.

const interval = 1000;
const patience = 5000;

/** @param {string} selector @param {Document} page */
const find = (selector, page = document) => /** @type {HTMLElement} */ (page.querySelector(selector));

/** @param {Node} node */
function isSelected(node) {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && selection.containsNode(node, true);
}

/** Removes a node unless the user is at it, and returns the next. @param {ChildNode} node */
function drop(node) {
  const next = node.nextSibling;
  if (!node.contains(document.activeElement) && !isSelected(node)) node.remove();
  return next;
}

/** @param {Node} node */
const idOf = (node) => (node instanceof Element ? node.id : "");

/**
 * Returns the child that a fresh node is a later version of: the one with its id, or else the next if that is of its kind.
 * @param {Element} parent @param {ChildNode | null} next @param {ChildNode} fresh
 */
function twinOf(parent, next, fresh) {
  const twin = idOf(fresh) ? document.getElementById(idOf(fresh)) : next;
  return twin?.parentNode === parent && twin.nodeName === fresh.nodeName && idOf(twin) === idOf(fresh) ? twin : null;
}

/** No node is moved, since that would take its focus. @param {Element} shown @param {Element} fresh */
function updateChildren(shown, fresh) {
  /** @type {ChildNode | null} */
  let next = shown.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = twinOf(shown, next, child);
    if (twin === null) {
      shown.insertBefore(child, next);
      continue;
    }
    while (next && next.compareDocumentPosition(twin) & Node.DOCUMENT_POSITION_FOLLOWING) next = drop(next);
    if (next === twin) next = twin.nextSibling;
    update(twin, child);
  }
  while (next) next = drop(next);
}

/** @param {Element} shown @param {Element} fresh */
function updateAttributes(shown, fresh) {
  for (const name of shown.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") shown.removeAttribute(name); // it is the user who opens details
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
}

/** @param {Node} shown @param {Node} fresh */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown instanceof Element && fresh instanceof Element) {
    updateAttributes(shown, fresh);
    updateChildren(shown, fresh);
  } else if (!isSelected(shown)) {
    shown.nodeValue = fresh.nodeValue;
  }
}

const title = document.title;

/** The title has the badge too, for a tab that is not in front. @param {string} className @param {string} text */
function showBadge(className, text) {
  const badge = find("#badge");
  badge.className = className;
  if (badge.textContent !== text) badge.textContent = text; // a screen reader says each change
  document.title = badge.classList.contains("good") ? title : `${text} · ${title}`;
}

/** Returns the page at an address, or null if what answers is not the console. @param {string | URL} address */
async function load(address) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(patience) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.getElementById("badge") ? page : null;
  } catch {
    return null;
  }
}

// A page that stands still, such as a paused one, takes only its badge from the overview.
async function refresh() {
  const here = location.origin + location.pathname + location.search; // fetch refuses an address with a password
  const isLive = find("main").hasAttribute("data-live");
  const fresh = await load(isLive ? here : new URL("./", here));
  find("#stale").hidden = fresh !== null;
  if (fresh === null) {
    showBadge("badge bad", "No answer");
  } else {
    showBadge(find("#badge", fresh).className, find("#badge", fresh).textContent ?? "");
    update(find("#reported"), find("#reported", fresh));
    if (isLive) update(find("main"), find("main", fresh));
  }
  setTimeout(refresh, interval);
}

showBadge(find("#badge").className, find("#badge").textContent ?? "");
setTimeout(refresh, interval);
