// The tree that is drawn. Children are made on first use, so the work follows what is wide enough to see.
/* exported rootBox */
'use strict';

class Box {
	constructor(sample, parent, frame) {
		this.sample = sample;
		this.parent = parent;
		this.frame = frame;
		this.depth = parent ? parent.depth + 1 : 0;
		this.value = this.waiting = this.other = this.count = 0;
		this.made = null;
	}

	// The more a child waits, the further right it stands, where its parent is blue.
	get children() {
		if (!this.made) {
			this.made = this.makeChildren().filter(box => box.value);
			this.made.sort((a, b) => a.waiting / a.value - b.waiting / b.value || this.compare(a, b));
		}
		return this.made;
	}

	// Whether it stands after the gap that its parent's own samples leave.
	get isLate() {
		return this.sample.isMixed && this.waiting > this.value / 2;
	}

	path() {
		const frames = [];

		for (let box = this; box.parent; box = box.parent)
			frames.push(box.frame);
		return frames.reverse();
	}

	// The box at the end of as much of the path as there is.
	follow(path) {
		let box = this;

		for (const frame of path) {
			const next = box.children.find(child => child.frame === frame);

			if (!next)
				break;
			box = next;
		}
		return box;
	}
}

// A node of the profile, with its callees in the order of their names.
class CallerBox extends Box {
	constructor(sample, parent, node) {
		super(sample, parent, sample.profile.frame[node]);
		this.node = node;
		this.own = sample.value.own(node);
		this.value = sample.value.total(node);
		this.waiting = sample.waiting.total(node);
		this.other = sample.other.total(node);
		this.count = sample.count.total(node);
	}

	makeChildren() {
		const end = this.sample.profile.end, children = [];

		for (let node = this.node + 1; node < end[this.node]; node = end[node])
			children.push(new CallerBox(this.sample, this, node));
		return children;
	}

	compare(a, b) {
		return a.frame - b.frame;
	}
}

// The stacks that end in the same frames, with their callers from the widest down.
class CalleeBox extends Box {
	constructor(sample, parent, frame) {
		super(sample, parent, frame);
		this.stacks = []; // pairs: a stack's last node, and the node of its next frame outwards
	}

	add(last, next) {
		const sample = this.sample;

		this.stacks.push(last, next);
		this.value += sample.value.own(last);
		this.waiting += sample.waiting.own(last);
		this.other += sample.other.own(last);
		this.count += sample.count.own(last);
	}

	makeChildren() {
		const { frame, parent } = this.sample.profile, stacks = this.stacks, children = new Map();

		for (let at = 0; at < stacks.length; at += 2) {
			const node = stacks[at + 1];

			if (!node)
				continue;
			if (!children.has(frame[node]))
				children.set(frame[node], new CalleeBox(this.sample, this, frame[node]));
			children.get(frame[node]).add(stacks[at], parent[node]);
		}
		this.stacks = null;
		return [...children.values()];
	}

	compare(a, b) {
		return b.value - a.value || a.frame - b.frame;
	}
}

function rootBox(sample, isReversed) {
	if (!isReversed)
		return new CallerBox(sample, null, 0);

	const root = new CalleeBox(sample, null, sample.profile.frame[0]);

	for (let node = 1; node < sample.profile.size; node++) {
		if (sample.value.own(node) || sample.other.own(node))
			root.add(node, node);
	}
	return root;
}
