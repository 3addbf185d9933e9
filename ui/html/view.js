// All that follows from the state in the address. Each part is worked out when it is asked for, and kept until
// something that it depends on changes.
/* global SampleSelection, Sums, Chart, Memo, Threads, rootBox, functionRows, maxBy, formatAmount */
/* exported View */
'use strict';

// A frame that is to be shown gets at least this part of the width.
const NOTICEABLE = 0.03;

// The first is the one that the command chose.
function eventChoices({ events, event: chosen, waits }) {
	const offCpu = events.find(event => event.isOffCpu), drawn = [events[chosen], events[waits]].filter(Boolean);
	const choices = events.flatMap(event => [
		...event.canMerge ? [{ label: `${event.name} + waiting`, events: [event, offCpu] }] : [],
		{ label: event.name, events: [event] },
	]);
	const isChosen = choice => choice.events.length === drawn.length && choice.events[0] === drawn[0];

	return choices.sort((a, b) => isChosen(b) - isChosen(a))
		.map((choice, at) => ({ ...choice, key: at ? choice.label : '' }));
}

// Null for a pattern with a mistake. A capital makes case count.
function searchPattern(text, isPattern) {
	const literal = isPattern ? text.replace(/\\./g, '') : text;

	try {
		return new RegExp(isPattern ? text : text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
			literal === literal.toLowerCase() ? 'i' : '');
	} catch (mistake) {
		return null;
	}
}

class View {
	constructor(profile, address) {
		Object.assign(this, { profile, address, memo: new Memo() });
		this.events = eventChoices(profile);
		this.threads = new Threads(profile);
	}

	get state() {
		return this.address.state;
	}

	keysOf(ids) {
		return ids.map(id => this.profile.functions[id].key).join('.');
	}

	functionsOf(keys) {
		return keys.split('.').map(key => this.profile.byKey.get(key)).filter(Boolean);
	}

	// --- What is selected

	get event() {
		return this.events.find(choice => choice.key === this.state.event) || this.events[0];
	}

	get group() {
		return this.threads.byKey.get(this.state.thread) || this.threads.all;
	}

	get range() {
		return this.memo.get('range', [this.state.range], () => this.profile.parseSpan(this.state.range));
	}

	get focus() {
		return this.profile.byKey.get(this.state.focus);
	}

	get picked() {
		return this.profile.byKey.get(this.state.pick);
	}

	// A binary is known by one of its functions.
	get hiddenBinaries() {
		return this.functionsOf(this.state.hide);
	}

	get selection() {
		const { profile, event, group, range } = this;
		const showsBaseline = profile.isDiff && this.state.widths === 'old';

		return this.memo.get('selection', [event, group, range, showsBaseline],
			() => new SampleSelection(profile, event.events, group, range, showsBaseline));
	}

	// --- Trees

	// The function of each site, or -1 for one whose samples count for its caller.
	siteFunctions(keepsInlined) {
		const { state, focus, profile: { sites, functions } } = this;

		return this.memo.get(`sites ${keepsInlined}`, [state.hide, focus], () => {
			const hidden = new Set(this.hiddenBinaries.map(each => each.binary).filter(Boolean));
			const isShown = functions.map(each => !hidden.has(each.binary));

			return sites.owner.map((id, site) => focus && id === focus.id ||
				isShown[id] && (keepsInlined || !sites.isInlined[site]) ? id : -1);
		});
	}

	tree(wantsInlined) {
		const keepsInlined = wantsInlined || !this.profile.hasInlines;
		const labels = this.siteFunctions(keepsInlined);

		return this.memo.get(`tree ${keepsInlined}`, [labels],
			() => this.profile.tree.derive(labels, this.focus ? this.focus.id : -1, false));
	}

	sums(wantsInlined) {
		const tree = this.tree(wantsInlined), { selection } = this;

		return this.memo.get(`sums ${wantsInlined || !this.profile.hasInlines}`, [tree, selection],
			() => new Sums(tree, selection, null));
	}

	get listsInlined() {
		return Boolean(this.state.inlines);
	}

	// Bottom-up starts at the functions that the table lists.
	drawnTree(isReversed) {
		const tree = this.tree(!isReversed || this.listsInlined);

		return !this.state.fold ? tree : this.memo.get(`folded ${isReversed}`, [tree],
			() => tree.derive(Int32Array.from(this.profile.functions.keys()), -1, true));
	}

	get rows() {
		const sums = this.sums(this.listsInlined);

		return this.memo.get('rows', [sums], () => functionRows(sums));
	}

	// --- Amounts. In a comparison, `value` is of the side that gives the widths.

	get total() {
		return this.sums(true).value.total(0);
	}

	amount(value) {
		return formatAmount(value, this.selection.unit);
	}

