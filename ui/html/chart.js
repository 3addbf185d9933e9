// The flame chart: the stacks of one thread in the order of time. A box lasts while its frame stays on the stack.
/* global MIN_BOX_WIDTH, maxBy */
/* exported Chart */
'use strict';

// So that a lone sample shows in a long recording.
const MIN_SAMPLE_WIDTH = 1.5;

// Samples further apart than this many of their usual intervals have a gap between them.
const LONGEST_PAUSE = 1.5;

// Of the samples in one pixel, this many decide which stack is drawn there.
const MOST_VOTES = 15;

// Its numbers are those of the samples in its time that have its frame. They are summed when asked for.
class ChartBox {
	constructor(chart, node, depth, first, end) {
		const [earliest, latest] = [chart.samples[first], chart.samples[end - 1]];

		Object.assign(this, { chart, top: node, depth, first, end, id: chart.tree.label[node] });
		this.range = [earliest.isWait ? earliest.start + 1 : earliest.end, latest.end];
	}

	get sums() {
		const { samples, tree } = this.chart;

		if (this.known)
			return this.known;
		this.known = { value: 0, waiting: 0, count: 0 };
		for (let at = this.first; at < this.end; at++) {
			const { node, weight, count, isWait } = samples[at];

			if (node < this.top || node >= tree.end[this.top])
				continue;
			this.known.value += weight;
			this.known.waiting += isWait ? weight : 0;
			this.known.count += count;
		}
		return this.known;
	}

	get value() {
		return this.sums.value;
	}

	get waiting() {
		return this.chart.hasWaits ? this.sums.waiting : 0;
	}

	get count() {
		return this.sums.count;
	}
}

class Chart {
	// `mask`, unless null, says which stacks count.
	constructor(tree, selection, mask) {
		const { profile, range, trackWeights } = selection, { stack, time } = profile.cells;
		const busyness = thread => thread.tracks.reduce((sum, track) =>
			sum + (trackWeights.get(track) || 0) * (track.event.isWait ? Number.EPSILON : 1), 0);

		this.tree = tree;
		this.depth = 0;
		this.hasWaits = selection.hasWaits;
		this.thread = maxBy(selection.group.threads, busyness);
		this.samples = [];
		for (const track of this.thread.tracks.filter(each => trackWeights.has(each))) {
			const { isWait } = track.event;

			profile.forEachCell(track, range, (cell, weight) => {
				const end = isWait && range ? Math.min(time[cell], range[1]) : time[cell];

				if (tree.leaf[stack[cell]] > 0 && (!mask || mask[stack[cell]]))
					this.samples.push({ node: tree.leaf[stack[cell]], isWait, weight, end,
						start: isWait ? end - weight : profile.startOf(track, cell),
						count: isWait ? 0 : profile.cells.count[cell] });
			});
		}
		this.samples.sort((a, b) => a.end - b.end);
		this.interval = selection.events[0].interval || this.usualGap();
		this.value = this.samples.reduce((sum, sample) => sum + sample.weight, 0);
		if (this.value)
			this.span = [this.startOf(this.samples[0], 0), this.samples[this.samples.length - 1].end];
	}

	usualGap() {
		const gaps = Float64Array.from(this.samples.slice(1),
			(sample, at) => sample.end - this.samples[at].end);

		return gaps.sort()[gaps.length >> 1] || 1;
	}

	startOf({ start, end, isWait }, least) {
		return isWait ? start : Math.min(start < end ? start : end - this.interval, end - least);
	}

	// The end of the samples that share a pixel with the first.
	columnEnd(first, pixel) {
		const { samples } = this, { start, end } = samples[first];
		let next = first + 1;

		while (end - start < pixel && next < samples.length && samples[next].end - end < pixel)
			next++;
		return next;
	}

	// In preorder, the median lies under every frame that most of them have. So a rare stack cuts no box in two.
	typicalNode(first, end) {
		const count = Math.min(end - first, MOST_VOTES), step = (end - first) / count;
		const nodeAt = (_, at) => this.samples[first + Math.floor(at * step)].node;

		return Int32Array.from({ length: count }, nodeAt).sort()[count >> 1];
	}

	// As Box.layOut(). The root's row stays empty, for the axis.
	layOut(width) {
		if (!this.value)
			return [];

		const { samples, tree: { parent, end } } = this, [from, to] = this.span, scale = width / (to - from);
		const rows = [[]], opened = []; // the time and the first sample of each open frame
		let now = from, top = 0, first = 0;
		const close = () => {
			const depth = opened.length, [start, since] = opened.pop(), room = (now - start) * scale;

			while (rows.length <= depth)
				rows.push([]);
			if (room >= MIN_BOX_WIDTH)
				rows[depth].push({ x: (start - from) * scale, width: room,
					box: new ChartBox(this, top, depth, since, first) });
			top = parent[top];
		};

		while (first < samples.length) {
			const next = this.columnEnd(first, 1 / scale), node = this.typicalNode(first, next);
			const { isWait } = samples[first];
			const begins = Math.max(now, this.startOf(samples[first], MIN_SAMPLE_WIDTH / scale));
			const pauses = begins - now > (LONGEST_PAUSE - (isWait ? 0 : 1)) * this.interval;

			while (top && (pauses || node < top || node >= end[top]))
				close();
			for (let inner = node; inner !== top; inner = parent[inner])
				opened.push([pauses || isWait ? begins : now, first]);
			top = node;
			now = samples[next - 1].end;
			first = next;
		}
		while (top)
			close();
		return rows;
	}
}
