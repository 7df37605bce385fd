// @ts-check
// The document's file: loading it, keeping a draft over a reload, and saving it alone or with a test.

import { get, Latest, pause, post } from './api.js';
import { byId, fill, make, prose } from './dom.js';
import * as editor from './editor.js';

/** @import { Opening, Saved, Write } from './api.js' */

/** What the editor's text started from, or was last saved as. The version is empty if that is in no file. */
const base = { path: '', text: '', version: '' };

const planning = new Latest();
let isDraftKept = false;
let isLeavingForAnother = false;

const isEdited = () => editor.text() !== base.text;
const draftKey = () => `draft:${base.path}`;

/** @param {Opening} opening */
export function open({ path, text, version }) {
  editor.load(text);
  Object.assign(base, { path, text: editor.text(), version });
  byId('save').textContent = `Save ${path}`;
  const draft = JSON.parse(sessionStorage.getItem(draftKey()) ?? 'null');
  if (draft) {
    base.version = draft.version; // the file may have changed since
    editor.replace(draft.text);
  }
  editor.onEdit(keepDraft);
  keepDraft();
}

function keepDraft() {
  byId('saved').textContent = isEdited() ? 'Edited' : base.version ? 'Saved' : 'Not saved yet';
  try {
    sessionStorage.removeItem(draftKey());
    if (isEdited()) sessionStorage.setItem(draftKey(), JSON.stringify({ text: editor.text(), version: base.version }));
    isDraftKept = true;
  } catch {
    isDraftKept = false; // the browser has no room, so only the warning is left
  }
}

addEventListener('beforeunload', (event) => {
  const hasDrafts = isEdited() || Object.keys(sessionStorage).some((key) => key.startsWith('draft:'));
  if (hasDrafts && !(isLeavingForAnother && isDraftKept)) event.preventDefault();
});

/** @param {string} path of another document, from which this one's draft can be come back to */
export function leaveFor(path) {
  isLeavingForAnother = true;
  location.assign(`/?${new URLSearchParams({ program: path })}`);
}

/**
 * Takes up what another editor has saved. Edits here are given up for it only if that is asked for.
 * @param {{overEdits?: boolean}} [options]
 */
export async function reload({ overEdits } = {}) {
  /** @type {Opening} */
  const { text, version } = await get('open', {});
  if (!overEdits && (isEdited() || version === base.version || !version)) return;
  editor.replace(text);
  Object.assign(base, { text: editor.text(), version });
  keepDraft();
}

/** Saves the program to the path on the button. Anything more than that is put to the user first. */
export async function save() {
  const saved = await send('save', [base]);
  if (saved.isDone) return;
  openDialog('Save the program', 'save');
  showPlan('save', saved);
}

/** @param {string} name a proposal for the test's */
export function saveTest(name) {
  const plan = () => planning.start(async (signal) => {
    showInDialog(make('p.soft', 'Preparing…'));
    await pause(200, signal);
    showPlan('test', await send('test', [], signal));
  }, showFailure);
  Object.assign(byId('case'), { value: name, oninput: plan });
  openDialog('Save this run as a golden test', 'test');
  plan();
}

/**
 * @param {string} route
 * @param {Write[]} agreed the files that may be written, as the user knows them
 * @param {AbortSignal} [signal]
 */
async function send(route, agreed, signal) {
  const text = editor.text();
  const seen = Object.fromEntries(agreed.map(({ path, version }) => [path, version]));
  /** @type {Saved} */
  const saved = await post(route, { text, seen, case: byId('case').value, keep: byId('keep').checked }, signal);
  if (saved.isDone) {
    Object.assign(base, { text, version: saved.version });
    keepDraft();
  }
  return saved;
}

/**
 * @param {string} title
 * @param {string} route
 */
function openDialog(title, route) {
  byId('dialog-title').textContent = title;
  byId('naming').hidden = route !== 'test';
  showInDialog();
  byId('dialog').showModal();
}

/** @param {import('./dom.js').Child[]} children */
function showInDialog(...children) {
  fill(byId('plan'), ...children);
  byId('confirm').disabled = true;
  byId('load').hidden = true;
}

/** @param {Error} error */
function showFailure(error) {
  showInDialog(make('p.notice.bad', ...prose(error.message)));
}

/**
 * @param {string} route
 * @param {Saved} saved
 */
function showPlan(route, saved) {
  const files = saved.files ?? [];
  if (saved.isDone) return route === 'test' ? showTest(saved) : byId('dialog').close();
  const items = files.map((file) => make(isLoss(file) ? 'li.bad' : 'li', make('code', file.path), ` ${fate(file)}`));
  showInDialog(make('p', 'It will write:'), make('ul', ...items), saved.note && make('p.soft', saved.note));
  byId('load').hidden = !files.some((file) => file.path === base.path && base.version && isLoss(file));
  Object.assign(byId('confirm'), { disabled: false, textContent: files.some(isLoss) ? 'Replace' : 'Save' });
  byId('confirm').onclick = () => planning.start(async () => {
    showInDialog(make('p.soft', 'Saving…'));
    showPlan(route, await send(route, files));
  }, showFailure);
}

/** @param {Saved} saved */
function showTest({ files, command, output }) {
  const written = files ? `Saved ${files.map((file) => file.path).join(', ')}.` : 'This test is saved already.';
  showInDialog(make('p', written), make('pre', `$ ${command}\n${output}`));
}

/** @param {Write} file */
function isLoss({ path, version }) {
  return version !== '' && (path !== base.path || version !== base.version);
}

/** @param {Write} file */
function fate(file) {
  if (!file.version) return 'is new';
  if (!isLoss(file)) return 'gets your edits';
  if (file.path === base.path && base.version) return 'has changed on disk since it was loaded, and those changes will be lost';
  return 'exists already, and will be replaced';
}

byId('dialog-form').onsubmit = (/** @type {Event} */ event) => event.preventDefault();
byId('dialog').onclose = () => planning.abort();
byId('close').onclick = () => byId('dialog').close();
byId('load').onclick = () => reload({ overEdits: true }).then(() => byId('dialog').close(), showFailure);