	get hasCosts() {
		return !this.event.events[0].unitsDiffer;
	}

	get judgesShares() {
		return !this.hasCosts ||
			(this.state.colour || (this.profile.judgesShares ? 'share' : 'cost')) === 'share';
	}

	// For a pair of amounts: [in the baseline, in the new recording], their shares, and their change.
	get comparison() {
		const { judgesShares } = this, sums = this.sums(true);

		return this.memo.get('comparison', [sums, judgesShares], () => {
			const sides = (value, other) => sums.selection.showsBaseline ? [value, other] : [other, value];
			const totals = sides(sums.value.total(0), sums.other.total(0));
			const shares = (value, other) =>
				sides(value, other).map((amount, at) => amount / totals[at] || 0);
			const base = totals[judgesShares || !totals[0] ? 1 : 0];
			const change = (value, other) => {
				const [before, after] = sides(value, other);

				return (after / base || 0) - (before / totals[0] || 0);
			};

			return { sides, totals, shares, change };
		});
	}

	// --- The graph

	get canChart() {
		return this.profile.hasTimes && !this.profile.slotNs && !this.event.events[0].isLive;
	}

	get kind() {
		const { view } = this.state;

		return view === 'flames' || view === 'reversed' || view === 'chart' && this.canChart ? view : '';
	}

	// Each direction has its own zoom. That of the other one still decides which stacks are drawn.
	zoomedBox(isReversed, mask) {
		const { selection } = this, tree = this.drawnTree(isReversed);
		const keys = this.state[isReversed ? 'tail' : 'zoom'];
		const name = `${isReversed} ${Boolean(mask)}`;
		const sums = () => mask || tree !== this.tree(true) ? new Sums(tree, selection, mask) : this.sums(true);
		const root = this.memo.get(`root ${name}`, [tree, selection, mask], () => rootBox(sums(), isReversed));

		return this.memo.get(`zoom ${name}`, [root, keys],
			() => root.follow(this.functionsOf(keys).map(each => each.id)));
	}

	// Null when nothing is zoomed in that direction.
	zoomedStacks(isReversed) {
		const box = this.state[isReversed ? 'tail' : 'zoom'] && this.zoomedBox(isReversed, null);

		return box && box.parent ? this.memo.get(`stacks ${isReversed}`, [box], () => box.stacks()) : null;
	}

	get zoomMask() {
		const masks = [this.zoomedStacks(false), this.zoomedStacks(true)];

		return this.memo.get('mask', masks,
			() => masks.includes(null) ? masks[0] || masks[1] :
				masks[0].map((bit, stack) => bit & masks[1][stack]));
	}

	// A Box or a Chart.
	get picture() {
		const { kind, selection } = this;

		if (kind !== 'chart')
			return this.zoomedBox(kind === 'reversed', this.zoomedStacks(kind !== 'reversed'));

		const tree = this.drawnTree(false), mask = this.zoomMask;

		return this.memo.get('chart', [tree, selection, mask], () => new Chart(tree, selection, mask));
	}

	// The zoom in which the function's widest frame can be seen.
	zoomToShow(id) {
		const hasSelf = this.rows.some(row => row.function.id === id && row.own);

		if (this.kind === 'reversed')
			return { zoom: '', tail: hasSelf ? this.keysOf([id]) : '' };

		const { tree, value } = this.zoomedBox(false, null).sums;
		let node = maxBy(tree.nodesOf(id), each => value.total(each)) || 0;
		const widest = value.total(node);

		while (node && value.total(tree.parent[node]) * NOTICEABLE <= widest)
			node = tree.parent[node];
		return { zoom: widest ? this.keysOf(tree.path(node)) : '', tail: '' };
	}

	// --- Search

	get pattern() {
		const { search, pattern } = this.state;

		return this.memo.get('pattern', [search, pattern], () => searchPattern(search, Boolean(pattern)));
	}

	// For each function, whether the search finds it; or null.
	get found() {
		const { pattern, profile: { functions } } = this;
		const root = this.profile.sites.owner[this.profile.tree.label[0]];

		return this.memo.get('found', [pattern], () => !this.state.search || !pattern ? null :
			Uint8Array.from(functions, ({ id, name, label }) =>
				id !== root && (pattern.test(name) || label !== name && pattern.test(label))));
	}

	// A function that is picked stands out in place of the search's matches.
	get marks() {
		const { picked, found } = this;

		return this.memo.get('marks', [picked, found],
			() => picked ? Uint8Array.from(this.profile.functions, each => each === picked) : found);
	}

	get markedStacks() {
		const { marks } = this, tree = this.tree(true);

		return this.memo.get('marked', [marks, tree], () => marks && tree.stacksWith(marks));
	}
}
