// The state of the page, which lives in the part of its address after "#". Each value is text, and empty by default.
/* exported Address */
'use strict';

const STATE_NAMES = ['view', 'event', 'thread', 'range', 'window', 'focus', 'hide', 'frames', 'fold', 'inlines', 'zoom',
	'tail', 'search', 'pattern', 'pick', 'tab', 'sort', 'colour', 'widths'];

// Browsers refuse a page that rewrites its address too often.
const WRITE_DELAY = 100;

class Address {
	constructor() {
		this.onChange = () => {};
		this.read();
		addEventListener('popstate', () => {
			this.read();
			this.onChange();
		});
	}

	read() {
		const values = new URLSearchParams(location.hash.slice(1));

		clearTimeout(this.timer);
		this.timer = this.gesture = null;
		this.state = Object.fromEntries(STATE_NAMES.map(name => [name, values.get(name) || '']));
	}

	get text() {
		const values = new URLSearchParams(Object.entries(this.state).filter(([, value]) => value));

		return '#' + String(values).replace(/%2C/g, ',');
	}

	flush() {
		if (this.timer)
			history.replaceState(null, '', this.text);
		clearTimeout(this.timer);
		this.timer = null;
	}

	// The changes of one gesture, such as typing, are one step for Back.
	change(changes, gesture) {
		const goesOn = gesture && gesture === this.gesture;

		if (Object.entries(changes).every(([name, value]) => this.state[name] === value))
			return;
		if (!goesOn)
			this.flush();
		Object.assign(this.state, changes);
		this.gesture = gesture;
		if (goesOn)
			this.timer = this.timer || setTimeout(() => this.flush(), WRITE_DELAY);
		else
			history.pushState(null, '', this.text);
		this.onChange();
	}
}
