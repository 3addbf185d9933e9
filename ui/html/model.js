// The profile that html.c wrote, and the sums of a selection from it. Each step is one pass over typed arrays.
/* exported Profile, Sample */
'use strict';

// A cell: its node as a step from the last cell's, its track, its slot of time, its weight and its samples.
const CELL_SIZE = 5;

// Nodes are in preorder, so the descendants of n are those from n + 1 to before end[n].
class Profile {
	constructor(data) {
		const { nodes, frames, cells, ...rest } = data;

		Object.assign(this, rest);
		this.cells = Float64Array.from(cells);
		this.frames = frames.map(([kind, running, waiting, binary, name, label = name]) => ({
			kind: data.kinds[kind], running, waiting, binary, name, label,
		}));
		this.size = nodes.length / 2;
		this.frame = new Int32Array(this.size);
		this.parent = new Int32Array(this.size);
		this.end = new Int32Array(this.size);
		for (let node = this.size; node--;) {
			const parent = node - nodes[2 * node + 1];

			this.frame[node] = nodes[2 * node];
			this.parent[node] = parent;
			this.end[node] = this.end[node] || node + 1;
			this.end[parent] = Math.max(this.end[parent], this.end[node]);
		}
	}

	forEachCell(visit) {
		const cells = this.cells;

		for (let at = 0, node = 0; at < cells.length; at += CELL_SIZE) {
			node += cells[at];
			visit(node, cells[at + 1], cells[at + 2], cells[at + 3], cells[at + 4]);
		}
	}

	// For each node, whether it or a caller of it has one of the marked frames.
	nodesUnder(marks) {
		const under = new Uint8Array(this.size);

		for (let node = 1; node < this.size; node++)
			under[node] = under[this.parent[node]] | marks[this.frame[node]];
		return under;
	}
}

// A quantity of each node's own, stored as running sums so that any subtree's is a difference.
class Sums {
	constructor(profile) {
		this.end = profile.end;
		this.before = new Float64Array(profile.size + 1);
	}

	add(node, amount) {
		this.before[node + 1] += amount;
	}

	finish() {
		for (let node = 1; node < this.before.length; node++)
			this.before[node] += this.before[node - 1];
	}

	own(node) {
		return this.before[node + 1] - this.before[node];
	}

	total(node) {
		return this.before[this.end[node]] - this.before[node];
	}
}

// The part of a profile that the user selected. In a comparison `value` is the side that gives the widths.
class Sample {
	constructor(profile, { events, wantsThread, range, showsBaseline }) {
		this.profile = profile;
		this.range = range;
		this.showsBaseline = showsBaseline;
		this.isTime = profile.events[events[0]].isTime;
		this.isMixed = events.length > 1;
		this.wanted = profile.tracks.map(track => events.includes(track.event) && wantsThread(track));
		this.waits = profile.tracks.map(track => profile.events[track.event].isOffCpu);
		[this.value, this.waiting, this.other, this.count] = [0, 0, 0, 0].map(() => new Sums(profile));
		this.waitCount = 0;
		profile.forEachCell((node, track, slot, weight, count) => {
			if (!this.wanted[track] || range && (slot < range[0] || slot >= range[1]))
				return;
			if (Boolean(profile.tracks[track].isBaseline) !== showsBaseline) {
				this.other.add(node, weight);
				return;
			}
			this.value.add(node, weight);
			if (this.waits[track]) {
				this.waiting.add(node, weight);
				this.waitCount += count;
			} else {
				this.count.add(node, count);
			}
		});
		[this.value, this.waiting, this.other, this.count].forEach(sums => sums.finish());
		this.total = this.value.total(0);
		this.otherTotal = this.other.total(0);
	}

	// [in the baseline, in the new recording]
	shares(value, other) {
		const shares = [other / this.otherTotal || 0, value / this.total || 0];

		return this.showsBaseline ? shares.reverse() : shares;
	}

	change(value, other) {
		const growth = (value / this.total || 0) - (other / this.otherTotal || 0);

		return this.showsBaseline ? -growth : growth;
	}

	largestChange() {
		const { value, other } = this;
		let largest = 0;

		for (let node = 0; node < this.profile.size; node++)
			largest = Math.max(largest, Math.abs(this.change(value.total(node), other.total(node))));
		return largest;
	}

	shareOf(nodes) {
		let sum = 0;

		for (let node = 0; node < nodes.length; node++)
			sum += nodes[node] * this.value.own(node);
		return sum / this.total || 0;
	}

	// For each slot of time, whatever the range. `matches` may be null.
	history(matches) {
		const [running, waiting, matched] = [0, 0, 0].map(() => new Float64Array(this.profile.slotCount));

		this.profile.forEachCell((node, track, slot, weight) => {
			if (!this.wanted[track])
				return;
			(this.waits[track] ? waiting : running)[slot] += weight;
			matched[slot] += matches ? matches[node] * weight : 0;
		});
		return { running, waiting, matched };
	}

	// A recursive function counts once for each stack that it is in.
	functions() {
		const { frames, frame, end, size } = this.profile;
		const rows = frames.map((each, id) => ({ id, frame: each, own: 0, total: 0, waiting: 0, otherOwn: 0,
			otherTotal: 0, countedTo: 0 }));

		for (let node = 1; node < size; node++) {
			const row = rows[frame[node]];

			row.own += this.value.own(node);
			row.otherOwn += this.other.own(node);
			if (node < row.countedTo)
				continue;
			row.countedTo = end[node];
			row.total += this.value.total(node);
			row.waiting += this.waiting.total(node);
			row.otherTotal += this.other.total(node);
		}
		return rows.filter(row => row.frame.kind.hasRow && (row.total || row.otherTotal));
	}
}
