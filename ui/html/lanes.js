// One row of the timeline: what a thread or a group of them did in each column of pixels.
/* global cssColour, themeColour, formatTime, formatAmount */
/* exported Lane, HeapLane, stateColours */
'use strict';

const WIDE_SAMPLE = 4;
const FRAMES_SHOWN = 6;

function stateColours({ kinds }) {
	const [native, marker] = ['native', 'marker'].map(role => kinds.find(kind => kind.role === role));

	return { running: cssColour(native.running), blocked: cssColour(native.waiting),
		queued: cssColour(marker.waiting) };
}

class Lane {
	constructor(profile, group, events, [from, to], width) {
		Object.assign(this, { profile, group, from, width, scale: width / (to - from),
			marked: null, edges: [] });
		this.tracks = group.tracks.filter(track => events.includes(track.event));
		this.isTime = events[0].isSpan || events[0].interval > 0;
		for (const name of ['running', 'blocked', 'queued', 'matched'])
			this[name] = new Float64Array(width + 1);
		this.tracks.forEach(track => this.addTrack(track, null));
	}

	// `marked`, unless null, says which stacks stand out.
	mark(marked) {
		if (marked === this.marked)
			return;
		this.marked = marked;
		this.matched.fill(0);
		if (marked)
			this.tracks.forEach(track => this.addTrack(track, marked));
	}

	addTrack(track, marked) {
		const { profile, from, scale, width, matched, running, queued, blocked } = this;
		const { slotNs, isQueued, cells: { time, stack, weight, count } } = profile;
		const { isWait, isSpan, interval } = track.event;
		const hasEdges = !marked && !slotNs && this.group.isThread;

		for (let cell = profile.cellAt(track, from - slotNs), end = track.end; cell < end; cell++) {
			if (marked && !marked[stack[cell]])
				continue;

			const right = (time[cell] + slotNs - from) * scale;
			const left = right - (slotNs || (isSpan ? weight[cell] : interval)) * scale;
			const columns = marked ? matched : !isWait ? running : isQueued[stack[cell]] ? queued : blocked;

			if (left > width)
				break;
			this.spread(columns, left, right, !isSpan && interval ? count[cell] * interval : weight[cell]);
			if (hasEdges && right - left >= WIDE_SAMPLE)
				this.edges.push(right);
		}
	}

	spread(columns, left, right, amount) {
		const last = Math.min(this.width, Math.floor(right));

		if (left >= last) {
			columns[last] += amount;
			return;
		}
		for (let x = Math.max(0, Math.floor(left)); x <= last; x++)
			columns[x] += amount * (Math.min(right, x + 1) - Math.max(left, x)) / (right - left);
	}

	// A thread's lane is full while the thread exists. Waits are exact, so they take their room first.
	paint(context, left, top, height, marked) {
		this.mark(marked);

		const { running, blocked, queued, matched, width } = this, colours = stateColours(this.profile);
		const most = running.reduce((largest, value, x) =>
			Math.max(largest, value + blocked[x] + queued[x]), 0);
		const full = !this.isTime ? most :
			this.group.isThread ? 1 / this.scale : Math.max(most, 1 / this.scale);
		const bars = (colour, amountAt) => {
			context.fillStyle = colour;
			for (let x = 0, start = 0, before = 0; x <= width; x++) {
				const amount = x < width ? amountAt(x) + (x === width - 1 ? amountAt(width) : 0) : 0;
				const tall = amount > 0 ?
					Math.max(2, Math.round(height * Math.min(1, amount / full))) : 0;

				if (tall === before)
					continue;
				context.fillRect(left + start, top + height - before, x - start, before);
				[start, before] = [x, tall];
			}
		};
		const ran = x => this.group.isThread && this.isTime ?
			Math.min(running[x], Math.max(0, full - blocked[x] - queued[x])) : running[x];

		context.fillStyle = themeColour('panel');
		context.fillRect(left, top, width, height);
		context.save();
		context.globalAlpha *= this.marked ? 0.3 : 1;
		bars(colours.blocked, x => blocked[x] && ran(x) + queued[x] + blocked[x]);
		bars(colours.queued, x => queued[x] && ran(x) + queued[x]);
		bars(colours.running, x => ran(x) > full * 1e-9 ? ran(x) : 0);
		context.restore();
		bars(themeColour('match'), x => matched[x]);
		this.edges.forEach(x => context.clearRect(left + Math.round(x) - 1, top, 1, height));
	}

