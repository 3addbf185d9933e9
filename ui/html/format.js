// Numbers and names as text, and the axis of time.
/* global themeColour */
/* exported formatTime, formatAmount, formatShare, formatChange, formatCount, fittingLabel, paintAxis */
'use strict';

const MIN_TICK_DISTANCE = 90;

const wholeNumbers = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const largeNumbers = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 4 });

const timeUnit = ns => ns >= 1e9 ? [1e9, 's'] : ns >= 1e6 || !ns ? [1e6, 'ms'] : [1e3, 'µs'];

function formatTime(ns) {
	const [size, unit] = timeUnit(ns);

	return `${(ns / size).toFixed(size === 1e9 ? 2 : 1)} ${unit}`;
}

function formatBytes(bytes) {
	const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));

	return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

function formatAmount(amount, unit) {
	if (unit)
		return unit === 'ns' ? formatTime(amount) : formatBytes(amount);
	return (amount < 1e6 ? wholeNumbers : largeNumbers).format(amount);
}

const formatCount = (count, noun) => `${wholeNumbers.format(count)} ${noun}${count === 1 ? '' : 's'}`;

// To the last digit as a report has it, where printf() rounds a tie to the even one.
function formatShare(part, whole = 1) {
	const percent = 100 * part / whole || 0;

	return (percent % 0.5 === 0.125 ? percent - 0.001 : percent).toFixed(2) + '%';
}

function formatChange(change) {
	const points = Math.abs(100 * change).toFixed(2);

	return (Number(points) ? change > 0 ? '+' : '−' : '') + points;
}

// The label, or its start. No character is narrower than two pixels.
function fittingLabel(context, label, room) {
	const widthOf = text => context.measureText(text).width;

	if (label.length < room / 2 && widthOf(label) <= room)
		return label;

	let characters = [...label.slice(0, room / 4)], width;

	while (characters.length && (width = widthOf(characters.join('') + '…')) > room)
		characters = characters.slice(0, Math.floor(characters.length * room / width));
	return characters.join('') + '…';
}

// `from` and `to` count from the profile's start.
function paintAxis(context, from, to, left, width, height) {
	const least = Math.max(1, (to - from) * MIN_TICK_DISTANCE / width), power = 10 ** Math.floor(Math.log10(least));
	const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
	const [size, unit] = timeUnit(to / 2), digits = Math.max(0, Math.ceil(Math.log10(size / step) - 1e-9));

	context.save();
	context.fillStyle = themeColour('faint');
	context.font = '11px system-ui, sans-serif';
	for (let tick = Math.max(0, Math.ceil(from / step)), rest = width; tick * step <= to && rest-- > 0; tick++) {
		const x = Math.round(left + (tick * step - from) / (to - from) * width);
		const label = `${(tick * step / size).toFixed(digits)} ${unit}`;

		context.fillRect(x, height - 7, 1, 6);
		if (x + 4 + context.measureText(label).width < left + width)
			context.fillText(label, x + 4, height / 2);
	}
	context.restore();
}
