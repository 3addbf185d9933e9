// perfetto-query.js UI TRACE <QUERIES: runs Perfetto's trace processor, and prints the answer to each line of SQL.
// UI is the folder of Perfetto's web interface, whose worker holds that processor. Each query has one column of text.
'use strict';

const fs = require('fs');
const path = require('path');
const v8 = require('v8');
const vm = require('vm');

const [folder, trace] = process.argv.slice(2);

// The numbers of trace_processor.proto.
const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const [SEQUENCE, REQUEST, FATAL_ERROR, APPEND_DATA, QUERY_ARGUMENTS, APPEND_RESULT, QUERY_RESULT] = [1, 2, 5, 101, 103, 201, 203];
const [QUERY_ERROR, BATCH, STRING_CELLS, APPEND_ERROR] = [2, 3, 5, 2];

const varint = number => number < 128 ? [number] : [number % 128 + 128, ...varint(Math.floor(number / 128))];
const field = (number, value) => typeof value === 'number' ? Buffer.from([...varint(number * 8), ...varint(value)]) :
	Buffer.concat([Buffer.from([...varint(number * 8 + 2), ...varint(value.length)]), value]);

// The fields of that number which hold bytes.
function* fieldsOf(bytes, wanted) {
	let at = 0;
	const read = () => bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * read();

	while (at < bytes.length) {
		const [tag, value] = [read(), read()];

		if (tag % 8 === 2 && tag >> 3 === wanted)
			yield bytes.subarray(at, at + value);
		at += tag % 8 === 2 ? value : 0;
	}
}

const find = (bytes, ...numbers) => numbers.reduce((all, number) => all.flatMap(each => [...fieldsOf(each, number)]), [bytes]);

// What a worker has in a browser.
class XMLHttpRequest {
	open(method, name) {
		this.response = new Uint8Array(fs.readFileSync(path.join(folder, name))).buffer;
	}

	send() {}
}

Object.assign(globalThis, { XMLHttpRequest, self: { location: { href: '' } }, importScripts() {} });
v8.setFlagsFromString('--wasm-lazy-validation');
v8.setFlagsFromString('--no-wasm-tier-up');
vm.runInThisContext(fs.readFileSync(path.join(folder, 'engine_bundle.js'), 'utf8'));

setTimeout(() => {
	let replies, sequence = 0;
	const port = { postMessage: reply => replies.push(reply) };
	const call = (request, ...fields) => {
		replies = [];
		port.onmessage({ data: field(1, Buffer.concat([field(SEQUENCE, sequence++), field(REQUEST, request), ...fields])) });

		const answer = Buffer.concat(replies);
		const errors = [[FATAL_ERROR], [APPEND_RESULT, APPEND_ERROR], [QUERY_RESULT, QUERY_ERROR]].flatMap(place => find(answer, 1, ...place));

		if (errors.join(''))
			throw new Error(errors.join());
		return answer;
	};

	globalThis.self.onmessage({ data: port });
	call(APPEND, field(APPEND_DATA, fs.readFileSync(trace)));
	call(FINALIZE);
	for (const query of fs.readFileSync(0, 'utf8').split('\n').filter(Boolean)) {
		const answer = call(QUERY, field(QUERY_ARGUMENTS, field(1, Buffer.from(query))));

		process.stdout.write(find(answer, 1, QUERY_RESULT, BATCH, STRING_CELLS).join('').replaceAll('\0', '\n'));
	}
});