	// What is needed of a cell. `range` selects it alone.
	sampleOf(track, cell) {
		const end = this.profile.cells.time[cell], start = this.profile.startOf(track, cell);

		return { track, cell, start, end, range: [track.event.isWait ? start + 1 : end, end] };
	}

	// The sample or wait under a time, if it is told apart from its neighbours.
	sampleAt(time) {
		const slack = 2 / this.scale;

		if (!this.group.isThread || this.profile.slotNs)
			return null;

		const near = this.tracks.flatMap(track => {
			const first = this.profile.cellAt(track, time - slack);

			return [first, first + 1, first + 2].filter(cell => cell < track.end)
				.map(cell => this.sampleOf(track, cell));
		}).filter(({ start }) => start <= time + slack);

		return near.find(({ track, start, end }) => track.event.isWait && start <= time && time <= end) ||
			near.find(({ start, end }) =>
				start <= time && time <= end && (end - start) * this.scale >= WIDE_SAMPLE) ||
			(near.length === 1 ? near[0] : null);
	}

	// The next one that ends after a time or, if `direction` is negative, before it.
	sampleBeside(time, direction) {
		return this.tracks.flatMap(track => {
			const cell = direction > 0 ? this.profile.cellAt(track, time + 1) :
				this.profile.cellAt(track, time) - 1;

			return cell >= track.first && cell < track.end ? [this.sampleOf(track, cell)] : [];
		}).sort((a, b) => direction * (a.end - b.end))[0];
	}

	describe(time, sample) {
		const { profile, group } = this, { stack, weight } = profile.cells;
		const lines = [group.label,
			`at ${formatTime(time - profile.start)}${group.isThread && group.names.length > 1 ?
				`, named ${group.names.join(' → ')}` : ''}`];

		if (!sample)
			return lines;

		const { track: { event }, cell } = sample;
		const sites = profile.tree.path(profile.tree.leaf[stack[cell]]).slice(1);
		const state = !event.isWait ? `A sample of ${event.name}` :
			profile.isQueued[stack[cell]] ? 'Waiting for a CPU' : 'Blocked';
		const names = sites.reverse().map(site => profile.functions[profile.sites.owner[site]].label);

		return [...lines, `${state}: ${formatAmount(weight[cell], event.unit)}`,
			...names.slice(0, FRAMES_SHOWN).map(name => `  ${name}`),
			names.length > FRAMES_SHOWN && '  …'];
	}
}

// The bytes in use. In the place of a sample it has a moment, which selects the blocks that were in use then.
class HeapLane {
	constructor(profile, group, [from, to], width) {
		Object.assign(this, { profile, group, from, width, scale: width / (to - from) });
	}

	// The last step that is not later.
	stepAt(time) {
		const { heap } = this.profile;

		return this.profile.cellAt({ first: 0, end: heap.time.length }, Math.floor(time) + 1, heap.time) - 1;
	}

	// [time, bytes] of the most that was in use in a span.
	highest(from, to) {
		const { time, bytes } = this.profile.heap, last = this.stepAt(to);
		let step = this.stepAt(from), best = [Math.round(from), bytes[step] || 0];

		while (++step <= last)
			best = bytes[step] > best[1] ? [time[step], bytes[step]] : best;
		return best;
	}

	paint(context, left, top, height) {
		context.fillStyle = themeColour('panel');
		context.fillRect(left, top, this.width, height);
		context.fillStyle = themeColour('heap');
		for (let x = 0; x < this.width; x++) {
			const [, bytes] = this.highest(this.from + x / this.scale, this.from + (x + 1) / this.scale);

			context.fillRect(left + x, top + height, 1, -height * bytes / this.group.peak);
		}
	}

	momentIn(from, to) {
		const [end, bytes] = this.highest(from, to);

		return this.profile.allocations && { end, bytes, range: [this.profile.start, end], isMoment: true };
	}

	sampleAt(time) {
		return this.momentIn(Math.max(this.profile.start, time - 2 / this.scale), time + 2 / this.scale);
	}

	// The peak on that side.
	sampleBeside(time, direction) {
		return direction > 0 ? this.momentIn(time, this.profile.end) : this.momentIn(this.profile.start, time);
	}

	describe(time, sample) {
		const [end, bytes] = sample ? [sample.end, sample.bytes] : this.highest(time, time);

		return [`${formatAmount(bytes, 'bytes')} in use`, `at ${formatTime(end - this.profile.start)}`,
			sample && 'Click, or press Enter, to see what held it.'];
	}
}
