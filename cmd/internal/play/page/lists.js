// @ts-check
// Draws a page of rows, of results or of changes.

import { make, number } from './dom.js';

/** @import { Change, Changes, Counts, Field, Result, Row } from './api.js' */
/** @typedef {(result: Result) => ?string} TimelineOf returns the address of a result's timeline, if it has one */

/** More columns than this would make each row of an irregular file as wide as all of them together. */
const maxColumns = 100;

/** @param {Row[]} rows */
export function rowsTable(rows) {
  const columns = [...new Set(rows.flatMap((row) => row.fields ?? []).map((field) => field.name))].slice(0, maxColumns);
  const head = make('tr', make('th.number', 'Line'), ...(columns.length ? columns : ['Text']).map((name) => make('th', name)));
  const wide = (/** @type {HTMLElement} */ cell) => Object.assign(cell, { colSpan: Math.max(columns.length, 1) });
  const lines = rows.flatMap(({ file, line, fields, text, cause }) => {
    const texts = new Map(fields?.map((field) => [field.name, field.text]));
    const cells = fields ? columns.map((name) => make('td', texts.get(name))) : [wide(make('td', text))];
    return [
      make(cause ? 'tr.bad' : 'tr', make('td', file ? `${file}:${line}` : String(line)), ...cells),
      cause && make('tr.bad.cause', make('td'), wide(make('td', make('span', cause)))),
    ];
  });
  return make('table.rows', make('thead', head), make('tbody', ...lines));
}

/**
 * @param {Result[]} results
 * @param {TimelineOf} timelineOf
 */
export function resultsList(results, timelineOf) {
  return make('ol.results', ...results.map((result) => make('li', ...resultParts(result, result, timelineOf))));
}

/**
 * Returns the parts of a result, and shows in which it differs from an older one.
 * @param {Result} old
 * @param {Result} result
 * @param {TimelineOf} timelineOf
 */
function resultParts(old, result, timelineOf) {
  const href = timelineOf(result);
  const subject = [result.rule, result.key && ' · ', result.key && make('bdi', result.key)];
  const textIn = (/** @type {?Field[]} */ fields, /** @type {string} */ name) => fields?.find((field) => field.name === name)?.text;
  const names = new Set([...result.fields ?? [], ...old.fields ?? []].map((field) => field.name));
  const fields = [...names].map((name) =>
    make('span', make('span.soft', `${name}: `), ...edited('bdi', textIn(old.fields, name), textIn(result.fields, name))));
  return [
    make('b', result.type),
    href ? Object.assign(make('a', ...subject), { href, title: 'Show its timeline' }) : make('span', ...subject),
    make('span.when', ...edited('time', old.time, result.time)),
    make('div.fields', ...fields),
  ];
}

/**
 * @param {string} tag
 * @param {string | undefined} before
 * @param {string | undefined} after
 */
function edited(tag, before, after) {
  if (before === after) return [make(tag, after)];
  return [before && make('del', make(tag, before)), ' ', after && make('ins', make(tag, after))];
}

/** @type {Record<string, string>} */
const tones = { new: 'good', gone: 'bad', changed: 'warn', moved: 'warn' };

/**
 * @param {Changes} changes
 * @param {TimelineOf} timelineOf
 */
export function changesList(changes, timelineOf) {
  const item = (/** @type {Change} */ change) => {
    const result = /** @type {Result} */ (change.new ?? change.old);
    return make('li', make(`span.badge.${tones[change.kind]}`, change.kind), ...resultParts(change.old ?? result, result, timelineOf));
  };
  return make('div',
    changes.edit && editBlock(changes.edit),
    countsTable(changes.rules ?? []),
    changes.total ? make('ol.results', ...changes.items.map(item)) : make('p.empty', 'The edit changed no result.'));
}

/** @param {string} hunks of a unified diff, of which only the lines that differ are shown */
function editBlock(hunks) {
  const maxLines = 200;
  const lines = hunks.split('\n').filter((line) => /^[-+]/.test(line));
  const shown = lines.slice(0, maxLines).map((line) => make(line[0] === '-' ? 'del' : 'ins', line));
  return make('pre.edit', ...shown, lines.length > maxLines && make('span.soft', '…'));
}

/** @param {Counts[]} rules */
function countsTable(rules) {
  const kinds = /** @type {const} */ (['same', 'changed', 'moved', 'gone', 'new']);
  const row = (/** @type {Counts} */ counts) =>
    make('tr', make('td', counts.rule), ...kinds.map((kind) => make(counts[kind] ? 'td.number' : 'td.number.soft', number(counts[kind]))));
  const head = make('tr', make('th', 'rule'), ...kinds.map((kind) => make('th.number', kind)));
  return make('table.counts', make('thead', head), make('tbody', ...rules.map(row)));
}
