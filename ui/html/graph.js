// The flame graph: a canvas the size of its window, which shows the rows that are scrolled into it.
/* global byId, element, cssColour, mixColours, sizeCanvas */
/* global formatAmount, formatShare, formatChange, formatCount */
/* exported Graph */
'use strict';

const ROW = 18;
const MIN_BOX_WIDTH = 0.5;
const MIN_LABEL_WIDTH = 26;
const MATCH_STYLE = '#c46bff';
const FADED = 0xe2e2e2;
const LABEL_STYLE = '#1a1a1a';

class Graph {
	constructor(onZoom) {
		this.window = byId('graph');
		this.canvas = byId('frames');
		this.rows = [];
		this.marks = null;
		this.window.addEventListener('scroll', () => this.paint());
		this.canvas.addEventListener('mousemove', event => this.point(event));
		this.canvas.addEventListener('mouseleave', () => this.pointAt(null));
		this.canvas.addEventListener('click', event => {
			const place = this.placeAt(event);

			if (place && place.box !== this.zoom)
				onZoom(place.box);
		});
		new ResizeObserver(() => this.zoom && this.layOut()).observe(this.window);
	}

	// `zoom` fills the width.
	show(zoom, growsUp) {
		const { sample } = zoom;

		if (sample !== this.sample && sample.profile.isDiff)
			this.fullChange = Math.max(sample.largestChange(), sample.profile.change.full);
		Object.assign(this, { zoom, sample, growsUp });
		byId('empty').hidden = sample.total > 0;
		this.layOut(true);
	}

	// For each frame, whether it stands out; or null.
	mark(marks) {
		this.marks = marks;
		this.paint();
	}

	placeChildren({ box, x, width }, row) {
		const scale = width / box.value;
		const spare = box.children.reduce((rest, child) => rest - child.value * scale, width);
		let left = x;

		for (const child of box.children) {
			const room = child.value * scale;

			if (room >= MIN_BOX_WIDTH)
				row.push({ box: child, x: left + (child.isLate ? spare : 0), width: room });
			left += room;
		}
	}

	placeRows(width) {
		this.rows = [];
		for (let box = this.zoom; box && box.value; box = box.parent)
			this.rows.push([{ box, x: 0, width }]);
		this.rows.reverse();
		for (let row = this.rows[this.rows.length - 1]; row;) {
			const next = [];

			row.forEach(place => this.placeChildren(place, next));
			row = next.length && this.rows.push(next) ? next : null;
		}
	}

	// A scroll bar that comes or goes changes the width, and the observer then calls this again.
	layOut(scrollsToZoom) {
		const view = this.window, fromBottom = view.scrollHeight - view.scrollTop - this.viewHeight;

		this.width = view.clientWidth;
		this.viewHeight = view.clientHeight;
		this.placeRows(this.width);
		this.height = Math.max(this.rows.length * ROW, this.viewHeight);
		byId('extent').style.height = this.height + 'px';
		this.canvas.style.height = this.viewHeight + 'px';
		if (scrollsToZoom) {
			const skipped = Math.max(0, this.zoom.depth - 3) * ROW;

			view.scrollTop = this.growsUp ? this.height - this.viewHeight - skipped : skipped;
		} else if (this.growsUp) {
			view.scrollTop = this.height - this.viewHeight - fromBottom;
		}
		this.paint();
	}

	topOf(depth) {
		return this.growsUp ? this.height - (depth + 1) * ROW : depth * ROW;
	}

	changeColour(box) {
		const { same, grown, shrunk } = this.sample.profile.change;
		const change = this.sample.change(box.value, box.other);
		const strength = Math.sqrt(Math.min(1, Math.abs(change) / this.fullChange));

		return mixColours(same, change > 0 ? grown : shrunk, strength);
	}

