// @ts-check
// Searches the keys. The page is whole without this.
"use strict";

const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
const found = /** @type {HTMLElement} */ (document.getElementById("found"));
const ask = /** @type {HTMLAnchorElement | null} */ (document.getElementById("ask"));
const sections = document.querySelectorAll("section");

/** The index and the chapters are in the same order. */
const chapters = [.../** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("#keys li a"))].map((link, i) => ({
  link,
  key: link.textContent ?? "",
  entry: /** @type {HTMLElement} */ (link.parentElement),
  section: sections[i],
}));
const total = found.textContent;

/** Shows only the keys that have the search's text in them, in either case. */
function narrow() {
  const text = search.value.trim().toLowerCase();
  let matches = 0;
  for (const { key, entry, section } of chapters) {
    const isMatch = key.toLowerCase().includes(text);
    entry.hidden = !isMatch;
    section.hidden = !isMatch && section.id !== "any-key"; // its rows may be this key's
    matches += Number(isMatch);
  }
  found.textContent = text ? `${matches} of ${total}` : total;
  if (ask) {
    const address = new URL(ask.href);
    address.searchParams.set("key", search.value.trim());
    ask.href = address.href;
    ask.hidden = !text;
  }
}

/** Goes to the key that was typed, or else to the first that is shown. */
function goToMatch() {
  const match = chapters.find(({ key }) => key === search.value.trim()) ?? chapters.find(({ entry }) => !entry.hidden);
  match?.link.click();
}

/** Opens the chapter that the address names, even if a search hides it. */
function openTarget() {
  const section = chapters.find(({ section }) => section.matches(":target"))?.section;
  if (!section) return;
  if (section.hidden) {
    search.value = "";
    narrow();
  }
  const fewRows = 12;
  const rows = section.querySelectorAll("details");
  if (rows.length <= fewRows) rows.forEach((row) => (row.open = true));
  section.scrollIntoView();
}

search.hidden = false;
search.addEventListener("input", narrow);
search.addEventListener("keydown", (event) => {
  if (event.key === "Enter") goToMatch();
});
addEventListener("hashchange", openTarget);
addEventListener("load", openTarget);
