// The controls. Each changes the state in the address, and everything is then shown from that.
/* global Profile, Address, View, Graph, Timeline, FunctionTable, Details, showStatus, undoSteps */
/* global byId, element, connectDivider, hasModifier */
'use strict';

const CHOICES = ['view', 'colour', 'widths', 'tab'];
const SWITCHES = ['pattern', 'fold', 'inlines'];
const FRAME_VIEWS = { '': 'Mixed frames', language: 'Language frames', native: 'Native frames' };

class Page {
	constructor(profile, address) {
		const pick = id => this.pick(id);

		// Each view of --frames is a profile of its own, and the address keeps the rest.
		const { frames } = address.state;

		address.onChange = () => address.state.frames === frames ? this.show() : location.reload();
		this.profile = profile;
		this.change = (changes, gesture) => address.change(changes, gesture);
		this.view = new View(profile, address);
		this.graph = new Graph(this.view, box => this.zoomTo(box), pick);
		this.timeline = new Timeline(this.view, this.change);
		this.table = new FunctionTable(this.view, sort => this.change({ sort }), pick);
		this.details = new Details(this.view, pick);
		this.connectControls();
		this.offerControls();
		this.show();
	}

	connectControls() {
		const { view, change } = this, on = (id, name, listener) => byId(id).addEventListener(name, listener);

		for (const name of CHOICES)
			on(name, 'click', ({ target }) => target.matches('button') && change({ [name]: target.value }));
		for (const name of SWITCHES)
			on(name, 'click', () => change({ [name]: view.state[name] ? '' : '1' }));
		for (const name of ['event', 'thread', 'frames'])
			on(name, 'change', ({ target }) => change({ [name]: target.value }));
		on('search', 'input', ({ target }) => change({ search: target.value, pick: '' }, 'search'));
		on('search', 'keydown', ({ key }) => key === 'Enter' && this.graph.reveal());
		on('range', 'change', ({ target }) => this.typeRange(target));
		on('reset', 'click', () =>
			change(Object.assign({}, ...undoSteps(view).map(step => step.undo), { hide: '' })));
		on('focus', 'click', () => change({ focus: this.details.subject.key, zoom: '', pick: '' }));
		on('hide', 'click', () => change({ pick: '',
			hide: view.keysOf([...view.hiddenBinaries, this.details.subject].map(each => each.id)) }));
		on('keys', 'click', () => byId('help').showModal());
		connectDivider(byId('tables').firstElementChild, byId('tables'), -1);
		document.addEventListener('keydown', event => this.press(event));
		matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.show());
	}

	// Only those that this profile has a use for.
	offerControls() {
		const { view, profile } = this, chart = byId('view').lastElementChild;
		const fill = (id, choices) => {
			choices.forEach(({ key, label, isNested }) =>
				byId(id).append(element('option', { value: key }, (isNested ? '\u2003' : '') + label)));
			byId(id).hidden = choices.length < 2;
		};

		fill('event', view.events);
		fill('thread', view.threads.choices);
		fill('frames', profile.views.map(key => ({ key, label: FRAME_VIEWS[key] })));
		byId('frames').value = profile.view;
		byId('colour').hidden = byId('widths').hidden = !profile.isDiff;
		byId('times').hidden = !profile.hasTimes;
		byId('inlines').hidden = !profile.hasInlines;
		byId('tab').querySelectorAll('[value=lines], [value=code]')
			.forEach(button => profile.isDiff && button.remove());
		if (!profile.hasTimes)
			chart.remove();
		else if (profile.slotNs)
			chart.title = 'There are too many samples to keep each. Narrow perf flame with --time.';
		byId('title').textContent = profile.title;
		document.title = `${profile.title} – flame graph`;
	}

	showControls(tab) {
		const { view } = this, { state } = view, { subject } = this.details;
		const chosen = { view: view.kind, colour: view.judgesShares ? 'share' : 'cost', tab,
			widths: view.selection.showsBaseline ? 'old' : '' };

		for (const name of CHOICES)
			[...byId(name).children].forEach(button =>
				button.setAttribute('aria-pressed', button.value === chosen[name]));
		SWITCHES.forEach(name => byId(name).setAttribute('aria-pressed', Boolean(state[name])));
		byId('view').querySelectorAll('[value=chart]')
			.forEach(chart => Object.assign(chart, { disabled: !view.canChart }));
		byId('colour').firstElementChild.disabled = !view.hasCosts;
		byId('event').value = view.event.key;
		byId('thread').value = view.group.key;
		byId('range').value = view.range ? this.profile.formatSpan(view.range) : '';
		byId('range').setAttribute('aria-invalid', false);
		if (byId('search').value !== state.search)
			byId('search').value = state.search;
		byId('search').setAttribute('aria-invalid', !view.pattern);
		byId('focus').disabled = !subject || subject === view.focus;
		byId('hide').disabled = !subject || !subject.binary ||
			view.hiddenBinaries.some(each => each.binary === subject.binary);
		byId('hide').title = byId('hide').disabled ? '' :
			`Count the frames of ${subject.binary} for their callers ( h )`;
	}

	// The details are of the function that is picked, or else zoomed to, or else first in the table.
	show() {
		const { view } = this, zoomed = this.profile.functions[view.picture.id];
		const tab = [...byId('tab').children].some(button => button.value === view.state.tab) ?
			view.state.tab : '';

		this.table.show();
		byId('tables').classList.toggle('shows-details', Boolean(tab));
		this.details.show(view.picked ||
			(zoomed && zoomed.kind.role !== 'thread' ? zoomed : this.table.firstFunction), tab);
		this.showControls(tab);
		showStatus(view, this.change);
		this.timeline.show();
		this.graph.show();
	}

	// In the chart a box is a range, and there is none above the picture.
	zoomTo(box) {
		const { view } = this, pick = box && view.picked && view.picked.id === box.id ? view.state.pick : '';

		if (view.kind === 'chart')
			this.change({ range: box ? this.profile.formatSpan(box.range) : '', pick,
				thread: box && view.group.threads.length > 1 ?
					view.picture.thread.key : view.state.thread });
		else if (box)
			this.change({ [view.kind === 'reversed' ? 'tail' : 'zoom']: view.keysOf(box.path()), pick });
	}

	pick(id) {
		const { view } = this, { key } = this.profile.functions[id], gesture = Symbol('pick');

		this.change({ pick: key === view.state.pick ? '' : key }, gesture);
		if (!view.picked || this.graph.reveal() || view.kind === 'chart')
			return;
		this.change(view.zoomToShow(id), gesture);
		this.graph.reveal();
	}

	typeRange(input) {
		const range = this.profile.parseSpan(input.value), { slotNs } = this.profile;

		if (range || !input.value.trim())
			this.change({ range: range ?
				this.profile.formatSpan(slotNs ? this.profile.roundSpan(range) : range) : '' });
		else
			input.setAttribute('aria-invalid', true);
	}

	press(event) {
		const isTyping = event.target.matches('input, select');
		const action = {
			Escape: () => undoSteps(this.view).slice(0, 1).forEach(step => this.change(step.undo)),
			'/': () => byId('search').select(),
			'?': () => byId('keys').click(),
			f: () => byId('focus').click(),
			h: () => byId('hide').click(),
		}[event.key];

		if (!action || hasModifier(event) || byId('help').open || isTyping && event.key !== 'Escape')
			return;
		event.preventDefault();
		action();
	}
}

const pageAddress = new Address();

Profile.load(pageAddress.state.frames).then(profile => {
	document.body.removeAttribute('aria-busy');
	byId('loading').remove();
	return new Page(profile, pageAddress);
}, error => {
	byId('loading').textContent =
		`The profile cannot be read (${error}). The file may be cut short, or the browser older than 2023.`;
});
