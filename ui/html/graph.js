// The flame graph: a canvas the size of its window, which shows the rows that are scrolled into it.
/* global ROW, byId, cssColour, mixColours, themeColour, sizeCanvas, showTooltip, hideTooltip, maxBy, hasModifier */
/* global fittingLabel, paintAxis, formatShare, formatChange, formatCount, formatTime */
/* exported Graph */
'use strict';

const MIN_LABEL_WIDTH = 26;
const MATCH_COLOUR = 0xc46bff;
const CALLERS_SHOWN = 3;

const isDark = rgb => 0.3 * (rgb >> 16) + 0.59 * (rgb >> 8 & 255) + 0.11 * (rgb & 255) < 125;

class Graph {
	constructor(view, onZoom, onPick) {
		Object.assign(this, { view, onZoom, onPick, window: byId('graph'), canvas: byId('boxes'), rows: [] });
		this.window.addEventListener('scroll', () => this.paint());
		this.window.addEventListener('keydown', event => this.press(event));
		this.window.addEventListener('focus',
			() => this.window.matches(':focus-visible') && this.moveTo(this.home()));
		this.window.addEventListener('blur', () => this.moveTo(null));
		this.canvas.addEventListener('mousemove', event => this.point(this.placeAt(event), event));
		this.canvas.addEventListener('mouseleave', () => this.point(null));
		this.canvas.addEventListener('pointerdown', () => this.moveTo(null));

		// The second click of a double click would hit whatever the first has moved there.
		this.canvas.addEventListener('click', event => {
			const place = this.placeAt(event);

			if (place && event.detail < 2)
				onZoom(place.box);
		});
		new ResizeObserver(() => this.picture && this.fit()).observe(this.window);
	}

	show() {
		const { picture, kind } = this.view;

		if (picture === this.picture && kind === this.kind) {
			this.paint();
			return;
		}
		Object.assign(this, { picture, kind, growsUp: kind === 'flames', width: 0 });
		byId('empty').hidden = picture.value > 0;
		this.fit(Math.max(0, picture.depth - CALLERS_SHOWN) * ROW);
	}

	// `offset` is how far it is to be scrolled from the root.
	fit(offset = this.growsUp ? this.height - this.viewHeight - this.window.scrollTop : this.window.scrollTop) {
		const { clientWidth: width, clientHeight: viewHeight } = this.window;

		if (width !== this.width) {
			const before = this.cursor && this.cursor.box;

			this.rows = this.picture.layOut(width);
			this.cursor = before &&
				((this.rows[before.depth] || []).find(place => place.box === before) || this.home());
		}
		Object.assign(this, { width, viewHeight, height: Math.max(this.rows.length * ROW, viewHeight) });
		byId('extent').style.height = this.height + 'px';
		this.canvas.style.height = viewHeight + 'px';
		this.window.scrollTop = this.growsUp ? this.height - viewHeight - offset : offset;
		this.paint();
	}

	topOf(depth) {
		return this.growsUp ? this.height - (depth + 1) * ROW : depth * ROW;
	}

	scrollTo(depth, margin) {
		const top = this.topOf(depth), scrolled = this.window.scrollTop;

		if (top < scrolled + ROW || top + ROW > scrolled + this.viewHeight)
			this.window.scrollTop = top - (top < scrolled + ROW ? margin : this.viewHeight - ROW - margin);
	}

	// Scrolls to the widest marked frame. False if none is drawn.
	reveal() {
		const { marks } = this.view;
		const widest = marks &&
			maxBy(this.rows.flat().filter(({ box }) => marks[box.id]), place => place.width);

		if (widest)
			this.scrollTo(widest.box.depth, this.viewHeight / 2);
		return Boolean(widest) && widest.width >= 2;
	}

	// --- Painting

	// The largest change in the graph gets the full colour.
	changeColours(same) {
		const { change } = this.view.comparison, { grown, shrunk, full } = this.view.profile.change;
		const largest = this.view.memo.get('largest change', [change, this.rows], () => this.rows.flat()
			.reduce((most, { box }) => Math.max(most, Math.abs(change(box.value, box.other))), full));

		return ({ value, other }) => mixColours(same, change(value, other) > 0 ? grown : shrunk,
			Math.sqrt(Math.abs(change(value, other)) / largest));
	}

	paintBox(context, { box, x, width: room }, y, { marks, faded, changeColour }) {
		const each = this.view.profile.functions[box.id], isMarked = marks && marks[box.id];
		const width = room > 3 ? room - 1 : room;
		const waiting = isMarked || changeColour || !box.waiting ? 0 : width * box.waiting / box.value;
		const fading = marks ? 0.72 : box.depth < this.picture.depth ? 0.6 : 0;
		const colour = isMarked ? MATCH_COLOUR :
			mixColours(changeColour ? changeColour(box) : each.running, faded, fading);

		context.fillStyle = cssColour(colour);
		context.fillRect(x, y, width - waiting, ROW - 1);
		if (waiting) {
			context.fillStyle = cssColour(mixColours(each.waiting, faded, fading));
			context.fillRect(x + width - waiting, y, waiting, ROW - 1);
		}
		if (width < MIN_LABEL_WIDTH)
			return;
		context.fillStyle = isDark(colour) ? '#f0f0f2' : '#1a1a1a';
		context.fillText(fittingLabel(context, each.label, width - 6), x + 3, y + ROW / 2);
	}

