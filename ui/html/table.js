// The table of functions. Rows are added as it is scrolled, because a profile can have tens of thousands.
/* global byId, element, swatch, onDrag, formatAmount, formatShare, formatChange */
/* exported FunctionTable */
'use strict';

const ROWS_AT_A_TIME = 100;

// `key` orders the rows. Text starts ascending, and numbers descending.
function columnsOf(sample) {
	const share = (title, key) => ({ title, key, className: 'number',
		cell: row => [formatShare(key(row) / sample.total || 0)] });
	const amount = (title, key) => ({ title, key, className: 'number amount',
		cell: row => [formatAmount(key(row), sample.isTime)] });
	const change = (title, key) => ({ title, key, className: 'number', cell: row => [formatChange(key(row))] });
	const colourOf = row => row.waiting > row.total / 2 ? row.frame.waiting : row.frame.running;
	const { isDiff } = sample.profile;

	return [
		share('Self %', row => row.own),
		isDiff ? change('Self ±', row => sample.change(row.own, row.otherOwn)) : amount('Self', row => row.own),
		share('Total %', row => row.total),
		isDiff ? change('Total ±', row => sample.change(row.total, row.otherTotal)) :
			amount('Total', row => row.total),
		sample.isMixed && amount('Waiting', row => row.waiting),
		{ title: 'Function', isText: true, className: 'name', key: row => row.id,
			cell: row => [isDiff ? '' : swatch(colourOf(row)), row.frame.label] },
		{ title: 'Binary', isText: true, className: 'binary', key: row => row.frame.binary,
			cell: row => [row.frame.binary] },
	].filter(Boolean);
}

class FunctionTable {
	constructor(onPick) {
		const section = byId('functions');

		this.onPick = onPick;
		this.section = section;
		this.body = section.querySelector('tbody');
		this.order = { title: 'Self %', sign: -1 };
		section.addEventListener('scroll', () => {
			if (section.scrollTop + 2 * section.clientHeight > section.scrollHeight)
				this.addRows();
		});
		onDrag(byId('divider'), (first, last) => {
			section.style.height = Math.max(0, innerHeight - Math.max(last.clientY, 200)) + 'px';
		});
	}

	// `marks`, unless null, says which frames to list.
	show(sample, marks) {
		if (sample !== this.sample)
			Object.assign(this, { sample, all: sample.functions(), columns: columnsOf(sample) });
		this.rows = marks ? this.all.filter(row => marks[row.id]) : this.all;
		this.sort();
	}

	showPicked(id) {
		this.picked = id;
		[...this.body.rows].forEach((line, at) => line.classList.toggle('picked', this.rows[at].id === id));
	}

	heading({ title, className, isText }) {
		const isCurrent = title === this.order.title;
		const onclick = () => {
			this.order = { title, sign: isCurrent ? -this.order.sign : isText ? 1 : -1 };
			this.sort();
		};
		const heading = element('th', { className }, element('button', { onclick }, title));

		if (isCurrent)
			heading.setAttribute('aria-sort', this.order.sign > 0 ? 'ascending' : 'descending');
		return heading;
	}

	sort() {
		const { key } = this.columns.find(column => column.title === this.order.title) || this.columns[0];
		const compare = (a, b) => (a > b) - (a < b);

		this.rows.sort((a, b) => this.order.sign * compare(key(a), key(b)) || b.total - a.total || a.id - b.id);
		this.section.querySelector('thead tr').replaceChildren(...this.columns.map(each => this.heading(each)));
		this.body.replaceChildren();
		this.section.scrollTop = 0;
		this.addRows();
	}

	addRows() {
		const first = this.body.rows.length;

		for (const row of this.rows.slice(first, first + ROWS_AT_A_TIME)) {
			const cells = this.columns.map(({ className, cell }) =>
				element('td', { className }, ...cell(row)));

			this.body.append(element('tr', { title: `${row.frame.name}\n${row.frame.kind.label}`,
				onclick: () => this.onPick(row.id) }, ...cells));
		}
		this.showPicked(this.picked);
	}
}
