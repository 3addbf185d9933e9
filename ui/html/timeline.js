// The lanes of the processes and threads over time. The first stays in place while the others scroll.
/* global ROW, Lane, HeapLane, byId, themeColour, sizeCanvas, onDrag, connectDivider, showTooltip, hideTooltip, clamp */
/* global hasModifier, fittingLabel, paintAxis */
/* exported Timeline */
'use strict';

const AXIS_HEIGHT = 20;
const FIRST_LANE = 32;
const LANES_SHOWN = 4.5;
const MIN_DRAG = 3;
const SHORTEST_WINDOW = 1000;
const KEY_STEPS = 50;

class Timeline {
	// `change` takes changes of the state, and the name of a gesture that may go on.
	constructor(view, change) {
		const pane = byId('tracks'), canvas = pane.querySelector('canvas'), groups = view.threads.lanes;
		const heightOf = lanes => `${AXIS_HEIGHT + FIRST_LANE + lanes * ROW}px`;

		Object.assign(this, { view, change, pane, canvas, groups, profile: view.profile, cursor: null });
		byId('timeline').hidden = !view.profile.hasTimes;
		pane.firstElementChild.style.minHeight = heightOf(groups.length - 1);
		pane.style.height = heightOf(Math.min(groups.length - 1, innerHeight < 700 ? 1.5 : LANES_SHOWN));
		connectDivider(byId('timeline').lastElementChild, pane, 1);
		onDrag(canvas, (first, last) => this.paint(this.dragged(first, last)),
			(first, last) => this.drop(first, last));
		canvas.addEventListener('mousemove', event => this.point(event));
		canvas.addEventListener('mouseleave', hideTooltip);
		canvas.addEventListener('wheel', event => this.turn(event), { passive: false });
		pane.addEventListener('scroll', () => this.paint());
		pane.addEventListener('keydown', event => this.press(event));
		pane.addEventListener('focus', () => pane.matches(':focus-visible') && this.moveTo(this.home()));
		pane.addEventListener('blur', () => this.cursor && this.moveTo(null));
		byId('closer').addEventListener('click', () => this.zoomIn());
		byId('wider').addEventListener('click', () => this.zoom(2));
		new ResizeObserver(() => this.paint()).observe(pane);
	}

	// --- Places

	get window() {
		const { start, end } = this.profile, span = this.profile.parseSpan(this.view.state.window);

		return span && span[0] < end && span[1] > Math.max(start, span[0]) ? span : [start, end];
	}

	get left() {
		return Math.round(clamp(this.pane.clientWidth * 0.16, 90, 210));
	}

	get width() {
		return Math.max(1, this.pane.clientWidth - this.left);
	}

	xOf(time) {
		const [from, to] = this.window;

		return this.left + (time - from) / (to - from) * this.width;
	}

	// Of the lane, in the canvas.
	topOf(row) {
		return AXIS_HEIGHT + (row ? FIRST_LANE + (row - 1) * ROW - this.pane.scrollTop : 0);
	}

	placeOf({ clientX, clientY }) {
		const { left, top } = this.canvas.getBoundingClientRect(), [from, to] = this.window;
		const x = clientX - left - this.left, y = clientY - top - AXIS_HEIGHT - FIRST_LANE;

		return { isOnLabel: x < 0, time: from + clamp(x / this.width, 0, 1) * (to - from),
			row: y < 0 ? 0 :
				Math.min(this.groups.length - 1, 1 + Math.floor((y + this.pane.scrollTop) / ROW)) };
	}

	lane(row) {
		const { view, profile, width } = this, { event } = view, group = this.groups[row];
		const events = event.events[0].isLive && profile.allocations ? [profile.allocations] : event.events;
		const lanes = view.memo.get('lanes', [event, view.state.window, width], () => new Map());

		if (!lanes.has(row))
			lanes.set(row, group.peak ? new HeapLane(profile, group, this.window, width) :
				new Lane(profile, group, events, this.window, width));
		return lanes.get(row);
	}

	// --- Painting

	// A thread that is chosen elsewhere comes into view.
	show() {
		const { group } = this.view, row = this.groups.indexOf(group), [from, to] = this.window;

		if (group !== this.group && row > 0)
			this.scrollTo(row);
		this.group = group;
		byId('wider').disabled = from <= this.profile.start && to >= this.profile.end;
		this.paint();
	}

