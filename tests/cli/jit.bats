#!/usr/bin/env bats
# Names for generated code. tiny-jit runs each function under a comm of the same name, all at one address.

load helpers

setup() {
	common_setup
	[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "tiny-jit generates only x86-64 and arm64 code"
	JIT=$(program tiny-jit.c)
}

teardown() {
	[ -z "${MAP:-}" ] || rm -f "$MAP"
	common_teardown
}

# record_with COMMAND...: its workload prints tiny-jit's line. Sets $MAP and $ADDRESS.
record_with() {
	"$@" >jit.out
	find_map
}

find_map() {
	local pid
	read -r pid ADDRESS <jit.out
	MAP=/tmp/perf-$pid.map
}

record() {
	record_with perf record -q -N -e cpu-clock:u -F 2000 -o perf.data "$@"
}

record_upstream() {
	require_peer 7.2
	record_with peer 7.2 record -q -N --no-bpf-event -e cpu-clock:u -F 2000 -o perf.data "$@"
}

# The pairs of comm and symbol that hold more than SLACK samples of generated code. Each function has 400.
pairs() {
	perf script -i perf.data -F comm,ip,sym,dso "${@:2}" |
		awk -v slack="$1" '$NF ~ /\.map\)$/ { n[$1 "=" $3]++ } END { for (p in n) if (n[p] > slack) print p }' |
		sort | xargs
}

# Perf map lines have no exact times, so a few samples around a change may lack their name, but few have another's.
assert_map_names() {
	assert_equal "$(pairs 200)" "$1"
	assert_equal "$(pairs 10 | xargs -n 1 | grep -v unknown | xargs)" "$1"
}

node_program() {
	echo 'function hotSpot(n) { let sum = 0;
		for (let i = 0; i < n; i++) sum = (sum * 31 + i) | 0;
		return sum; }
	console.log(process.pid, 0);
	while (process.cpuUsage().user < 600000) hotSpot(1000000);' >hot.js
}

assert_node_is_named() {
	perf script -i perf.data -F ip,sym,dso | grep '\.map)$' >generated.txt
	assert_between "$(grep -c hotSpot generated.txt)" $(($(wc -l <generated.txt) * 9 / 10 + 1)) 100000
}

@test "a jitdump on disk names reused, moved and inherited code by time, in both byte orders" {
	local format
	for format in dump swapped-dump; do
		record_upstream -k 1 "$JIT" $format one :fork two :move
		assert_equal "$(pairs 2)" "one=one two=two"
	done
	run perf script -i perf.data -F ip,sym,srcline
	assert_output_contains one.src:7
	assert_output_contains two.src:7
}

@test "a cut jitdump gives the functions that it holds, and a foreign file none" {
	record_upstream -k 1 "$JIT" dump one :move
	truncate -s -3 jit-*.dump
	assert_equal "$(pairs 2)" "one=[unknown] one=one"
	cp "$JIT" jit-*.dump
	assert_equal "$(pairs 2)" "one=[unknown]"
}

@test "the spelling of a perf map makes no difference" {
	local text
	record_upstream "$JIT" quiet one
	for text in '%s 6 one\n' '%s 6 one' '\xef\xbb\xbf%s 6 one\r\n' '\n\njunk\n10 0 empty\n0x%s\t0X6  one \r\n\r\n'; do
		# shellcheck disable=SC2059
		printf "$text" "$ADDRESS" >"$MAP"
		assert_equal "$(pairs 0)" "one=one"
	done
	printf '%s 6 a name\033[2J with spaces\n' "$ADDRESS" >"$MAP"
	run perf script -i perf.data -F ip,sym
	assert_output_contains 'a name\x1b[2J with spaces'
}

@test "a perf map on disk without times gives its last name and a warning" {
	record_upstream "$JIT" map :many one two
	assert_equal "$(pairs 2)" "one=two two=two"
	run perf script -i perf.data -F ip,sym
	assert_output_contains "$MAP gives some addresses several names"
}

