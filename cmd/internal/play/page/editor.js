// @ts-check
// The editor knows nothing of the language. Colours, mistakes, completions and layout all come from the workbench.

import { post } from './api.js';
import { byId, fill, make, prose } from './dom.js';

/** @import { Checked, Mark, Mistake, Word } from './api.js' */
/** @typedef {{line: number, ch: number}} Position */

const { CodeMirror } = /** @type {any} */ (window);

const editor = CodeMirror(byId('editor'), {
  lineNumbers: true,
  lineWrapping: true,
  matchBrackets: true,
  screenReaderLabel: 'The program',
  hintOptions: { hint: Object.assign(complete, { async: true }), completeSingle: false },
  extraKeys: {
    'Tab': false, // it moves the focus, as everywhere else
    'Shift-Tab': false,
    'Ctrl-Space': () => editor.showHint({ isAsked: true }),
    'Ctrl-/': toggleComment,
    'Cmd-/': toggleComment,
  },
});

/** @type {Mark[]} The colours of the text as it is, of which only those in sight are painted. */
let colours = [];
/** @type {{clear(): void}[]} */
let painted = [];
/** @type {{clear(): void}[]} */
let underlines = [];

editor.on('viewportChange', () => colours.length && paint());
editor.on('change', () => (colours = [])); // what is painted moves with the text, until the next check
editor.on('inputRead', (/** @type {unknown} */ _, /** @type {{origin: string, text: string[]}} */ change) => {
  const isTyped = change.origin !== 'paste' && /[\w.@]$/.test(change.text.join('\n'));
  if (isTyped && !editor.state.completionActive) editor.showHint();
});

/** @returns {string} */
export function text() {
  return editor.getValue();
}

/** @param {string} first the text, which cannot be undone */
export function load(first) {
  editor.setValue(first);
  editor.clearHistory();
}

/** @param {string} next a text in place of the whole, as one step that can be undone */
export function replace(next) {
  if (next === text()) return;
  const [cursor, { left, top }] = [editor.getCursor(), editor.getScrollInfo()];
  editor.replaceRange(next, { line: 0, ch: 0 }, { line: editor.lineCount(), ch: 0 });
  editor.setCursor(cursor);
  editor.scrollTo(left, top);
}

/** @param {() => void} listener */
export function onEdit(listener) {
  editor.on('changes', listener);
}

export async function format() {
  const before = text();
  const formatted = await post('format', { text: before });
  if (text() === before) replace(formatted);
}

function toggleComment() {
  editor.toggleComment({ lineComment: '//', indent: true });
}

/** @param {Checked} checked what has been found in the text as it is */
export function show(checked) {
  const mistakes = checked.mistakes ?? [];
  colours = checked.colours ?? [];
  editor.operation(() => {
    paint();
    underlines.forEach((mark) => mark.clear());
    underlines = mistakes.filter((mistake) => mistake.isHere).map(underline);
  });
  fill(byId('mistakes'), ...mistakes.map(listItem));
}

function paint() {
  const { from, to } = editor.getViewport();
  const [start, end] = [from, to].map((line) => editor.indexFromPos({ line, ch: 0 }));
  editor.operation(() => {
    painted.forEach((mark) => mark.clear());
    painted = colours.filter((colour) => colour.to > start && colour.from <= end).map((colour) => mark(colour));
  });
}

/**
 * @param {Mark} range
 * @param {Record<string, string>} [attributes]
 */
function mark(range, attributes) {
  return editor.markText(editor.posFromIndex(range.from), editor.posFromIndex(range.to), { className: `code-${range.class}`, attributes });
}

/** @param {Mistake} mistake */
function underline(mistake) {
  // What is missing has no width, so the character before it stands in.
  const isBlank = !text().slice(mistake.from, mistake.to).trim();
  const from = isBlank ? text().slice(0, mistake.from).trimEnd().length - 1 : mistake.from;
  return mark({ ...mistake, from }, { title: [mistake.message, mistake.help].join('\n').trim() });
}

/** @param {Mistake} mistake */
function listItem(mistake) {
  const button = make(mistake.class === 'error' ? 'button.bad' : 'button.warn',
    make('span.code', mistake.code), make('b', mistake.place), ' ', ...prose(mistake.message),
    mistake.help && make('span.help', ...prose(mistake.help)));
  button.onclick = () => {
    if (mistake.isHere) editor.setSelection(editor.posFromIndex(mistake.from), editor.posFromIndex(mistake.to));
    editor.focus();
  };
  return make('li', button);
}

/**
 * Offers the words that start with what has been typed. Unless they were asked for,
 * it keeps quiet once a word is whole, so that Enter starts a new line.
 * @param {unknown} _
 * @param {(hints?: {list: object[], from: Position, to: Position}) => void} offer
 * @param {{isAsked?: boolean}} options
 */
async function complete(_, offer, { isAsked }) {
  const [before, to] = [text(), editor.getCursor()];
  const cursor = editor.indexFromPos(to);
  /** @type {{from: number, words: ?Word[]}} */
  const { from, words } = await post('complete', { text: before, cursor }).catch(() => ({ from: cursor })); // the check will say why
  const typed = before.slice(from, cursor);
  const fitting = (words ?? []).filter(({ label }) => label.toLowerCase().startsWith(typed.toLowerCase()));
  const isWanted = isAsked || (/[\w.@]$/.test(before.slice(cursor - 1, cursor)) && !fitting.some(({ label }) => label === typed));
  if (text() !== before || !isWanted || !fitting.length) return offer();
  offer({ list: fitting.map(hint), from: editor.posFromIndex(from), to });
}

/** @param {Word} word */
function hint({ label, detail, documentation }) {
  const about = detail?.startsWith(`${label}: `) ? detail.slice(label.length + 2) : detail;
  const render = (/** @type {Element} */ item) =>
    fill(item, make('code', label), make('span.soft', about), documentation && make('p', ...prose(documentation)));
  return { text: label, render };
}