	scrollTo(row) {
		const top = this.topOf(row), least = AXIS_HEIGHT + FIRST_LANE, most = this.pane.clientHeight - ROW;

		if (row)
			this.pane.scrollTop += top - clamp(top, least, most);
	}

	paintLane(context, row, selected) {
		const group = this.groups[row], top = this.topOf(row), height = row ? ROW : FIRST_LANE;
		const indent = group.isNested ? 14 : 4, isSelected = group.threads.some(thread => selected.has(thread));

		context.clearRect(0, row ? top : 0, this.left + this.width, row ? height : top + height);
		if (group === this.group && group !== this.view.threads.all) {
			context.fillStyle = themeColour('tint');
			context.fillRect(0, top, this.left, height - 2);
		}
		context.fillStyle = themeColour(isSelected ? 'ink' : 'faint');
		context.fillText(fittingLabel(context, group.label, this.left - indent - 6), indent, top + height / 2);
		context.globalAlpha = isSelected ? 1 : 0.4;
		this.lane(row).paint(context, this.left, top, height - 2, this.view.markedStacks);
		context.globalAlpha = 1;
	}

	paintRange(context, range, height) {
		const right = this.left + this.width;
		const [from, to] = range.map(time => clamp(this.xOf(time), this.left, right));

		context.fillStyle = themeColour('paper');
		context.globalAlpha = 0.6;
		context.fillRect(this.left, AXIS_HEIGHT, from - this.left, height);
		context.fillRect(to, AXIS_HEIGHT, right - to, height);
		context.globalAlpha = 1;
		context.fillStyle = themeColour('accent');
		context.fillRect(from, AXIS_HEIGHT - 2, to - from, 2);
		[from, to].forEach(x => context.fillRect(Math.round(x) - 1, AXIS_HEIGHT - 2, 1, height));
	}

	paint(range = this.view.range) {
		const { clientWidth: width, clientHeight: height, scrollTop } = this.pane, { cursor } = this;

		if (!width || !this.group)
			return;

		const context = sizeCanvas(this.canvas, width, height), selected = new Set(this.group.threads);

		for (let row = 1 + Math.floor(scrollTop / ROW);
			row < this.groups.length && this.topOf(row) < height; row++)
			this.paintLane(context, row, selected);
		this.paintLane(context, 0, selected);
		paintAxis(context, ...this.window.map(time => time - this.profile.start),
			this.left, this.width, AXIS_HEIGHT);
		if (range)
			this.paintRange(context, range, height);
		if (!cursor)
			return;
		context.strokeStyle = context.fillStyle = themeColour('ink');
		context.strokeRect(0.5, this.topOf(cursor.row) - 0.5, width - 1, (cursor.row ? ROW : FIRST_LANE) - 1);
		context.fillRect(Math.round(this.xOf(cursor.time)) - 1, AXIS_HEIGHT, 2, height);
	}

	// --- Changes

	spanText(first, second) {
		const [from, to] = this.window, span = [Math.min(first, second), Math.max(first, second)];

		return this.profile.formatSpan(this.profile.roundSpan(span, (to - from) / this.width));
	}

	keyOf(row) {
		return row ? this.groups[row].key : '';
	}

	// The changes that select a sample alone, or a moment of the heap.
	choiceOf(sample) {
		const live = sample.isMoment && this.view.events.find(choice => choice.events[0].isLive);

		return { range: this.profile.formatSpan(sample.range), ...live && { event: live.key } };
	}

	setWindow(from, length, gesture) {
		const { start, end } = this.profile, kept = clamp(length, SHORTEST_WINDOW, end - start);
		const first = clamp(from, start, end - kept);

		this.change({ window: kept < end - start ? this.profile.formatSpan([first, first + kept]) : '' },
			gesture);
	}

	zoom(factor, about, gesture) {
		const [from, to] = this.window, { range } = this.view, middle = span => (span[0] + span[1]) / 2;
		const centre = about === undefined ? clamp(middle(range || [from, to]), from, to) : about;

		this.setWindow(centre - (centre - from) * factor, (to - from) * factor, gesture);
	}

	zoomIn(about) {
		const { range } = this.view, [from, to] = this.window, length = range && 1.1 * (range[1] - range[0]);

		if (length && length < 0.9 * (to - from))
			this.setWindow((range[0] + range[1] - length) / 2, length);
		else
			this.zoom(0.5, about);
	}

	// --- The mouse

