// @ts-check
// The side of the page that shows a run. Which view of it is on show is kept in the address, and nowhere else.

import { addressOf, get, Latest, Replaced } from './api.js';
import { byId, count, fill, make, number, prose } from './dom.js';
import { changesList, resultsList, rowsTable } from './lists.js';

/** @import { Changes, List, Result, Run } from './api.js' */
/** @typedef {Partial<Record<'tab' | 'rule' | 'key' | 'at' | 'find' | 'file' | 'rejected' | 'from', string>>} View */
/** @typedef {{content: Node, list?: List<unknown>}} Drawn */

/** @type {?Run} */
let run = null;
/** @type {string[]} */
let sample = [];
/** Asks for the editor's text to be run again. */
let runAgain = () => {};
/** @type {View} What the timeline's tab leads back to. */
let lastTimeline = { tab: 'timeline' };

const drawing = new Latest();
const comparing = new Latest();
const filter = byId('filter');

/** @type {Record<string, (view: View, signal: AbortSignal) => Promise<Drawn>>} */
const tabs = { results: drawResults, changes: drawChanges, timeline: drawTimeline, rows: drawRows };

/**
 * @param {string[]} files those of the sample
 * @param {?Run} latest
 * @param {() => void} onReplaced
 */
export function open(files, latest, onReplaced) {
  [sample, runAgain] = [files, onReplaced];
  fill(filter.elements.file, ...files.map((path, i) => new Option(path, i ? String(i) : '')));
  if (latest) show(latest);
  else draw();
}

/** Returns the run that is on show. */
export function shown() {
  return run;
}

/** @param {Run} next */
export function show(next) {
  const isNew = next.id !== run?.id;
  run = next;
  countChanges(next);
  if (!isNew) return;
  byId('changes-count').textContent = '';
  byId('results-count').textContent = number(next.results);
  byId('rows-count').textContent = next.rejected ? `${number(next.rejected)} rejected` : '';
  fill(byId('notes'), ...(next.notes ?? []).map((note) => make('p', ...prose(note))),
    next.reports && make('details', make('summary', 'The first of each cause'), make('pre', next.reports)));
  draw();
}

/** Gives up comparing, so that the next run has the processor. */
export function makeWay() {
  comparing.abort();
}

/** @param {Run} counted */
function countChanges(counted) {
  comparing.start(async (signal) => {
    /** @type {?Changes} */
    const changes = await get('changes', { run: counted.id }, signal);
    byId('changes-count').textContent = changes ? number(changes.total) : '';
  }, () => {}); // the tab itself will say why
}

/** @returns {View & {tab: string}} */
function currentView() {
  const view = Object.fromEntries(new URLSearchParams(location.search));
  return { ...view, tab: Object.hasOwn(tabs, view.tab) ? view.tab : 'results' };
}

/**
 * @param {string} address
 * @param {'pushState' | 'replaceState'} step
 */
function go(address, step = 'pushState') {
  history[step](null, '', address);
  byId('view').scrollTo(0, 0);
  draw();
}

function draw() {
  const view = currentView();
  drawControls(view);
  byId('view').ariaBusy = 'true';
  if (view.tab !== byId('view').dataset.drawn) { // a list stays until its next page has come, but not under another's tab
    byId('view').dataset.drawn = view.tab;
    fill(byId('view'));
    drawPager(view);
  }
  drawing.start(async (signal) => {
    const needsRun = view.tab !== 'rows' || view.rejected;
    const { content, list } = needsRun && !run ? empty('Nothing has run yet.') : await tabs[view.tab](view, signal);
    if (list?.from && !list.items.length) return go(addressOf('/', { ...view, from: '' }), 'replaceState');
    fill(byId('view'), content);
    drawPager(view, list);
    if (content instanceof HTMLIFrameElement) await new Promise((resolve) => (content.onload = resolve));
    if (!signal.aborted) byId('view').ariaBusy = 'false';
  }, (error) => {
    fill(byId('view'), make('p.empty', ...prose(error.message)));
    drawPager(view);
    byId('view').ariaBusy = 'false';
    if (error instanceof Replaced && document.hasFocus()) runAgain(); // or else two windows would take turns for ever
  });
}

