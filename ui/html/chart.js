// The flame chart: the stacks of one thread in the order of time. A box lasts while its frame stays on the stack.
/* global MIN_BOX_WIDTH, maxBy */
/* exported Chart */
'use strict';

// So that a lone sample shows in a long recording.
const MIN_SAMPLE_WIDTH = 1.5;

// Samples further apart than this many of their usual intervals have a gap between them.
const LONGEST_PAUSE = 1.5;

class Chart {
	// `mask`, unless null, says which stacks count.
	constructor(tree, selection, mask) {
		const { profile, range, trackWeights } = selection, { stack, time } = profile.cells;
		const busyness = thread => thread.tracks.reduce((sum, track) =>
			sum + (trackWeights.get(track) || 0) * (track.event.isWait ? Number.EPSILON : 1), 0);

		this.tree = tree;
		this.depth = 0;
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

	// As Box.layOut(). The root's row stays empty, for the axis.
	layOut(width) {
		if (!this.value)
			return [];

		const { label, parent, end } = this.tree, [from, to] = this.span, scale = width / (to - from);
		const rows = [[]], marks = []; // for each open frame, how things stood when it opened
		let now = from, top = 0, value = 0, waiting = 0, count = 0, last = null;
		const close = () => {
			const depth = marks.length, mark = marks.pop(), room = (now - mark.start) * scale;

			while (room >= MIN_BOX_WIDTH && rows.length <= depth)
				rows.push([]);
			if (room >= MIN_BOX_WIDTH)
				rows[depth].push({ x: (mark.start - from) * scale, width: room, box: {
					id: label[top], depth, range: [mark.earliest, last.end], other: 0,
					value: value - mark.value, waiting: waiting - mark.waiting,
					count: count - mark.count,
				} });
			top = parent[top];
		};

		for (const sample of this.samples) {
			const { node, isWait } = sample;
			const begins = Math.max(now, this.startOf(sample, MIN_SAMPLE_WIDTH / scale));
			const pauses = begins - now > (LONGEST_PAUSE - (isWait ? 0 : 1)) * this.interval;
			const mark = { start: pauses || isWait ? begins : now,
				earliest: isWait ? sample.start + 1 : sample.end,
				value, waiting, count };

			while (top && (pauses || node < top || node >= end[top]))
				close();
			for (let inner = node; inner !== top; inner = parent[inner])
				marks.push(mark);
			top = node;
			value += sample.weight;
			waiting += isWait ? sample.weight : 0;
			count += sample.count;
			now = sample.end;
			last = sample;
		}
		while (top)
			close();
		return rows;
	}
}