	paint() {
		const context = sizeCanvas(this.canvas, this.width, this.viewHeight), scrolled = this.window.scrollTop;
		const { profile, marks } = this.view, faded = parseInt(themeColour('faded').slice(1), 16);
		const looks = { marks, faded, changeColour: profile.isDiff && this.changeColours(faded) };

		this.rows.forEach((row, depth) => {
			const y = this.topOf(depth) - scrolled;

			if (y > -ROW && y < this.viewHeight)
				row.forEach(place => this.paintBox(context, place, y, looks));
		});
		if (this.picture.span) {
			context.clearRect(0, 0, this.width, ROW);
			paintAxis(context, ...this.picture.span.map(time => time - profile.start), 0, this.width, ROW);
		}
		this.point(this.cursor);
	}

	// --- Pointing

	placeAt({ offsetX, offsetY }) {
		const y = offsetY + this.window.scrollTop;
		const row = this.rows[Math.floor((this.growsUp ? this.height - y : y) / ROW)] || [];

		return row.find(({ x, width }) => offsetX >= x && offsetX < x + Math.max(width, 1));
	}

	// Without an event, the tooltip stands at the frame.
	point(place, event) {
		const outline = byId('outline');

		if (!place && !outline.hidden)
			hideTooltip();
		outline.hidden = !place;
		this.canvas.style.cursor = place ? 'pointer' : '';
		if (!place)
			return;
		Object.assign(outline.style, { left: place.x + 'px', top: this.topOf(place.box.depth) + 'px',
			width: place.width + 'px', height: ROW - 1 + 'px' });

		const { left, top } = outline.getBoundingClientRect();

		showTooltip(describe(this.view, place.box),
			event ? event.clientX : left, event ? event.clientY : top + ROW / 2);
	}

	// --- Keys

	home() {
		return maxBy(this.rows[this.picture.span ? 1 : this.picture.depth] || [], place => place.width);
	}

	moveTo(place) {
		this.cursor = place;
		if (place)
			this.scrollTo(place.box.depth, 2 * ROW);
		this.point(place);
	}

	// The widest frame that touches the cursor's in a row.
	across(depth) {
		const { x, width } = this.cursor, slack = 0.01;

		return maxBy((this.rows[depth] || []).filter(place =>
			place.x < x + width - slack && place.x + place.width > x + slack), place => place.width);
	}

	neighbour(key) {
		const { depth } = this.cursor.box, inwards = this.growsUp ? -1 : 1;
		const row = [...this.rows[depth]].sort((a, b) => a.x - b.x), at = row.indexOf(this.cursor);

		return { ArrowLeft: row[at - 1], ArrowRight: row[at + 1], ArrowUp: this.across(depth - inwards),
			ArrowDown: this.across(depth + inwards), Home: this.home() }[key];
	}

	press(event) {
		if (hasModifier(event) || !/^(Arrow.*|Home|Enter|Backspace| )$/.test(event.key) || !this.home())
			return;
		event.preventDefault();
		if (!this.cursor)
			this.moveTo(this.home());
		else if (event.key === 'Enter')
			this.onZoom(this.cursor.box);
		else if (event.key === 'Backspace')
			this.onZoom(this.picture.parent);
		else if (event.key === ' ')
			this.onPick(this.cursor.box.id);
		else
			this.moveTo(this.neighbour(event.key) || this.cursor);
	}
}

// As in the table: what is inlined counts for the function that holds it, unless it is listed apart.
function selfOf(view, box) {
	const { functions } = view.profile, boxes = [box];
	let self = 0;

	if (box.node === undefined || !view.listsInlined && functions[box.id].isInlined)
		return 0;
	for (const each of boxes) {
		self += each.sums.self.own(each.node);
		each.children.filter(child => !view.listsInlined && functions[child.id].isInlined)
			.forEach(child => boxes.push(child));
	}
	return self;
}

function describeChange(view, { value, other }) {
	const { sides, shares, totals } = view.comparison;
	const [before, after] = sides(value, other), [oldShare, newShare] = shares(value, other);

	return [
		view.hasCosts && `Cost: ${view.amount(before)} → ${view.amount(after)}` +
			(before ? `, ${formatChange(after / before - 1)}%` : '') +
			(totals[0] ? ` (${formatChange((after - before) / totals[0])}% of the baseline's total)` : ''),
		`Share: ${formatShare(oldShare)} → ${formatShare(newShare)}, ` +
			`${formatChange(newShare - oldShare)} points`,
	];
}

function describe(view, box) {
	const { profile } = view, each = profile.functions[box.id], self = selfOf(view, box);
	const portion = value => `${formatShare(value, view.total)}, ${view.amount(value)}`;

	return [
		each.name,
		box.depth && [each.kind.label, each.binary].filter(Boolean).join(', '),
		`Total: ${portion(box.value)}${box.count ? ` (${formatCount(box.count, 'sample')})` : ''}`,
		self && `Self: ${portion(self)}`,
		box.waiting && `Running: ${view.amount(box.value - box.waiting)}, waiting: ${view.amount(box.waiting)}`,
		box.range && `At ${formatTime(box.range[0] - profile.start)}`,
		...profile.isDiff ? describeChange(view, box) : [],
	];
}