	dragged(first, last) {
		const [start, end] = [first, last].map(event => this.placeOf(event));

		return Math.abs(first.clientX - last.clientX) < MIN_DRAG || start.isOnLabel && end.isOnLabel ?
			undefined :
			[start.time, end.time].sort((a, b) => a - b);
	}

	// A drag along a lane selects its threads too.
	drop(first, last) {
		const range = this.dragged(first, last), { row, time, isOnLabel } = this.placeOf(first);
		const thread = row ? this.keyOf(row) : this.view.state.thread, sample = this.lane(row).sampleAt(time);

		if (range)
			this.change({ thread, range: this.spanText(...range) });
		else if (isOnLabel)
			this.change({ thread: this.groups[row] === this.group ? '' : this.keyOf(row) });
		else
			this.change({ thread, range: '', ...sample && this.choiceOf(sample) });
	}

	point(event) {
		const { row, time, isOnLabel } = this.placeOf(event), lane = this.lane(row);

		this.canvas.style.cursor = isOnLabel ? 'pointer' : 'crosshair';
		showTooltip(isOnLabel ? [lane.group.label] : lane.describe(time, !event.buttons && lane.sampleAt(time)),
			event.clientX, event.clientY);
	}

	turn(event) {
		const [from, to] = this.window, { deltaX, deltaY } = event;

		if (event.ctrlKey || event.metaKey)
			this.zoom(2 ** (clamp(deltaY, -40, 40) / 80), this.placeOf(event).time, 'wheel');
		else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY))
			this.setWindow(from + (deltaX || deltaY) * (to - from) / this.width, to - from, 'wheel');
		else
			return;
		event.preventDefault();
	}

	// --- Keys

	home() {
		const [from, to] = this.window, time = clamp((this.view.range || [from])[0], from, to);

		return { row: this.group.key ? Math.max(0, this.groups.indexOf(this.group)) : 0, time, anchor: time };
	}

	// The window follows the cursor.
	moveTo(cursor, sample) {
		const [from, to] = this.window;

		this.cursor = cursor;
		hideTooltip();
		if (cursor && (cursor.time < from || cursor.time > to))
			this.setWindow(cursor.time - (to - from) / 2, to - from, 'timeline keys');
		if (cursor) {
			const { left, top } = this.canvas.getBoundingClientRect(), lane = this.lane(cursor.row);

			this.scrollTo(cursor.row);
			showTooltip(lane.describe(cursor.time, sample || lane.sampleAt(cursor.time)),
				left + this.xOf(cursor.time), top + this.pane.clientHeight);
		}
		this.paint();
	}

	slide(direction, extendsRange) {
		const { row, time: before, anchor } = this.cursor, [from, to] = this.window;
		const time = clamp(before + direction * (to - from) / KEY_STEPS, this.profile.start, this.profile.end);

		if (extendsRange)
			this.change({ range: this.spanText(anchor, time) }, 'timeline keys');
		this.moveTo({ row, time, anchor: extendsRange ? anchor : time });
	}

	step(direction) {
		const { row, time } = this.cursor;
		const sample = !this.profile.slotNs && this.lane(row).sampleBeside(time, direction);

		if (!sample)
			return;
		this.change({ thread: this.keyOf(row), ...this.choiceOf(sample) }, 'timeline keys');
		this.moveTo({ row, time: sample.end, anchor: sample.end }, sample);
	}

	press(event) {
		const cursor = this.cursor || this.home();
		const moment = this.groups[cursor.row].peak && this.lane(cursor.row).sampleAt(cursor.time);
		const climb = by => this.moveTo({ ...cursor, row: clamp(cursor.row + by, 0, this.groups.length - 1) });
		const action = {
			ArrowUp: () => climb(-1),
			ArrowDown: () => climb(1),
			ArrowLeft: () => this.slide(-1, event.shiftKey),
			ArrowRight: () => this.slide(1, event.shiftKey),
			Enter: () => this.change(moment ? this.choiceOf(moment) : { thread: this.keyOf(cursor.row) }),
			'+': () => this.zoomIn(cursor.time),
			'=': () => this.zoomIn(cursor.time),
			'-': () => this.zoom(2, cursor.time),
			',': () => this.step(-1),
			'.': () => this.step(1),
		}[event.key];

		if (!action || hasModifier(event))
			return;
		event.preventDefault();
		this.cursor = cursor;
		action();
	}
}
