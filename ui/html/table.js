// Tables whose rows can be picked, and the table of functions.
/* global byId, element, swatch, clamp, hasModifier, formatShare, formatChange, formatCount */
/* exported Table, FunctionTable, shareColumn, costColumns, nameColumns */
'use strict';

const ROWS_AT_A_TIME = 30;

const plainHeading = ({ className, title }) => element('th', { className }, title);

// A column has a `title`, a `className` and a `cell` that gives a row's content. Its `key`, if any, orders the rows.
// Rows are added as they are scrolled to, because there can be tens of thousands.
class Table {
	constructor(columns, rows, { onPick, heading = plainHeading }) {
		Object.assign(this, { columns, rows, onPick, body: element('tbody') });
		this.element = element('table', {},
			element('thead', {}, element('tr', {}, ...columns.map(heading))), this.body);
		this.body.addEventListener('keydown', event => this.press(event));
		this.body.addEventListener('focusin', ({ target }) => this.makeTabStop(target));
		this.watcher = new IntersectionObserver(entries =>
			entries.some(entry => entry.isIntersecting) &&
				this.extendTo(this.body.rows.length + ROWS_AT_A_TIME));
		this.extendTo(ROWS_AT_A_TIME);
		this.makeTabStop(this.body.rows[0]);
	}

	makeTabStop(line) {
		if (this.tabStop)
			this.tabStop.tabIndex = -1;
		this.tabStop = line;
		if (line)
			line.tabIndex = 0;
	}

	makeLine(row) {
		const cells = this.columns.map(column => {
			const cell = element('td', { className: column.className }, ...column.cell(row));

			if (column.share)
				cell.style.setProperty('--share', formatShare(column.share(row)));
			return cell;
		});
		const line = element('tr', { tabIndex: -1, className: row.className || '' }, ...cells);

		if (row.function) {
			line.title = `${row.function.name}\n${row.function.kind.label}`;
			line.classList.add('link');
			line.classList.toggle('picked', row.function === this.picked);
			line.classList.toggle('pooled', Boolean(row.function.isPooled));
			line.addEventListener('click', event => event.detail < 2 && this.onPick(row.function.id));
		}
		return line;
	}

	extendTo(count) {
		const { rows: lines } = this.body;

		this.rows.slice(lines.length, count).forEach(row => this.body.append(this.makeLine(row)));
		this.watcher.disconnect();
		if (lines.length < this.rows.length)
			[lines.length - ROWS_AT_A_TIME / 2, lines.length - 1]
				.forEach(at => this.watcher.observe(lines[at]));
	}

	showPicked(picked) {
		this.picked = picked;
		[...this.body.rows].forEach((line, at) =>
			line.classList.toggle('picked', this.rows[at].function === picked));
	}

	press(event) {
		const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10,
			Home: -Infinity, Enter: 0, ' ': 0 }[event.key];

		if (step === undefined || hasModifier(event))
			return;

		const at = clamp(event.target.sectionRowIndex + step, 0, this.rows.length - 1);

		event.preventDefault();
		this.extendTo(at + 1);
		if (step)
			this.body.rows[at].focus();
		else
			event.target.click();
	}
}

function shareColumn(title, key, total) {
	const share = row => key(row) / total || 0;

	return { title, key, share, className: 'number share',
		cell: row => [key(row) === undefined ? '' : formatShare(key(row), total)] };
}

// The columns of one quantity. `pair` gives a row's amount and, in a comparison, that of the other side.
function costColumns(view, title, pair, className) {
	const amount = (heading, key, format) =>
		({ title: heading, key, className: `number amount ${className}`, cell: row => [format(key(row))] });

	if (!view.profile.isDiff)
		return [shareColumn(`${title} %`, row => pair(row)[0], view.total),
			amount(title, row => pair(row)[0], value => view.amount(value))];

	const { change, sides, shares } = view.comparison, { judgesShares } = view;
	const side = (heading, at) => amount(heading, row => (judgesShares ? shares : sides)(...pair(row))[at],
		judgesShares ? formatShare : value => view.amount(value));
	const cell = row => {
		const text = formatChange(change(...pair(row)));

		return [element('span', { className: { '+': 'grown', '−': 'shrunk' }[text[0]] || '' },
			text + (judgesShares ? '' : '%'))];
	};

	return [{ title: `${title} ±`, key: row => Math.abs(change(...pair(row))), className: 'number change', cell },
		side('Old', 0), side('New', 1)];
}

function nameColumns(view, title) {
	const colourOf = row => row.waiting > row.total / 2 ? row.function.waiting : row.function.running;
	const remarkOf = each => each.isPooled ? ' (code without symbols)' : each.isInlined ? ' (inlined)' : '';

	return [
		{ title, isText: true, className: 'name', key: row => row.function.id,
			cell: row => [view.profile.isDiff ? '' : swatch(colourOf(row)),
				row.function.label + remarkOf(row.function)] },
		{ title: 'Binary', isText: true, className: 'binary', key: row => row.function.binary,
			cell: row => [row.function.binary] },
	];
}

class FunctionTable {
	constructor(view, onSort, onPick) {
		Object.assign(this, { view, onSort, onPick, section: byId('functions') });
	}

	columns() {
		const { view } = this;
		const waiting = { title: 'Waiting', key: row => row.waiting, className: 'number amount extra',
			cell: row => [view.amount(row.waiting)] };

		return [
			...costColumns(view, 'Self', row => [row.own, row.otherOwn], ''),
			...costColumns(view, 'Total', row => [row.total, row.otherTotal], 'extra'),
			...view.selection.isMixed && !view.profile.isDiff ? [waiting] : [],
			...nameColumns(view, 'Function'),
		];
	}

	// The state has the column's place, and "r" if its order is reversed.
	// Text starts ascending, and numbers descending.
	// What is pooled is no function, so it is not ranked among them.
	build(sort) {
		const { view } = this, { found } = view;
		const columns = this.columns(), column = columns[parseInt(sort)] || columns[0];
		const isReversed = sort.endsWith('r');
		const sign = Boolean(column.isText) === isReversed ? -1 : 1, compare = (a, b) => (a > b) - (a < b);
		const focused = [...this.section.querySelectorAll('th button')].indexOf(document.activeElement);
		const heading = (each, at) => {
			const onclick = () =>
				this.onSort(each === column && !isReversed ? `${at}r` : at ? `${at}` : '');
			const made = element('th', { className: each.className },
				element('button', { onclick }, each.title));

			if (each === column)
				made.setAttribute('aria-sort', sign > 0 ? 'ascending' : 'descending');
			return made;
		};
		const order = (a, b) => a.function.isPooled - b.function.isPooled ||
			sign * compare(column.key(a), column.key(b)) || b.total - a.total;
		const sorted = view.memo.get('sorted', [view.rows, sort, view.judgesShares],
			() => [...view.rows].sort(order));
		const rows = found ? sorted.filter(row => found[row.function.id]) : sorted;
		const table = new Table(columns, rows, { onPick: this.onPick, heading });

		this.section.scrollTop = 0;
		this.section.replaceChildren(table.element);
		if (focused >= 0)
			this.section.querySelectorAll('th button')[focused].focus();
		byId('counted').textContent =
			formatCount(rows.filter(row => !row.function.isPooled).length, 'function');
		return table;
	}

	show() {
		const { view } = this, { rows, found, state: { sort } } = view;

		this.table = view.memo.get('table', [rows, found, sort, view.judgesShares], () => this.build(sort));
		this.table.showPicked(view.picked);
	}

	get firstFunction() {
		return this.table.rows.length ? this.table.rows[0].function : undefined;
	}
}
