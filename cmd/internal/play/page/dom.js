// @ts-check
// Elements are only ever made here, from nodes and strings, so a user's text cannot become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} name a tag, and any classes after dots
 * @param {Child[]} children
 */
export function make(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  fill(element, ...children);
  return element;
}

/**
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * @param {string} id
 * @returns {any} whichever kind of element index.html has there
 */
export function byId(id) {
  return document.getElementById(id);
}

/**
 * Returns a message, with what stands between its backticks as code.
 * @param {string} text
 */
export function prose(text) {
  return text.split('`').map((part, i) => (i % 2 ? make('code', part) : part));
}

/**
 * Shows a message in an element, which is hidden if there is none.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function say(element, text) {
  fill(element, ...prose(text));
  element.hidden = !text;
}

/** @param {number} n */
export function number(n) {
  return n.toLocaleString('en');
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? '' : 's'}`;
}
