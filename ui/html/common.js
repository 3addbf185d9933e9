// What all parts of the page use. Names reach the document only as text, through element().
/* exported ROW, byId, element, swatch, cssColour, mixColours, themeColour, sizeCanvas, onDrag, connectDivider */
/* exported showTooltip, hideTooltip, groupBy, maxBy, clamp, Memo, hasModifier */
'use strict';

const ROW = 18;

const byId = id => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const hasModifier = event => event.ctrlKey || event.metaKey || event.altKey;
const maxBy = (items, keyOf) => items.reduce((best, item) => keyOf(item) > keyOf(best) ? item : best, items[0]);

function groupBy(items, keyOf) {
	const groups = new Map();

	for (const item of items)
		(groups.get(keyOf(item)) || groups.set(keyOf(item), []).get(keyOf(item))).push(item);
	return [...groups.values()];
}

// Keeps the last result under each name, for as long as what it was made from stays the same.
class Memo {
	constructor() {
		this.entries = new Map();
	}

	get(name, inputs, make) {
		const known = this.entries.get(name);

		if (!known || known.inputs.some((input, at) => input !== inputs[at]))
			this.entries.set(name, { inputs, result: make() });
		return this.entries.get(name).result;
	}
}

function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);

	made.append(...children);
	return made;
}

const cssColour = rgb => '#' + rgb.toString(16).padStart(6, '0');
const themeColour = name => getComputedStyle(document.body).getPropertyValue('--' + name).trim();

function mixColours(from, to, part) {
	const channel = shift => Math.round((from >> shift & 255) * (1 - part) + (to >> shift & 255) * part) << shift;

	return channel(16) | channel(8) | channel(0);
}

function swatch(colour) {
	const square = element('i');

	square.style.background = typeof colour === 'number' ? cssColour(colour) : colour;
	return square;
}

// Clears the canvas, and returns a context that counts in CSS pixels.
function sizeCanvas(canvas, width, height) {
	const context = canvas.getContext('2d');
	const size = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };

	if (canvas.width !== size.width || canvas.height !== size.height)
		Object.assign(canvas, size);
	canvas.style.height = height + 'px';
	context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
	context.clearRect(0, 0, width + 1, height + 1);
	context.font = '12px system-ui, sans-serif';
	context.textBaseline = 'middle';
	return context;
}

// `move` and `end` get the first event of a drag and the latest.
function onDrag(target, move, end) {
	let first = null;

	target.addEventListener('pointerdown', event => {
		first = event.button ? null : event;
		target.setPointerCapture(event.pointerId);
	});
	target.addEventListener('pointermove', event => first && move(first, event));
	target.addEventListener('pointerup', event => first && end && end(first, event));
	target.addEventListener('lostpointercapture', () => {
		first = null;
	});
}

// `side` is 1 if the pane lies above the divider, and -1 if below.
function connectDivider(divider, pane, side) {
	const grow = by => {
		pane.style.height = clamp(pane.offsetHeight + side * by, 2 * ROW, 0.7 * innerHeight) + 'px';
	};

	divider.addEventListener('mousedown', event => event.preventDefault());
	onDrag(divider, (first, last) => grow(last.clientY - divider.getBoundingClientRect().top));
	divider.addEventListener('keydown', event => {
		if (event.key === 'ArrowUp' || event.key === 'ArrowDown')
			grow(event.key === 'ArrowUp' ? -2 * ROW : 2 * ROW);
	});
}

function hideTooltip() {
	byId('tooltip').hidden = true;
}

function showTooltip(lines, x, y) {
	const tooltip = byId('tooltip'), gap = 14;

	tooltip.replaceChildren(...lines.filter(Boolean).map(line => element('div', {}, line)));
	tooltip.hidden = false;

	const { offsetWidth: width, offsetHeight: height } = tooltip;

	tooltip.style.left = Math.max(0, Math.min(x + gap, innerWidth - width - gap)) + 'px';
	tooltip.style.top = Math.max(0, y + (y + gap + height < innerHeight ? gap : -gap - height)) + 'px';
}
