// The profile that util/export/html.c wrote: names as JSON, and the numbers of html-columns.c.
/* global Tree, DecompressionStream */
/* exported Profile */
'use strict';

const UNNAMED_FUNCTION = /^0x0*([0-9a-f]+)$/;

function unpack(packed) {
	const text = atob(packed), bytes = new Uint8Array(text.length);

	for (let at = 0; at < text.length; at++)
		bytes[at] = text.charCodeAt(at);
	return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip')));
}

function readVarints(bytes, count) {
	const numbers = new Float64Array(count);

	for (let index = 0, at = 0; index < count; index++) {
		let byte = bytes[at++], number = byte & 127;

		for (let scale = 128; byte > 127; scale *= 128) {
			byte = bytes[at++];
			number += (byte & 127) * scale;
		}
		numbers[index] = number;
	}
	return numbers;
}

class ColumnReader {
	constructor(buffer) {
		this.rest = new Uint8Array(buffer);
	}

	take(size) {
		const bytes = this.rest.subarray(0, size);

		this.rest = this.rest.subarray(size);
		return bytes;
	}

	// Without a type, it is of any that holds the numbers.
	next(Type) {
		const [count, size] = [0, 0].map(() =>
			readVarints(this.take(this.rest.findIndex(byte => byte < 128) + 1), 1)[0]);
		const numbers = count === size ? this.take(size) : readVarints(this.take(size), count);

		return !Type || numbers instanceof Type ? numbers : new Type(numbers);
	}

	// Each number is the step from the one before.
	nextSteps() {
		const numbers = this.next(Float64Array);

		for (let at = 0, sum = 0; at < numbers.length; at++)
			numbers[at] = sum += numbers[at] % 2 ? (1 - numbers[at]) / 2 : numbers[at] / 2;
		return numbers;
	}
}

class Profile {
	// The page has a profile for each view of --frames that the recording has a use for.
	static async load(frames) {
		const all = [...document.querySelectorAll('script[data-frames]')];
		const views = all.map(each => each.dataset.frames), chosen = Math.max(0, views.indexOf(frames));
		const [first, second] = all[chosen].textContent.split(',').map(unpack);
		const [names, columns] = await Promise.all([first.json(), second.arrayBuffer()]);

		return new Profile({ ...names, views, view: views[chosen] }, new ColumnReader(columns));
	}

	constructor(names, reader) {
		Object.assign(this, names);
		this.listings = new Map(names.listings);
		this.readFunctions(names.functions);
		this.readSites(reader);
		this.readStacks(reader, ...this.readNodes(reader));
		this.readCells(reader);
		this.readHeap(reader);
	}

	readFunctions(rows) {
		this.byKey = new Map();
		this.functions = rows.map(([hash, kind, running, waiting, isPooled, binary, name, short], id) => {
			const unnamed = UNNAMED_FUNCTION.exec(name);
			const made = { id, key: hash.toString(36), kind: this.kinds[kind], running, waiting,
				isPooled, binary,
				name, label: unnamed ? `${binary}+0x${unnamed[1]}` : short || name, isInlined: true };

			while (this.byKey.has(made.key))
				made.key += '-';
			this.byKey.set(made.key, made);
			return made;
		});
	}

	// A site is an instruction of a function, with its line. Those of one function are neighbours.
	readSites(reader) {
		const owner = new Int32Array(reader.nextSteps()), flags = reader.next(Uint8Array);

		this.sites = { owner, kind: flags.map(bits => bits >> 1), isInlined: flags.map(bits => bits & 1),
			file: reader.next(Int32Array), line: reader.nextSteps(), offset: reader.next(Uint32Array) };
		owner.forEach((id, site) => {
			const each = this.functions[id];

			each.isInlined = each.isInlined && Boolean(this.sites.isInlined[site]);
			each.firstSite = site && owner[site - 1] === id ? each.firstSite : site;
			each.endSite = site + 1;
		});
		this.hasInlines = this.sites.isInlined.includes(1);
	}

	readNodes(reader) {
		const climbs = reader.next(), choices = reader.next();
		const newSites = reader.next(Int32Array), counts = reader.next();
		const label = new Int32Array(climbs.length + 1), parent = new Int32Array(label.length);

		// The followers of all sites in one array: where each site's begin, and where its next goes.
		const first = new Int32Array(counts.length + 1);

		counts.forEach((count, site) => {
			first[site + 1] = first[site] + count;
		});

		const followers = new Int32Array(first[counts.length]), next = first.slice();

		label[0] = newSites[0];
		for (let node = 1, used = 1; node < label.length; node++) {
			let outer = node - 1;

			for (let steps = climbs[node - 1]; steps > 0; steps--)
				outer = parent[outer];

			const site = label[outer], choice = choices[node - 1] | 0;

			parent[node] = outer;
			label[node] = choice ? followers[first[site] + choice - 1] : newSites[used++];
			if (!choice && next[site] < first[site + 1])
				followers[next[site]++] = label[node];
		}
		return [label, parent];
	}

