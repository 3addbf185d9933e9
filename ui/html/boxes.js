// The boxes of a flame graph. Children are made on first use, so the work follows what is wide enough to see.
/* exported MIN_BOX_WIDTH, rootBox */
'use strict';

const MIN_BOX_WIDTH = 0.5;

class Box {
	constructor(sums, parent, id) {
		this.sums = sums;
		this.parent = parent;
		this.id = id; // of its function
		this.depth = parent ? parent.depth + 1 : 0;
		this.value = this.waiting = this.other = this.count = 0;
		this.made = null;
	}

	// The more a child waits, the further right it stands, where its parent is blue.
	get children() {
		if (!this.made) {
			this.made = this.makeChildren();
			this.made.sort((a, b) => a.waiting / a.value - b.waiting / b.value || this.compare(a, b));
		}
		return this.made;
	}

	path() {
		const ids = [];

		for (let box = this; box.parent; box = box.parent)
			ids.push(box.id);
		return ids.reverse();
	}

	// The box at the end of as much of the path as there is. What was hidden or folded since is passed over.
	follow(path) {
		return path.reduce((box, id) => box.children.find(child => child.id === id) || box, this);
	}

	// For each stack, whether it is in the box.
	stacks() {
		const stacks = new Uint8Array(this.sums.tree.leaf.length);

		this.markStacks(stacks);
		return stacks;
	}

	// What mostly waits stands after the gap that the parent's own samples leave.
	placeChildren(x, width, row) {
		const scale = width / this.value, { isMixed } = this.sums.selection;
		const spare = isMixed ? this.children.reduce((rest, child) => rest - child.value * scale, width) : 0;
		let left = x;

		for (const box of this.children) {
			const room = box.value * scale;

			if (room >= MIN_BOX_WIDTH)
				row.push({ box, x: left + (box.waiting > box.value / 2 ? spare : 0), width: room });
			left += room;
		}
	}

	// The places of the boxes at each depth, when this one fills the width.
	layOut(width) {
		const rows = [];

		for (let box = this; box && box.value; box = box.parent)
			rows.push([{ box, x: 0, width }]);
		rows.reverse();
		for (let row = rows[rows.length - 1]; row;) {
			const next = [];

			row.forEach(place => place.box.placeChildren(place.x, place.width, next));
			row = next.length && rows.push(next) ? next : null;
		}
		return rows;
	}
}

// A node of the tree, with its callees in the order of their names.
class CallerBox extends Box {
	constructor(sums, parent, node) {
		super(sums, parent, sums.tree.label[node]);
		this.node = node;
		this.value = sums.value.total(node);
		this.waiting = sums.waiting.total(node);
		this.other = sums.other.total(node);
		this.count = sums.count.total(node);
	}

	makeChildren() {
		const { tree: { end }, value } = this.sums, children = [];

		for (let node = this.node + 1; node < end[this.node]; node = end[node]) {
			if (value.total(node))
				children.push(new CallerBox(this.sums, this, node));
		}
		return children;
	}

	compare(a, b) {
		return a.id - b.id;
	}

	markStacks(stacks) {
		this.sums.tree.markStacks(this.node, this.sums.tree.end[this.node], stacks);
	}
}

// The stacks that end in the same functions, with their callers from the widest down.
class CalleeBox extends Box {
	// `leaves` has a box's numbers for each node in which stacks end.
	constructor(sums, parent, id, leaves) {
		super(sums, parent, id);
		this.leaves = leaves;
		this.pairs = []; // a leaf, and the node of its next frame outwards
	}

	add(leaf, next) {
		const { value, waiting, other, count } = this.leaves[leaf];

		this.pairs.push(leaf, next);
		this.value += value;
		this.waiting += waiting;
		this.other += other;
		this.count += count;
	}

	makeChildren() {
		const { label, parent } = this.sums.tree, pairs = this.pairs, children = new Map();
		let child = null;

		for (let at = 0; at < pairs.length; at += 2) {
			const node = pairs[at + 1], id = label[node];

			if (!node)
				continue;
			child = child && child.id === id ? child : children.get(id);
			if (!child)
				children.set(id, child = new CalleeBox(this.sums, this, id, this.leaves));
			child.add(pairs[at], parent[node]);
		}
		return [...children.values()].filter(box => box.value);
	}

	compare(a, b) {
		return b.value - a.value || a.id - b.id;
	}

	markStacks(stacks) {
		for (let at = 0; at < this.pairs.length; at += 2) {
			const { node } = this.leaves[this.pairs[at]];

			this.sums.tree.markStacks(node, node + 1, stacks);
		}
	}
}

function rootBox(sums, isReversed) {
	if (!isReversed)
		return new CallerBox(sums, null, 0);

	const { tree, value, waiting, other, count } = sums, leaves = [];
	const root = new CalleeBox(sums, null, tree.label[0], leaves);

	for (let node = 1; node < tree.size; node++) {
		if (tree.first[node] === tree.first[node + 1] || !value.own(node) && !other.own(node))
			continue;
		leaves.push({ node, value: value.own(node), waiting: waiting.own(node), other: other.own(node),
			count: count.own(node) });
		root.add(leaves.length - 1, node);
	}
	return root;
}