/** @param {View & {tab: string}} view */
function drawControls(view) {
  const isTimeline = view.tab === 'timeline';
  if (isTimeline) lastTimeline = view;
  for (const link of byId('run').querySelectorAll('[data-tab]')) {
    const { tab } = link.dataset;
    link.href = addressOf('/', tab === 'timeline' ? lastTimeline : { tab });
    link.ariaCurrent = tab === view.tab ? 'page' : null;
  }
  for (const control of filter.querySelectorAll('[data-tabs]')) control.hidden = !control.dataset.tabs.split(' ').includes(view.tab);
  const { rule, file, rejected, key, at, find } = filter.elements;
  fill(rule, !isTimeline && new Option('All rules', ''), ...(run?.rules ?? []).map(({ name, results }) => new Option(`${name} (${number(results)})`, name)));
  if (view.rule && !ruleNamed(view.rule)) rule.add(new Option(view.rule));
  rule.value = view.rule ?? (isTimeline ? run?.rules[0]?.name : '');
  [file.value, key.value, at.value, find.value] = [view.file, view.key, view.at, view.find].map((value) => value ?? '');
  rejected.checked = Boolean(view.rejected);
  file.hidden ||= sample.length < 2 || rejected.checked;
  key.hidden ||= !ruleNamed(rule.value)?.hasKey;
}

/** @param {string | undefined} name */
function ruleNamed(name) {
  return run?.rules.find((rule) => rule.name === name);
}

/**
 * @param {View} view
 * @param {List<unknown>} [list]
 */
function drawPager(view, list) {
  byId('pager').hidden = !list?.total;
  if (!list) return;
  const { from, size, total, items } = list;
  const last = Math.floor((total - 1) / size) * size;
  const noun = { rows: 'row', changes: 'change' }[view.tab ?? ''] ?? 'result';
  byId('range').textContent = (total > items.length ? `${number(from + 1)}–${number(from + items.length)} of ` : '') + count(total, noun);
  for (const [id, to] of Object.entries({ first: 0, previous: Math.max(from - size, 0), next: Math.min(from + size, last), last })) {
    const onclick = () => go(addressOf('/', { ...view, from: to ? String(to) : '' }));
    Object.assign(byId(id), { onclick, disabled: to === from, hidden: total <= items.length });
  }
}

/**
 * @param {string} message
 * @returns {Drawn}
 */
function empty(message) {
  return { content: make('p.empty', message) };
}

/** @type {typeof tabs[string]} */
async function drawRows(view, signal) {
  const list = await get(view.rejected ? 'rejected' : 'rows', { ...view, run: run?.id }, signal);
  if (list.total) return { content: rowsTable(list.items), list };
  return empty(view.find ? 'No row has that text.' : view.rejected ? 'No row was rejected.' : 'The file has no rows.');
}

/** @type {typeof tabs[string]} */
async function drawResults(view, signal) {
  const list = await get('results', { ...view, run: run?.id }, signal);
  if (list.total) return { content: resultsList(list.items, timelineOf), list };
  return empty(view.find ? 'No result has that text.' : 'There are no results. The timeline tells why a rule did not fire.');
}

/** @type {typeof tabs[string]} */
async function drawChanges(view, signal) {
  const list = await get('changes', { ...view, run: run?.id }, signal);
  return list ? { content: changesList(list, timelineOf), list } : empty('Edit the program, and this shows which results that changes.');
}

/** @type {typeof tabs[string]} */
async function drawTimeline(view) {
  const rule = ruleNamed(view.rule ?? run?.rules[0]?.name);
  if (!rule) return empty(view.rule ? `The program has no rule ${view.rule}.` : 'The program has no rule.');
  const src = addressOf('/timeline', { run: run?.id, rule: rule.name, key: rule.hasKey ? view.key : '', at: view.at });
  return { content: Object.assign(make('iframe'), { sandbox: 'allow-scripts', title: `The timeline of ${rule.name}`, src }) };
}

/** @param {Result} result */
function timelineOf({ rule, asked, time }) {
  // A timeline tells only so much, so among many results it is narrowed to the one that was clicked.
  const many = 1000;
  const results = ruleNamed(rule)?.results;
  return results === undefined ? null : addressOf('/', { tab: 'timeline', rule, key: asked, at: results > many ? time : '' });
}

function applyFilter() {
  /** @type {Record<string, string>} */
  const view = { tab: currentView().tab };
  for (const [name, value] of new FormData(filter)) {
    if (!filter.elements[name].closest('[hidden]')) view[name] = String(value);
  }
  const address = addressOf('/', view);
  if (address !== addressOf('/', { ...currentView(), from: '' })) go(address);
}

filter.onchange = (/** @type {Event} */ event) => event.target !== byId('keep') && applyFilter();
filter.oninput = (/** @type {any} */ { target }) => target.type === 'search' && !target.value && applyFilter();
filter.onsubmit = (/** @type {Event} */ event) => event.preventDefault();

byId('run').addEventListener('click', (/** @type {MouseEvent} */ event) => {
  const link = /** @type {Element} */ (event.target).closest('a');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (byId('view').contains(link)) byId('view').focus(); // the link is about to go
  go(link.href);
});
addEventListener('popstate', draw);
