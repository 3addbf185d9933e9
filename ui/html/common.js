// What all parts of the page use. Names reach the document only as text, through element().
/* exported byId, element, swatch, cssColour, mixColours, themeColour, sizeCanvas, onDrag */
/* exported formatTime, formatAmount, formatShare, formatChange, formatCount */
'use strict';

const FONT = '12px system-ui, sans-serif';

const byId = id => document.getElementById(id);

function element(tag, properties, ...children) {
	const made = Object.assign(document.createElement(tag), properties);

	made.append(...children);
	return made;
}

const cssColour = rgb => '#' + rgb.toString(16).padStart(6, '0');
const themeColour = name => getComputedStyle(document.body).getPropertyValue('--' + name);

function mixColours(from, to, part) {
	const channel = shift => Math.round((from >> shift & 255) * (1 - part) + (to >> shift & 255) * part) << shift;

	return channel(16) | channel(8) | channel(0);
}

function swatch(rgb) {
	const square = element('i');

	square.style.background = cssColour(rgb);
	return square;
}

// Clears the canvas, and returns a context that counts in CSS pixels.
function sizeCanvas(canvas, width, height) {
	const context = canvas.getContext('2d');

	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = FONT;
	context.textBaseline = 'middle';
	return context;
}

// `move` and `end` get the first event of a drag and the latest.
function onDrag(target, move, end) {
	let first = null;

	target.addEventListener('pointerdown', event => {
		first = event.button ? null : event;
		target.setPointerCapture(event.pointerId);
		event.preventDefault();
	});
	target.addEventListener('pointermove', event => first && move(first, event));
	target.addEventListener('pointerup', event => first && end && end(first, event));
	target.addEventListener('lostpointercapture', () => {
		first = null;
	});
}

function formatTime(ns) {
	const [size, unit] = ns >= 1e9 ? [1e9, 's'] : ns >= 1e6 || !ns ? [1e6, 'ms'] : [1e3, 'µs'];

	return `${(ns / size).toFixed(size === 1e9 ? 2 : 1)} ${unit}`;
}

const wholeNumbers = new Intl.NumberFormat('en-US');
const largeNumbers = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 4 });

function formatAmount(amount, isTime) {
	return isTime ? formatTime(amount) : (amount < 1e6 ? wholeNumbers : largeNumbers).format(amount);
}

const formatCount = (count, noun) => `${wholeNumbers.format(count)} ${noun}${count === 1 ? '' : 's'}`;
const formatShare = share => (100 * share).toFixed(2) + '%';

function formatChange(change) {
	const points = Math.abs(100 * change).toFixed(2);

	return (Number(points) ? change > 0 ? '+' : '−' : '') + points;
}