	// A function that blocks has its own row in a report even where it is inlined.
	readStacks(reader, label, parent) {
		const leaves = new Int32Array(reader.nextSteps()), climbs = reader.next(Int32Array), { sites } = this;
		const marker = this.kinds.findIndex(kind => kind.role === 'marker');
		const blockers = climbs.some(Boolean) && leaves.map((leaf, stack) => {
			let node = leaf;

			for (let steps = climbs[stack]; steps; steps--)
				node = parent[node];
			if (node !== leaf)
				sites.isInlined[label[node]] = 0;
			return node;
		});

		this.tree = new Tree(label, parent, leaves, blockers);
		this.isQueued = leaves.map(node => sites.kind[label[node]] === marker);
	}

	// A cell is a sample, or the samples of one stack in a slot of time. A track's cells rise in time.
	readCells(reader) {
		const stack = reader.next(Int32Array), time = reader.nextSteps();
		const weight = reader.next(Float64Array), count = reader.next(Uint32Array);
		const lifetime = reader.next(Float64Array);
		let cell = 0;

		Object.assign(this, { cells: { stack, time, weight, count, lifetime },
			start: Infinity, end: -Infinity });
		for (const track of this.tracks) {
			Object.assign(track,
				{ event: this.events[track.event], first: cell, end: cell + track.size, weight: 0 });
			for (; cell < track.end; cell++) {
				weight[cell] = weight[cell] || weight[cell - 1];
				track.weight += weight[cell];
			}
			this.start = Math.min(this.start, this.startOf(track, track.first));
			this.end = Math.max(this.end, time[track.end - 1] + this.slotNs);
		}
		this.hasTimes = !this.isDiff && time.some(each => each !== time[0]);
	}

	// With the lifetimes of the blocks, what is in use can be worked out for any time, even if all was freed.
	readHeap(reader) {
		const [time, bytes] = [reader.nextSteps(), reader.nextSteps()];

		this.heap = time.length && this.hasTimes ? { time, bytes } : null;
		this.allocations = this.cells.lifetime.length &&
			this.events.find(each => each.unit === 'bytes' && !each.isLive);
		if (!this.allocations)
			return;
		this.end = Math.max(this.end, time[time.length - 1]);
		if (!this.events.some(event => event.isLive))
			this.events.push({ ...this.allocations, name: this.liveName, isLive: true });
	}

	// A sample stands for the time that led up to it, if the event says how long that is.
	startOf({ event }, cell) {
		const { time, weight } = this.cells;

		return time[cell] - (this.slotNs ? 0 : event.isSpan ? weight[cell] : event.interval);
	}

	// The track's first cell whose time is not earlier.
	cellAt(track, time, times = this.cells.time) {
		let low = track.first;

		for (let high = track.end; low < high;) {
			const middle = low + high >>> 1;

			if (times[middle] < time)
				low = middle + 1;
			else
				high = middle;
		}
		return low;
	}

	// Visits the cells that perf report --time counts, each with its weight. Only a part of a wait may count.
	forEachCell(track, range, visit) {
		const { time, weight } = this.cells, [from, to] = range || [-Infinity, Infinity];
		const clips = range && track.event.isWait && !this.slotNs;

		for (let cell = this.cellAt(track, from); cell < track.end && (clips || time[cell] <= to); cell++) {
			const part = clips ?
				Math.min(time[cell], to) - Math.max(time[cell] - weight[cell], from) : weight[cell];

			if (part > 0)
				visit(cell, part);
		}
	}

	// As --time takes it: seconds of the recording's clock, and both ends count.
	formatSpan(span) {
		return span.map(time => {
			const ns = Math.max(Math.round(time), -1e9 * this.epoch), seconds = Math.floor(ns / 1e9);

			return `${this.epoch + seconds}.${String(ns - seconds * 1e9).padStart(9, '0')}`
				.replace(/\.?0+$/, '');
		}).join();
	}

	// Null for text that is no span.
	parseSpan(text) {
		const ends = text.replace(/^\s*--time[\s=]*/, '').split(',')
			.map(end => /^\s*(\d*)(?:\.(\d{0,9}))?\s*$/.exec(end));

		if (!this.hasTimes || ends.length !== 2 || ends.includes(null))
			return null;

		const span = ends.map(([whole, seconds, part = ''], at) =>
			whole.trim() ? (seconds - this.epoch) * 1e9 + Number(part.padEnd(9, '0')) :
				at ? this.end : this.start);

		return span[0] <= span[1] && Number.isFinite(span[1]) ? span : null;
	}

	// A span that is dragged gets round ends, or those of whole slots.
	roundSpan([from, to], precision) {
		const step = this.slotNs || 10 ** Math.max(0, Math.floor(Math.log10(precision)));
		const base = this.slotNs ? this.start : 0;

		return [base + Math.floor((from - base) / step) * step,
			base + Math.ceil((to - base) / step) * step - (this.slotNs ? 1 : 0)];
	}
}
