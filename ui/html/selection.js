// The weights of the samples that the user selected, and their sums in a tree.
/* exported SampleSelection, Sums, functionRows */
'use strict';

// By stack. In a comparison `value` is the side that gives the widths, and `other` the other.
class SampleSelection {
	constructor(profile, events, group, range, showsBaseline) {
		const { stack, count, time, lifetime } = profile.cells, { isLive } = events[0];

		// As in a report, the blocks in use are those at the end of the range.
		const moment = isLive && profile.allocations && range && range[1] < profile.end ? range[1] : null;
		const sources = moment === null ? events : [profile.allocations];
		const span = !isLive ? range : moment === null ? null : [-Infinity, moment];

		Object.assign(this, { profile, events, group, range, moment, showsBaseline, unit: events[0].unit });
		this.isMixed = events.length > 1;
		this.tracks = group.tracks.filter(track => sources.includes(track.event));
		this.trackWeights = new Map();
		this.hasWaits = events.some(event => event.isWait);
		[this.value, this.count, this.other, this.waiting, this.waits] =
			[true, true, profile.isDiff, this.hasWaits, this.hasWaits]
				.map(isNeeded => isNeeded ? new Float64Array(profile.tree.leaf.length) : null);
		for (const track of this.tracks) {
			const isOther = track.isBaseline !== showsBaseline, { isWait } = track.event;
			const weights = isOther ? this.other : this.value, counts = isWait ? this.waits : this.count;
			let sum = 0;

			profile.forEachCell(track, span, (cell, weight) => {
				if (moment !== null && time[cell] + lifetime[cell] <= moment)
					return;
				weights[stack[cell]] += weight;
				sum += weight;
				if (isOther)
					return;
				counts[stack[cell]] += count[cell];
				if (isWait)
					this.waiting[stack[cell]] += weight;
			});
			this.trackWeights.set(track, sum);
		}
	}

	// Of the stacks that both masks hold. Either may be null.
	sum(mask, otherMask) {
		const { value } = this;
		let sum = 0;

		for (let stack = 0; stack < value.length; stack++)
			sum += (mask ? mask[stack] : 1) * (otherMask ? otherMask[stack] : 1) * value[stack];
		return sum;
	}
}

// One quantity as running sums over the tree's stacks, so that any subtree's is a difference.
class RunningSum {
	constructor({ first, end, order }, weights, mask) {
		const before = new Float64Array(order.length + 1);

		for (let at = 0; at < order.length; at++)
			before[at + 1] = before[at] + (!mask || mask[order[at]] ? weights[order[at]] : 0);
		Object.assign(this, { first, end, before });
	}

	own(node) {
		return this.before[this.first[node + 1]] - this.before[this.first[node]];
	}

	total(node) {
		return this.before[this.first[this.end[node]]] - this.before[this.first[node]];
	}
}

const NOTHING = { own: () => 0, total: () => 0 };

// `mask`, unless null, says which stacks count.
class Sums {
	constructor(tree, selection, mask) {
		const sumOf = (of, weights) => weights ? new RunningSum(of, weights, mask) : NOTHING;

		this.tree = tree;
		this.selection = selection;
		for (const name of ['value', 'waiting', 'other', 'count', 'waits'])
			this[name] = sumOf(tree, selection[name]);
		[this.self, this.otherSelf] = tree.selfTree === tree ? [this.value, this.other] :
			[selection.value, selection.other].map(weights => sumOf(tree.selfTree, weights));
	}
}

// A recursive function counts once for each stack that it is in.
function functionRows({ tree, selection, value, waiting, other, self, otherSelf }) {
	const { label, end, size } = tree, { functions, isDiff } = selection.profile;
	const rows = functions.map(each =>
		({ function: each, own: 0, total: 0, waiting: 0, otherOwn: 0, otherTotal: 0 }));
	const countedTo = new Int32Array(functions.length), { hasWaits } = selection;

	for (let node = 1; node < size; node++) {
		const total = value.total(node), otherTotal = isDiff ? other.total(node) : 0, row = rows[label[node]];

		if (!total && !otherTotal) {
			node = end[node] - 1;
			continue;
		}
		row.own += self.own(node);
		if (isDiff)
			row.otherOwn += otherSelf.own(node);
		if (node < countedTo[label[node]])
			continue;
		countedTo[label[node]] = end[node];
		row.total += total;
		row.otherTotal += otherTotal;
		if (hasWaits)
			row.waiting += waiting.total(node);
	}
	return rows.filter(row => row.function.kind.role !== 'thread' && (row.total || row.otherTotal));
}