	paintBox(context, { box, x, width: room }, y) {
		const { frames, isDiff } = this.sample.profile, frame = frames[box.frame];
		const isMarked = this.marks && this.marks[box.frame];
		const width = room > 3 ? room - 1 : room;
		const waiting = isMarked || isDiff ? 0 : width * box.waiting / box.value;
		const fading = this.marks ? 0.7 : box.depth < this.zoom.depth ? 0.5 : 0;
		const style = colour => cssColour(mixColours(colour, FADED, fading));

		context.fillStyle = isMarked ? MATCH_STYLE : style(isDiff ? this.changeColour(box) : frame.running);
		context.fillRect(x, y, width - waiting, ROW - 1);
		if (waiting) {
			context.fillStyle = style(frame.waiting);
			context.fillRect(x + width - waiting, y, waiting, ROW - 1);
		}
		if (width < MIN_LABEL_WIDTH)
			return;
		context.fillStyle = LABEL_STYLE;
		context.fillText(fittingLabel(context, frame, width - 6), x + 3, y + ROW / 2);
	}

	paint() {
		const context = sizeCanvas(this.canvas, this.width, this.viewHeight), scrolled = this.window.scrollTop;

		this.pointAt(null);
		this.rows.forEach((row, depth) => {
			const y = this.topOf(depth) - scrolled;

			if (y > -ROW && y < this.viewHeight)
				row.forEach(place => this.paintBox(context, place, y));
		});
	}

	placeAt({ offsetX, offsetY }) {
		const y = offsetY + this.window.scrollTop;
		const row = this.rows[Math.floor((this.growsUp ? this.height - y : y) / ROW)] || [];

		return row.find(({ x, width }) => offsetX >= x && offsetX < x + Math.max(width, 1));
	}

	pointAt(place) {
		byId('outline').hidden = byId('tooltip').hidden = !place;
		this.canvas.style.cursor = place ? 'pointer' : '';
		if (!place)
			return;
		Object.assign(byId('outline').style, { left: place.x + 'px', top: this.topOf(place.box.depth) + 'px',
			width: place.width + 'px', height: ROW - 1 + 'px' });
		byId('tooltip').replaceChildren(...describe(place.box).map(line => element('div', {}, line)));
	}

	point(event) {
		const tooltip = byId('tooltip'), gap = 14;

		this.pointAt(this.placeAt(event));

		const { offsetWidth: width, offsetHeight: height } = tooltip;
		const fitsBelow = event.clientY + gap + height < innerHeight;

		tooltip.style.left = Math.max(0, Math.min(event.clientX + gap, innerWidth - width - gap)) + 'px';
		tooltip.style.top = Math.max(0, event.clientY + (fitsBelow ? gap : -gap - height)) + 'px';
	}
}

// The whole name, or the shortened one, or its start. No character is narrower than two pixels.
function fittingLabel(context, frame, room) {
	const widthOf = text => context.measureText(text).width;
	const whole = [frame.name, frame.label].find(text => text.length < room / 2 && widthOf(text) <= room);

	if (whole !== undefined)
		return whole;

	let characters = [...frame.label.slice(0, room / 4)], width;

	while (characters.length && (width = widthOf(characters.join('') + '…')) > room)
		characters = characters.slice(0, Math.floor(characters.length * room / width));
	return characters.join('') + '…';
}

function describe(box) {
	const { sample } = box, frame = sample.profile.frames[box.frame];
	const amount = value => formatAmount(value, sample.isTime);
	const portion = value => `${formatShare(value / sample.total)}, ${amount(value)}`;
	const [before, after] = sample.shares(box.value, box.other);

	return [
		frame.name,
		box.parent && [frame.kind.label, frame.binary].filter(Boolean).join(', '),
		`Total: ${portion(box.value)}${box.count ? ` (${formatCount(box.count, 'sample')})` : ''}`,
		box.own && `Self: ${portion(box.own)}`,
		box.waiting && `Running: ${amount(box.value - box.waiting)}, waiting: ${amount(box.waiting)}`,
		sample.profile.isDiff && `Change: ${formatChange(after - before)} points, ` +
			`from ${formatShare(before)} to ${formatShare(after)}`,
	].filter(Boolean);
}
