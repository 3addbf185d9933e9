// The controls, and what each of them makes the other parts do anew.
/* global Profile, Sample, Graph, Timeline, FunctionTable, rootBox, byId, element, swatch */
/* global formatTime, formatAmount, formatShare, formatCount */
'use strict';

// The first is the one that the command chose.
function eventChoices({ events, event: chosen, waits }) {
	const offCpu = events.findIndex(event => event.isOffCpu);
	const choices = events.flatMap((event, id) => [
		...event.canMerge ? [{ label: `${event.name} + waiting`, events: [id, offCpu] }] : [],
		{ label: event.name, events: [id] },
	]);
	const isChosen = choice => String(choice.events) === String([chosen, waits].filter(id => id >= 0));

	return choices.sort((a, b) => isChosen(b) - isChosen(a));
}

function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items)
		(groups.get(keyOf(item)) || groups.set(keyOf(item), []).get(keyOf(item))).push(item);
	return [...groups.values()];
}

// All threads, then each name, and under a name that several share each of them. The busiest come first.
function threadChoices(profile, events) {
	const weights = new Map(profile.tracks.map(track => [track, 0]));

	profile.forEachCell((node, id, slot, weight) => {
		const track = profile.tracks[id];

		weights.set(track, weights.get(track) + (events.includes(track.event) ? weight : Number.MIN_VALUE));
	});

	const ranked = (tracks, keyOf) => groupBy(tracks, keyOf)
		.map(group => ({ group, weight: group.reduce((sum, track) => sum + weights.get(track), 0) }))
		.sort((a, b) => b.weight - a.weight).map(({ group }) => group);
	const names = ranked(profile.tracks.filter(track => weights.get(track)), track => track.name);

	return [{ label: 'All threads', wants: () => true }, ...names.flatMap(tracks => {
		const { name } = tracks[0], threads = ranked(tracks, track => track.tid).map(([track]) => track);
		const single = (indent, { pid, tid }) => ({
			label: indent + name + (profile.isDiff ? '' : pid === tid ? ` ${tid}` : ` ${pid}/${tid}`),
			wants: track => track.name === name && track.tid === tid,
		});

		return threads.length === 1 ? [single('', threads[0])] : [
			{ label: `${name} (${threads.length} threads)`, wants: track => track.name === name },
			...threads.map(track => single('\u2003', track)),
		];
	})];
}

// A name matches as plain text or as a pattern, because C++ names are full of a pattern's signs.
function matcher(text) {
	const ignoresCase = text === text.toLowerCase();
	const holdsText = name => (ignoresCase ? name.toLowerCase() : name).includes(text);

	try {
		const pattern = new RegExp(text, ignoresCase ? 'i' : '');

		return name => holdsText(name) || pattern.test(name);
	} catch (notAPattern) {
		return holdsText;
	}
}

function fillMenu(id, choices, onchange) {
	const menu = Object.assign(byId(id), { onchange, disabled: choices.length < 2 });

	choices.forEach(({ label }) => menu.append(element('option', {}, label)));
	return () => choices[menu.selectedIndex];
}

function connectChoice(id, onchange) {
	const buttons = [...byId(id).children];
	let chosen;
	const choose = button => {
		chosen = button;
		buttons.forEach(each => each.setAttribute('aria-pressed', each === chosen));
	};

	choose(buttons[0]);
	buttons.forEach(button => button.addEventListener('click', () => {
		choose(button);
		onchange();
	}));
	return () => chosen.value;
}

