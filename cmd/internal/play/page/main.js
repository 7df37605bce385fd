// @ts-check
// Each edit is checked, and then run if it has no mistakes. The next edit cancels whichever of those is under way.

import { get, Latest, pause, post } from './api.js';
import { byId, count, fill, say } from './dom.js';
import * as editor from './editor.js';
import * as file from './file.js';
import * as views from './views.js';

/** @import { Checked, Opening, Run } from './api.js' */

/** The pauses in typing after which a text is checked, and then run, in milliseconds. */
const checkPause = 100, runPause = 300;

const work = new Latest();

/** @param {{isTyped?: boolean}} [options] */
function refresh({ isTyped } = {}) {
  work.start(async (signal) => {
    byId('status').ariaBusy = 'true';
    if (isTyped) await pause(checkPause, signal);
    const text = editor.text();
    const errors = await check(text, signal);
    if (errors) return showFailure(count(errors, 'mistake'), 'The program has mistakes.');
    if (isTyped) await pause(runPause, signal);
    await run(text, signal);
  }, (error) => showFailure('Not run', error.message));
}

/**
 * Returns how many errors there are.
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function check(text, signal) {
  /** @type {Checked} */
  const checked = await post('check', { text }, signal);
  editor.show(checked);
  return checked.mistakes?.filter((mistake) => mistake.class === 'error').length;
}

/**
 * @param {string} text
 * @param {AbortSignal} signal
 */
async function run(text, signal) {
  Object.assign(byId('status'), { className: 'badge', textContent: 'Running…' });
  views.makeWay();
  /** @type {Run} */
  const latest = await post('run', { text, keep: byId('keep').checked }, signal);
  const { results, milliseconds } = latest;
  const took = milliseconds < 1000 ? `${Math.max(milliseconds, 1)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;
  showStatus('good', `${count(results, 'result')} in ${took}`, '');
  views.show(latest);
}

/**
 * @param {string} status
 * @param {string} cause
 */
function showFailure(status, cause) {
  showStatus('bad', status, views.shown() ? `This is the last good run. ${cause}` : cause);
}

/**
 * @param {string} tone
 * @param {string} status
 * @param {string} whyStale empty if the run on show is that of the editor's text
 */
function showStatus(tone, status, whyStale) {
  Object.assign(byId('status'), { className: `badge ${tone}`, textContent: status, ariaBusy: 'false' });
  say(byId('stale'), whyStale);
  byId('run').classList.toggle('is-stale', Boolean(whyStale && views.shown()));
  byId('save-test').disabled = Boolean(whyStale);
}

/** @param {() => Promise<void>} action one whose failure is shown above the editor, until the next edit */
function attempt(action) {
  say(byId('trouble'), '');
  action().catch((error) => say(byId('trouble'), error.message));
}

function listen() {
  editor.onEdit(() => {
    say(byId('trouble'), '');
    refresh({ isTyped: true });
  });
  byId('save').onclick = () => attempt(file.save);
  byId('format').onclick = () => attempt(editor.format);
  byId('save-test').onclick = () => file.saveTest(views.shown()?.case ?? '');
  byId('chooser').onchange = () => file.leaveFor(byId('chooser').value);
  addEventListener('keydown', (event) => {
    const isSave = (event.ctrlKey || event.metaKey) && event.key === 's';
    const isFormat = event.altKey && event.shiftKey && event.code === 'KeyF';
    if (!isSave && !isFormat) return;
    event.preventDefault();
    if (!byId('dialog').open) attempt(isSave ? file.save : editor.format);
  });
  // Meanwhile an editor may have changed the file, one that it imports, or the sample.
  addEventListener('focus', () => attempt(async () => {
    await file.reload();
    if (byId('status').ariaBusy !== 'true') refresh();
  }));
}

attempt(async () => {
  /** @type {Opening} */
  const opening = await get('open', {});
  const sample = opening.sample ?? [];
  document.title = `${opening.path} · cep play`;
  const hasChoice = opening.choices.length > 1;
  byId('sample').textContent = (hasChoice ? '' : opening.path) + (sample.length ? ` on ${sample.join(', ')}` : '');
  fill(byId('chooser'), ...opening.choices.map((path) => new Option(path, path, false, path === opening.path)));
  byId('chooser').hidden = !hasChoice;
  file.open(opening);
  views.open(sample, opening.run, refresh);
  listen();
  refresh();
});
