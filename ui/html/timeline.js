// The selected events and threads over time, and the range that the user drags across it.
/* global byId, cssColour, themeColour, sizeCanvas, onDrag */
/* exported Timeline */
'use strict';

const AXIS_HEIGHT = 16;
const MIN_TICK_DISTANCE = 80;
const MIN_DRAG = 3;

class Timeline {
	constructor(profile, onRange) {
		this.profile = profile;
		this.canvas = byId('timeline');
		this.canvas.hidden = profile.slotCount < 2;
		onDrag(this.canvas, (first, last) => {
			this.range = this.rangeOf(first, last);
			this.paint();
		}, (first, last) => onRange(this.rangeOf(first, last)));
		new ResizeObserver(() => this.history && this.paint()).observe(this.canvas);
	}

	show(sample, matches) {
		this.history = sample.history(matches);
		this.range = sample.range;
		this.paint();
	}

	// [first slot, the slot after the last], or null for a click.
	rangeOf(first, last) {
		const { left, width } = this.canvas.getBoundingClientRect(), count = this.profile.slotCount;
		const slots = [first, last].map(({ clientX }) =>
			Math.max(0, Math.min(count - 1, Math.floor((clientX - left) / width * count))));

		return Math.abs(first.clientX - last.clientX) < MIN_DRAG ? null :
			[Math.min(...slots), Math.max(...slots) + 1];
	}

	paintAxis(context, width, floor) {
		const span = this.profile.slotCount * this.profile.slotNs, least = span * MIN_TICK_DISTANCE / width;
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
		const [size, unit] = span >= 2e9 ? [1e9, 's'] : [1e6, 'ms'];

		context.fillStyle = themeColour('faint');
		context.font = '11px system-ui, sans-serif';
		for (let time = 0; time < span; time += step) {
			const x = Math.round(time / span * width), label = `${time / size} ${unit}`;

			context.fillRect(x, floor, 1, 6);
			if (x + 4 + context.measureText(label).width < width)
				context.fillText(label, x + 4, floor + AXIS_HEIGHT / 2 + 1);
		}
	}

	paint() {
		const { clientWidth: width, clientHeight: height } = this.canvas;
		const context = sizeCanvas(this.canvas, width, height), floor = height - AXIS_HEIGHT;
		const { running, waiting, matched } = this.history;
		const both = running.map((value, slot) => value + waiting[slot]), scale = floor / Math.max(...both);
		const edge = slot => Math.round(slot / both.length * width);
		const look = this.profile.kinds.find(kind => kind.label === 'user');
		const bars = (values, style) => {
			context.fillStyle = style;
			values.forEach((value, slot) =>
				context.fillRect(edge(slot), floor, edge(slot + 1) - edge(slot), -value * scale));
		};

		if (!width)
			return;
		context.fillStyle = themeColour('panel');
		context.fillRect(0, 0, width, floor);
		bars(both, cssColour(look.waiting));
		bars(running, cssColour(look.running));
		bars(matched, themeColour('match'));
		this.paintAxis(context, width, floor);
		if (!this.range)
			return;

		const [left, right] = this.range.map(edge);

		context.strokeStyle = themeColour('accent');
		context.fillStyle = themeColour('paper');
		context.globalAlpha = 0.65;
		context.fillRect(0, 0, left, floor);
		context.fillRect(right, 0, width - right, floor);
		context.globalAlpha = 1;
		context.strokeRect(left + 0.5, 0.5, right - left - 1, floor - 1);
	}
}
