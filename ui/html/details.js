// One function in the selection: its callers and callees, its source lines, or its instructions.
/* global Table, Sums, byId, element, maxBy, groupBy, shareColumn, costColumns, nameColumns */
/* exported Details */
'use strict';

// A row for each key that the nodes have. They are in preorder, and a stack that has a key twice counts once for it.
function groupRows({ tree, value, waiting, other }, nodes, keyOf, ownOf) {
	const rows = new Map();

	for (const node of nodes) {
		const total = value.total(node), otherTotal = other.total(node);

		if (!total && !otherTotal)
			continue;

		const key = keyOf(node);
		let row = rows.get(key);

		if (!row)
			rows.set(key, row = { key, own: 0, total: 0, waiting: 0, otherTotal: 0, countedTo: 0 });
		row.own += ownOf ? ownOf(node) : 0;
		if (node < row.countedTo)
			continue;
		row.countedTo = tree.end[node];
		row.total += total;
		row.waiting += waiting.total(node);
		row.otherTotal += otherTotal;
	}
	return [...rows.values()];
}

function childrenOf({ end }, nodes) {
	const children = [];

	for (const parent of nodes) {
		for (let node = parent + 1; node < end[parent]; node = end[node])
			children.push(node);
	}
	return new Int32Array(children).sort();
}

const note = text => element('p', {}, text);
const textColumn = (title, className, textOf) => ({ title, className, cell: row => [textOf(row)] });

class Details {
	constructor(view, onPick) {
		Object.assign(this, { view, onPick, section: byId('details') });
	}

	show(subject, tab) {
		const { view } = this, { listsInlined, judgesShares } = view;

		this.subject = subject;
		Object.assign(byId('subject'),
			{ textContent: subject ? subject.label : '', title: subject ? subject.name : '' });
		view.memo.get('details', [subject, tab, view.sums(true), listsInlined, judgesShares], () => {
			// A frame later, so that the graph does not wait for it.
			cancelAnimationFrame(this.request);
			this.request = requestAnimationFrame(() => {
				this.request = requestAnimationFrame(() => this.fill(tab || 'calls'));
			});
		});
	}

	fill(tab) {
		const { section } = this, hadFocus = section.contains(document.activeElement);

		this.hottest = null;
		section.scrollTop = 0;
		section.replaceChildren(...this.subject ? this[tab]() : []);
		if (this.hottest)
			section.scrollTop = this.hottest.offsetTop - section.clientHeight / 2;
		if (hadFocus && section.querySelector('tbody tr'))
			section.querySelector('tbody tr').focus();
	}

	calls() {
		const { view, subject } = this;
		const sums = view.sums(view.listsInlined || subject.isInlined), { tree } = sums;
		const nodes = tree.nodesOf(subject.id), { label, parent } = tree;
		const table = (title, rows) => {
			rows.forEach(row => Object.assign(row, { function: view.profile.functions[row.key] }));
			rows.sort((a, b) => b.total - a.total || a.key - b.key);

			const columns = [...costColumns(view, 'Total', row => [row.total, row.otherTotal], ''),
				...nameColumns(view, title)];

			return rows.length ? [new Table(columns, rows, { onPick: this.onPick }).element] : [];
		};

		return [
			...table('Called by',
				groupRows(sums, nodes.filter(node => parent[node]), node => label[parent[node]])),
			...table('Calls', groupRows(sums, childrenOf(tree, nodes), node => label[node])),
		];
	}

	// Rows for the subject's sites, which have these keys. What the table counts for it is its own.
	siteRows(keys) {
		const { view, subject } = this, { selection, focus, profile: { tree } } = view, drawn = view.tree(true);
		const sums = view.memo.get('site sums', [selection, drawn],
			() => new Sums(tree, selection, focus && drawn.leaf.map(node => node >= 0)));
		const owners = view.siteFunctions(view.listsInlined);
		const { firstSite, endSite } = subject, { label, end } = tree;
		const isAbsorbed = site => owners[site] < 0 && (site < firstSite || site >= endSite);
		const ownOf = outer => {
			let own = sums.self.own(outer);

			for (let node = outer + 1; node < end[outer];
				node = isAbsorbed(label[node]) ? node + 1 : end[node])
				own += isAbsorbed(label[node]) ? sums.self.own(node) : 0;
			return own;
		};

		return groupRows(sums, tree.nodesOf(firstSite, endSite), node => keys[label[node] - firstSite], ownOf);
	}

