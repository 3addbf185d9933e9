// node speedscope-stacks.js PAGE TEXT: opens the file TEXT in speedscope's PAGE, in Chromium, and prints each call of
// the profile that speedscope then exports, as `thread;root;...;leaf`. It leaves files in the current folder.
'use strict';
const { spawn } = require('child_process');
const fs = require('fs');
const path = require('path');
const { pathToFileURL } = require('url');

const [page, text] = process.argv.slice(2);

// Runs in the page. Ctrl-S exports, and does nothing until a profile is loaded.
function exportProfile() {
	window.alert = error => window.deliver(JSON.stringify({ error }));
	URL.createObjectURL = blob => blob.text().then(window.deliver);
	HTMLAnchorElement.prototype.click = () => {};
	setInterval(() => window.dispatchEvent(new KeyboardEvent('keydown', { key: 's', ctrlKey: true })), 100);
}

function print({ error, shared, profiles }) {
	if (error) {
		console.error(error);
		process.exitCode = 1;
		return;
	}
	for (const { name, events } of profiles) {
		const stack = [name];
		for (const { type, frame } of events) {
			if (type === 'C') {
				stack.pop();
				continue;
			}
			stack.push(shared.frames[frame].name);
			console.log(stack.join(';'));
		}
	}
}

const browser = spawn('chromium', [
	'--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--remote-debugging-pipe',
	`--user-data-dir=${path.resolve('browser')}`, ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
], { stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
const replies = [];
let unread = '';
let delivered;

function send(method, params, sessionId) {
	return new Promise(resolve => {
		browser.stdio[3].write(JSON.stringify({ id: replies.push(resolve), method, params, sessionId }) + '\0');
	});
}

browser.stdio[4].setEncoding('utf8').on('data', chunk => {
	const messages = (unread + chunk).split('\0');
	unread = messages.pop();
	for (const { id, result, method, params } of messages.map(message => JSON.parse(message))) {
		if (id) {
			replies[id - 1](result);
		} else if (method === 'Runtime.bindingCalled' && !delivered) {
			delivered = JSON.parse(params.payload);
			send('Browser.close');
		}
	}
});
browser.on('exit', () => print(delivered ?? { error: 'Chromium ended before speedscope exported a profile' }));

async function main() {
	// As speedscope's own command hands a file over.
	const loader = path.resolve('loader.js');
	fs.writeFileSync(loader, `speedscope.loadFileFromBase64('profile', '${fs.readFileSync(text, 'base64')}')`);

	const { targetId } = await send('Target.createTarget', { url: 'about:blank' });
	const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
	await send('Runtime.enable', {}, sessionId);
	await send('Page.enable', {}, sessionId);
	await send('Runtime.addBinding', { name: 'deliver' }, sessionId);
	await send('Page.addScriptToEvaluateOnNewDocument', { source: `(${exportProfile})()` }, sessionId);
	await send('Page.navigate', { url: `${pathToFileURL(page)}#localProfilePath=${loader}` }, sessionId);
}

main();
