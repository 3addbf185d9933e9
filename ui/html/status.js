// The texts that say what is shown: the summary, the notices, the choices that can be undone, and the legend.
/* global byId, element, swatch, themeColour, stateColours, formatTime, formatShare, formatCount, formatChange */
/* exported undoSteps, showStatus */
'use strict';

// Smaller shares of cut stacks or of pooled code are not worth a notice.
const NOTABLE_SHARE = 0.005;

// Each choice that narrows the view, with the change that takes it back. Esc takes the first.
function undoSteps(view) {
	const { state, picked, range, group, focus, hiddenBinaries } = view;
	const zoomed = isReversed => view.zoomedStacks(isReversed) &&
		view.profile.functions[view.zoomedBox(isReversed, null).id].label;
	const lengthOf = ([from, to]) => to > from ? `Range: ${formatTime(to - from)}` : 'One sample';

	return [
		picked && { label: `Picked: ${picked.label}`, undo: { pick: '' } },
		state.search && { undo: { search: '' } },
		state.tail && { label: `Bottom-up zoom: ${zoomed(true) || 'no samples'}`, undo: { tail: '' } },
		state.zoom && { label: `Zoom: ${zoomed(false) || 'no samples'}`, undo: { zoom: '' } },
		range && { label: lengthOf(range), undo: { range: '' } },
		state.window && { undo: { window: '' } },
		focus && { label: `Focus: ${focus.label}`, undo: { focus: '' } },
		...hiddenBinaries.map(hidden => ({ label: `Hidden: ${hidden.binary}`,
			undo: { hide: view.keysOf(hiddenBinaries.filter(each => each !== hidden)
				.map(each => each.id)) } })),
		group.key && { label: `Only ${group.label}`, undo: { thread: '' } },
	].filter(Boolean);
}

function summary(view) {
	const sums = view.sums(true);
	const [waiting, count, waits] = [sums.waiting, sums.count, sums.waits].map(sum => sum.total(0));
	const { isMixed } = view.selection, what = isMixed ? 'running' : `of ${view.event.label}`;
	const [before, after] = view.comparison.totals;

	if (view.profile.isDiff)
		return !view.hasCosts ? 'The recordings are of different events, so only shares can be compared.' :
			`${view.event.label}: ${view.amount(before)} in the baseline → ${view.amount(after)}` +
			(before ? ` (${formatChange(after / before - 1)}%)` : '');
	if (view.event.events[0].isLive)
		return view.selection.moment === null ? `${view.amount(view.total)} not freed at the end` :
			`${view.amount(view.total)} in use at ` +
			formatTime(view.selection.moment - view.profile.start);
	return [
		(count || !waiting) &&
			`${view.amount(view.total - waiting)} ${what} in ${formatCount(count, 'sample')}`,
		waiting && `${view.amount(waiting)} ${isMixed ? 'waiting' : what} in ${formatCount(waits, 'wait')}`,
	].filter(Boolean).join(' · ');
}

function showNotices(view) {
	const { profile, rows, total } = view;
	const shareOf = (isWanted, key) =>
		rows.reduce((sum, row) => sum + (isWanted(row.function) ? row[key] : 0), 0) / total;
	const cut = shareOf(each => each.kind.role === 'cut', 'total'), pooled = shareOf(each => each.isPooled, 'own');
	const quality = [
		cut >= NOTABLE_SHARE &&
			`${formatShare(cut)} is in stacks that lack their outer frames, under [cut stack].`,
		pooled >= NOTABLE_SHARE &&
			`${formatShare(pooled)} is in code without symbols, which the table lists last.`,
		profile.advice.trim(),
	].filter(Boolean).join(' ');

	byId('notice').textContent = profile.loss;
	Object.assign(byId('quality'), { textContent: quality, title: cut ? profile.cutAdvice : '' });
	byId('notices').hidden = !profile.loss && !quality;
}

function matchedText(view) {
	const { markedStacks: marked, selection, zoomMask, focus } = view;

	if (!marked)
		return view.pattern ? '' : 'The pattern is incomplete.';

	const whole = focus || view.range || view.group.key ? 'the selection' : 'all';
	const share = `${formatShare(selection.sum(marked), view.total)} of ${whole}`;
	const zoomed = zoomMask && formatShare(selection.sum(marked, zoomMask), selection.sum(zoomMask));

	return zoomed ? `Matched: ${zoomed} of the zoom, ${share}` : `Matched: ${share}`;
}

function legendKeys(view) {
	const { isDiff, change, kinds, functions } = view.profile, waiting = view.sums(true).waiting.total(0);
	const used = view.memo.get('kinds', [], () => new Set(functions.map(each => each.kind)));
	const [more, less] = view.judgesShares ? ['larger share', 'smaller'] : ['costs more', 'less'];
	const { blocked, queued } = stateColours(view.profile);

	if (isDiff)
		return [[more, change.grown], ['same', themeColour('faded')], [less, change.shrunk]];
	return [
		...kinds.filter(kind => used.has(kind) &&
			kind.role !== 'thread' && kind.role !== 'marker' && waiting < view.total)
			.map(kind => [kind.label, kind.running]),
		...waiting ? [['blocked', blocked]] : [],
		...waiting && view.profile.waits >= 0 ? [['waiting for a CPU', queued]] : [],
	];
}

function showStatus(view, change) {
	const steps = undoSteps(view), chips = steps.filter(step => step.label).reverse(), sums = view.sums(true);
	const chart = view.kind === 'chart' && !view.group.isThread &&
		view.group.threads.length > 1 && view.picture.thread;

	view.memo.get('notices', [view.rows], () => showNotices(view));
	byId('summary').textContent = view.memo.get('summary', [sums], () => summary(view));
	byId('matched').textContent = matchedText(view);
	byId('reset').hidden = !steps.length;
	byId('chips').replaceChildren(
		...chart ? [element('span', {}, `The busiest thread: ${chart.label}`)] : [],
		...chips.map(({ label, undo }) =>
			element('button', { title: 'Undo this', onclick: () => change(undo) },
				element('span', {}, label))));
	byId('legend').className = view.profile.isDiff ? 'is-diff' : '';
	byId('legend').replaceChildren(
		...legendKeys(view).map(([label, colour]) => element('span', {}, swatch(colour), label)));
}