	listing(rows, columns) {
		const { total } = this.view, hottest = maxBy(rows, row => row.own || (row.total || 0) * Number.EPSILON);
		const table = new Table([shareColumn('Self %', row => row.own || undefined, total),
			shareColumn('Total %', row => row.total, total), ...columns], rows, {});

		if (!this.hottest) {
			table.extendTo(rows.indexOf(hottest) + 30);
			this.hottest = table.body.rows[rows.indexOf(hottest)];
			table.makeTabStop(this.hottest);
		}
		return table.element;
	}

	// The sampled lines of a file, and between them those that the page has the text of.
	fileListing(file, sampled) {
		const { contextLines, longestGap, sites } = this.view.profile, text = new Map(file.lines), rows = [];
		const addText = (from, to) => {
			for (let line = from; line <= to; line++) {
				if (text.has(line))
					rows.push({ line });
			}
		};
		let before = -Infinity;

		for (const row of sampled.sort((a, b) => a.key - b.key)) {
			row.line = sites.line[row.key];
			if (row.line - before > longestGap && rows.length && text.size) {
				addText(before + 1, before + contextLines);
				rows.push({ line: '⋮', className: 'gap' });
			}
			addText(row.line - before > longestGap ? row.line - contextLines : before + 1, row.line - 1);
			rows.push(row);
			before = row.line;
		}
		addText(before + 1, before + contextLines);
		return [
			...file.isNewer ?
				[note(`${file.name} is newer than the binary, so its lines may be wrong.`)] : [],
			this.listing(rows, [textColumn('Line', 'line', row => row.line),
				textColumn(file.name, 'code', row => text.get(row.line) || '')]),
		];
	}

	lines() {
		const { sites, files, embedsSource } = this.view.profile;
		const { firstSite, endSite } = this.subject, keys = [];

		// The sites of a line are neighbours, and its key is the first.
		for (let site = firstSite; site < endSite; site++) {
			const isSame = site > firstSite &&
				['file', 'line'].every(name => sites[name][site] === sites[name][site - 1]);

			keys.push(isSame ? keys[keys.length - 1] : site);
		}

		const rows = this.siteRows(keys).filter(row => sites.file[row.key]);
		const weightOf = group => group.reduce((sum, row) => sum + row.total, 0);
		const fileOf = row => files[sites.file[row.key] - 1];

		if (!rows.length)
			return [note('No source lines are known. They need debug information, as from -g.')];
		return [
			...groupBy(rows, fileOf).sort((a, b) => weightOf(b) - weightOf(a))
				.flatMap(group => this.fileListing(fileOf(group[0]), group)),
			...rows.some(row => fileOf(row).lines) ? [] :
				[note(embedsSource ? 'Its source file could not be read.' :
					'The page holds no source text. perf flame --source adds it.')],
		];
	}

	code() {
		const { sites, listings } = this.view.profile, parts = listings.get(this.subject.id), rows = [];

		if (!parts)
			return [note(this.subject.isInlined ?
				'It is inlined, so its instructions are among those of its callers.' :
				'Only the hottest functions with readable code are listed. Try perf annotate.')];
		for (let at = 0; at < parts.length; at += 3)
			rows.push({ offset: parts[at], text: parts[at + 1], place: parts[at + 2] });

		// A site's offset is one more than its place in the function. A caller's lies inside its call.
		const instructionAt = offset => {
			let low = -1;

			for (let step = 2 ** 20; step >= 1; step /= 2)
				low += low + step < rows.length && rows[low + step].offset < offset ? step : 0;
			return low;
		};
		const offsets = sites.offset.subarray(this.subject.firstSite, this.subject.endSite);

		for (const { key, own, total } of this.siteRows(Array.from(offsets, instructionAt)))
			Object.assign(rows[key] || {}, { own, total });
		return [this.listing(rows, [textColumn('Offset', 'line', row => row.offset.toString(16)),
			textColumn('Instruction', 'code', row => row.text),
			textColumn('Line', 'binary', row => row.place)])];
	}
}
