// Runs generated code, which calls built-ins, which call generated code.
function inner(count) {
	let sum = 0;
	for (let i = 0; i < count; i++)
		sum += Math.sqrt(i) + JSON.stringify({ i }).length;
	return sum;
}

const start = process.cpuUsage();
while (process.cpuUsage(start).user < 400000)
	[1, 2, 3].map(size => inner(size * 1000)).sort((a, b) => a - b);
