// @ts-check
// Requests to the workbench, and the types of its replies, which are those of the Go files one folder up.

/**
 * @typedef {{path: string, text: string, version: string, choices: string[], sample: ?string[], run: ?Run}} Opening
 * @typedef {{from: number, to: number, class: string}} Mark
 * @typedef {Mark & {isHere: boolean, place: string, code: string, message: string, help: string}} Mistake
 * @typedef {{mistakes: ?Mistake[], colours: ?Mark[]}} Checked
 * @typedef {{label: string, detail?: string, documentation?: string}} Word
 * @typedef {{name: string, hasKey: boolean, results: number}} Rule
 * @typedef {{id: string, rules: Rule[], results: number, rejected: number, notes: ?string[], reports: string,
 *   case: string, milliseconds: number}} Run
 * @typedef {{name: string, text: string}} Field
 * @typedef {{file?: string, line: number, fields: ?Field[], text?: string, cause?: string}} Row
 * @typedef {{time: string, rule: string, type: string, key: string, asked: string, fields: ?Field[]}} Result
 * @typedef {{kind: string, old: ?Result, new: ?Result}} Change
 * @typedef {{rule: string, same: number, changed: number, moved: number, gone: number, new: number}} Counts
 * @typedef {List<Change> & {edit: string, rules: ?Counts[]}} Changes
 * @typedef {{path: string, version: string}} Write
 * @typedef {{isDone: boolean, files: ?Write[], version: string, note?: string, command?: string, output?: string}} Saved
 */

/**
 * @template Item
 * @typedef {{from: number, size: number, total: number, items: Item[]}} List
 */

/** The path of the document that this page edits. It is empty for the first. */
export const program = new URLSearchParams(location.search).get('program') ?? '';

/** Says that the run which a request named is no longer the latest. */
export class Replaced extends Error {}

/**
 * Returns the address of a route for this document, without the parameters that are empty.
 * @param {string} path
 * @param {Record<string, string | undefined>} query
 */
export function addressOf(path, query) {
  const given = Object.entries({ program, ...query }).filter(([, value]) => value);
  return given.length ? `${path}?${new URLSearchParams(/** @type {string[][]} */ (given))}` : path;
}

/**
 * @param {string} route
 * @param {Record<string, string | undefined>} query
 * @param {AbortSignal} [signal]
 */
export function get(route, query, signal) {
  return send(addressOf(`/api/${route}`, query), { signal });
}

/**
 * @param {string} route
 * @param {object} body
 * @param {AbortSignal} [signal]
 */
export function post(route, body, signal) {
  return send(addressOf(`/api/${route}`, {}), { method: 'POST', body: JSON.stringify(body), signal });
}

/**
 * @param {string} address
 * @param {RequestInit} options
 * @returns {Promise<any>}
 */
async function send(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error('The workbench does not answer. If `cep play` has ended, copy your text from here.');
  });
  const text = await response.text();
  options.signal?.throwIfAborted();
  if (!response.ok) throw new (response.status === 410 ? Replaced : Error)(text.trim());
  return JSON.parse(text);
}

/** A Latest does one task at a time: each aborts the one before, and nothing more is heard of that. */
export class Latest {
  #controller = new AbortController();

  /**
   * @param {(signal: AbortSignal) => Promise<void>} task
   * @param {(error: Error) => void} fail
   */
  start(task, fail) {
    this.abort();
    const { signal } = (this.#controller = new AbortController());
    task(signal).catch((error) => signal.aborted || fail(error));
  }

  abort() {
    this.#controller.abort();
  }
}

/**
 * Waits, and throws if the signal has come meanwhile.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}