class Page {
	constructor(profile) {
		const events = eventChoices(profile), select = () => this.select();

		Object.assign(this, { profile, range: null, path: [], picked: -1 });
		this.event = fillMenu('event', events, select);
		this.thread = fillMenu('thread', threadChoices(profile, events[0].events), select);
		this.widths = connectChoice('widths', select);
		this.view = connectChoice('view', () => this.arrange());
		this.graph = new Graph(box => this.zoomTo(box.path()));
		this.timeline = new Timeline(profile, range => this.selectRange(range));
		this.table = new FunctionTable(id => this.pick(id === this.picked ? -1 : id));
		byId('widths').hidden = !profile.isDiff;
		byId('title').textContent = profile.title;
		byId('notice').textContent = profile.notice;
		document.title = `${profile.title} – flame graph`;
		byId('search').addEventListener('input', () => this.search());
		byId('reset').addEventListener('click', () => this.undoSteps().forEach(undo => undo()));
		document.addEventListener('keydown', event => this.press(event));
		matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.timeline.paint());
		this.select();
	}

	select() {
		this.sample = new Sample(this.profile, { events: this.event().events, wantsThread: this.thread().wants,
			range: this.range, showsBaseline: this.widths() === 'old' });
		this.showSummary();
		this.showLegend();
		this.arrange();
		this.search(this.picked);
	}

	selectRange(range) {
		this.range = range;
		this.select();
	}

	arrange() {
		const isReversed = this.view() === 'reversed';

		this.root = rootBox(this.sample, isReversed);
		this.zoomTo(isReversed === this.isReversed ? this.path : []);
		this.isReversed = isReversed;
	}

	zoomTo(path) {
		this.path = path;
		this.graph.show(this.root.follow(path), this.view() === 'callees');
		byId('reset').disabled = !this.undoSteps().length;
	}

	search(picked = -1) {
		const text = byId('search').value, matches = matcher(text), { frames, frame } = this.profile;

		this.found = text ? Uint8Array.from(frames, ({ name }, id) => id !== frame[0] && matches(name)) : null;
		this.table.show(this.sample, this.found);
		this.pick(picked);
	}

	// A function that is picked in the table stands out in place of the search's matches.
	pick(id) {
		const marks = id < 0 ? this.found : Uint8Array.from(this.profile.frames, (frame, each) => each === id);
		const matches = marks && this.profile.nodesUnder(marks);

		this.picked = id;
		this.table.showPicked(id);
		this.graph.mark(marks);
		this.timeline.show(this.sample, matches);
		byId('matched').textContent = matches ? `${formatShare(this.sample.shareOf(matches))} matched` : '';
		byId('reset').disabled = !this.undoSteps().length;
	}

	undoSteps() {
		return [
			this.picked >= 0 && (() => this.pick(-1)),
			byId('search').value && (() => {
				byId('search').value = '';
				this.search();
			}),
			this.path.length && (() => this.zoomTo([])),
			this.range && (() => this.selectRange(null)),
		].filter(Boolean);
	}

	press(event) {
		if (event.key === 'Escape')
			this.undoSteps().slice(0, 1).forEach(undo => undo());
		else if (event.key === '/' && event.target !== byId('search'))
			byId('search').select();
		else
			return;
		event.preventDefault();
	}

	showSummary() {
		const { sample, range, profile } = this;
		const waiting = sample.waiting.total(0), count = sample.count.total(0);
		const amount = value => formatAmount(value, sample.isTime);
		const what = sample.isMixed ? 'running' : `of ${this.event().label}`;
		const running = `${amount(sample.total - waiting)} ${what} in ${formatCount(count, 'sample')}`;

		byId('summary').textContent = [
			(count || !waiting) && running,
			waiting && `${amount(waiting)} waiting in ${formatCount(sample.waitCount, 'wait')}`,
			profile.isDiff && `${sample.showsBaseline ? 'new' : 'baseline'}: ${amount(sample.otherTotal)}`,
			range && range.map(slot => formatTime(slot * profile.slotNs)).join(' to '),
		].filter(Boolean).join(' · ');
	}

	showLegend() {
		const { isDiff, change, kinds, frames } = this.profile, waiting = this.sample.waiting.total(0);
		const used = new Set(frames.map(frame => frame.kind));
		const coloursOf = kind =>
			new Set([waiting < this.sample.total && kind.running, waiting && kind.waiting].filter(Boolean));
		const keys = isDiff ?
			[['larger share', change.grown], ['same', change.same], ['smaller', change.shrunk]] :
			kinds.slice(1).filter(kind => used.has(kind)).map(kind => [kind.label, ...coloursOf(kind)]);

		byId('legend').replaceChildren(
			...keys.map(([label, ...colours]) => element('span', {}, ...colours.map(swatch), label)),
			waiting && !isDiff ? element('b', {}, 'blue is waiting') : '');
	}
}

new Page(new Profile(JSON.parse(byId('profile').textContent)));
