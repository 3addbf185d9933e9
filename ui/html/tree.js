// Trees of stacks, in typed arrays. The profile's is labelled with sites, and those derived from it with functions.
/* exported Tree */
'use strict';

function renumber(nodes, place) {
	const result = new Int32Array(nodes.length);

	for (let at = 0; at < nodes.length; at++)
		result[at] = nodes[at] < 0 ? -1 : place[nodes[at]];
	return result;
}

function subtreeEnds(parent) {
	const end = new Int32Array(parent.length);

	for (let node = parent.length - 1; node >= 0; node--) {
		end[node] = end[node] || node + 1;
		end[parent[node]] = end[parent[node]] || end[node];
	}
	return end;
}

function sortStacks(leaf, size) {
	const first = new Int32Array(size + 2);

	for (let stack = 0; stack < leaf.length; stack++)
		first[leaf[stack] + 2] += leaf[stack] < 0 ? 0 : 1;
	for (let node = 2; node < size + 2; node++)
		first[node] += first[node - 1];

	const order = new Int32Array(first[size + 1]);

	for (let stack = 0; stack < leaf.length; stack++) {
		if (leaf[stack] >= 0)
			order[first[leaf[stack] + 1]++] = stack;
	}
	return { leaf, first, order };
}

// Nodes are in preorder, so the descendants of n are those from n + 1 to before end[n]. The stacks that end in them
// are those in `order` from first[n] to before first[end[n]].
class Tree {
	// `leaf` has the node of each stack, or -1 for one that is left out. A wait counts for the function that
	// blocked, not for its last frame: `blockers`, if any, has the node that each stack counts for.
	constructor(label, parent, leaf, blockers) {
		Object.assign(this, { size: label.length, label, parent, end: subtreeEnds(parent) },
			sortStacks(leaf, label.length));
		this.selfTree = blockers ? { end: this.end, ...sortStacks(blockers, label.length) } : this;
	}

	// From nodes in any order in which a parent comes before its children. It uses up the two spare arrays.
	static inPreorder(size, label, parent, leaf, blockers, [extent, place]) {
		const sortedLabel = new Int32Array(size), sortedParent = new Int32Array(size);

		extent.fill(0);
		for (let node = size - 1; node > 0; node--)
			extent[parent[node]] += ++extent[node];
		extent[0] = 1;
		place[0] = 0;
		sortedLabel[0] = label[0];
		for (let node = 1; node < size; node++) {
			// Once a node is placed, its extent becomes the place of its next child.
			const at = place[node] = extent[parent[node]];

			extent[parent[node]] += extent[node];
			extent[node] = at + 1;
			sortedLabel[at] = label[node];
			sortedParent[at] = place[parent[node]];
		}
		return new Tree(sortedLabel, sortedParent, renumber(leaf, place),
			blockers && renumber(blockers, place));
	}

	// Renames each label, drops those that become -1, and merges what is then alike. With `focus`, stacks start at
	// that label. With `folds`, a label that is on the path already leads back there.
	derive(labels, focus, folds) {
		const { size, label: oldLabel, parent: oldParent } = this;
		const [place, label, parent, firstChild] = [0, 0, 0, 0].map(() => new Int32Array(size));

		// First children need no place in the hash table. Without folds, a stack adds one other at most.
		const shift = Math.clz32(folds ? size : 2 * this.leaf.length);
		const others = new Int32Array(2 ** (32 - shift)), mask = others.length - 1;
		let count = 1;

		label[0] = labels[oldLabel[0]];
		place[0] = focus < 0 ? 0 : -1;
		for (let node = 1; node < size; node++) {
			const wanted = labels[oldLabel[node]];
			let at = place[oldParent[node]], found = 0;

			if (wanted < 0 || at < 0 && wanted !== focus) {
				place[node] = at;
				continue;
			}
			at = Math.max(at, 0);
			for (let outer = at; folds && outer && !found; outer = parent[outer])
				found = label[outer] === wanted ? outer : 0;
			if (!found && (!firstChild[at] || label[firstChild[at]] === wanted)) {
				found = firstChild[at] = firstChild[at] || count;
			} else if (!found) {
				let slot = Math.imul(Math.imul(at, 0x85ebca6b) ^ wanted, 0x9e3779b1) >>> shift;

				while (others[slot] && (parent[others[slot]] !== at || label[others[slot]] !== wanted))
					slot = slot + 1 & mask;
				found = others[slot] = others[slot] || count;
			}
			if (found === count) {
				parent[count] = at;
				label[count++] = wanted;
			}
			place[node] = found;
		}

		const leaf = renumber(this.leaf, place), blockers = this.selfTree !== this &&
			renumber(this.selfTree.leaf, place).map((node, stack) => node < 0 ? leaf[stack] : node);

		return Tree.inPreorder(count, label, parent, leaf, blockers, [firstChild, place]);
	}

	// Labels from the outermost inwards, without the root's.
	path(leaf) {
		const labels = [];

		for (let node = leaf; node > 0; node = this.parent[node])
			labels.push(this.label[node]);
		return labels.reverse();
	}

	nodesOf(first, end = first + 1) {
		const { size, label } = this, nodes = [];

		for (let node = 1; node < size; node++) {
			if (label[node] >= first && label[node] < end)
				nodes.push(node);
		}
		return nodes;
	}

	// Sets `stacks` for those that end in the nodes from `from` to before `to`.
	markStacks(from, to, stacks) {
		for (let at = this.first[from]; at < this.first[to]; at++)
			stacks[this.order[at]] = 1;
	}

	// For each stack, whether it has one of the marked labels.
	stacksWith(marks) {
		const { size, label, end } = this, stacks = new Uint8Array(this.leaf.length);

		for (let node = 1; node < size; node++) {
			if (marks[label[node]]) {
				this.markStacks(node, end[node], stacks);
				node = end[node] - 1;
			}
		}
		return stacks;
	}
}