@test "a perf map on disk is refused when it is stale or another user's" {
	require_root
	record_upstream "$JIT" map one
	chown 65534 "$MAP"
	run perf script -i perf.data -F ip,sym
	assert_output_contains "belongs to another user. Pass --force"
	assert_equal "$(pairs 0)" "one=[unknown]"
	assert_equal "$(pairs 0 --force)" "one=one"

	chown 0 "$MAP"
	touch -d '2000-01-01' "$MAP"
	run perf script -i perf.data -F ip,sym
	assert_output_contains "older than its process"
	assert_equal "$(pairs 0)" "one=[unknown]"
}

@test "record keeps a perf map's names and their times" {
	record "$JIT" map :many one two :fork three one
	rm "$MAP"
	assert_map_names "one=one three=three two=two"
}

@test "an address that is reused every 4 ms never gets another function's name, though file times lag" {
	local stall
	for stall in '' :stall; do
		record "$JIT" map $stall first :brief f{1..100}
		rm "$MAP"
		pairs 0 | xargs -n 1 >pairs.txt
		assert_file_matches pairs.txt '^first=first$'
		assert_equal "$(awk -F = '$1 != $2 && $2 != "[unknown]"' pairs.txt)" ''
	done
}

@test "record keeps a jitdump's names and lines, whatever the clock" {
	local clock
	for clock in '' -k1 '-kmonotonic_raw'; do
		record $clock "$JIT" dump one two
		rm jit-*.dump
		assert_equal "$(pairs 2)" "one=one two=two"
	done
	run perf script -i perf.data -F ip,sym,srcline
	assert_output_contains two.src:7
}

@test "a forked child names new code in inherited memory" {
	record "$JIT" map one :child two
	perf script -i perf.data -F ip,dso | grep -o '/tmp/perf-[0-9]*\.map' | sort -u | xargs rm
	assert_map_names "one=one two=two"
}

@test "names outlive a container with its own pids and /tmp" {
	require_mount_namespace
	local format
	for format in map dump; do
		# shellcheck disable=SC2016
		perf record -q -N -e cpu-clock:u -F 2000 -o perf.data unshare -m -p -f sh -ec \
			'exec 3<"$0"; mount -t tmpfs none /tmp; cd /tmp; cat <&3 >jit; chmod +x jit; exec ./jit "$@"' \
			"$JIT" $format one two three >jit.out
		assert_file_matches jit.out '^1 '
		assert_map_names "one=one three=three two=two"
	done
}

@test "record trusts the profiled user's map, but not one that an earlier process left" {
	require_root
	record setpriv --reuid=65534 --regid=65534 --clear-groups "$JIT" map one two
	assert_equal "$(stat -c %u "$MAP")" 65534
	rm "$MAP"
	assert_map_names "one=one two=two"

	# shellcheck disable=SC2016
	record sh -c 'printf "%x ffffffff stale\n" $(seq $((0x7e0000000000)) $((0xffffffff)) $((0x800000000000))) >/tmp/perf-$$.map
		touch -d "1 minute ago" /tmp/perf-$$.map; exec "$0" quiet one' "$JIT"
	assert_equal "$(pairs 0)" "one=[unknown]"
	touch "$MAP"
	[ "$(uname -m)" != x86_64 ] || assert_equal "$(pairs 0)" "one=stale"
}

@test "the reader of a live pipe follows a growing perf map" {
	# shellcheck disable=SC2016
	perf record -q -e cpu-clock:u -F 2000 -o - sh -c 'exec "$0" map one two three four five >jit.out' "$JIT" |
		perf script -i - -F comm,ip,sym >script.txt
	find_map
	assert_between "$(grep -c 'five .* five$' script.txt)" 300 500
}

@test "node --perf-basic-prof" {
	require_command node
	node_program
	record node --perf-basic-prof hot.js
	rm "$MAP"
	assert_node_is_named
}

@test "node --perf-prof, with source lines" {
	require_command node
	node_program

	# node 20 writes garbage for a file's name that was put together, as a module's path is. A literal is safe.
	record node --perf-prof -e 'vm.runInThisContext(fs.readFileSync("hot.js", "utf8"), { filename: "hot.js" })'
	rm jit-*.dump
	assert_node_is_named
	perf script -i perf.data -F ip,sym,srcline >lines.txt
	assert_equal "$(grep -ao 'hot\.js:[0-9]*$' lines.txt | sort | uniq -c | sort -rn | awk 'NR == 1 { print $2 }')" hot.js:2
}
