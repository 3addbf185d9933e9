#!/usr/bin/env bats
# What could vanish without a word: a recording whose name is taken, and a program that the kernel hides.
load helpers

# Runs the command in the background until the file `go` appears, and two short ones meanwhile.
overlap() {
	background sh -c 'exec "$@" 2>long.log' - "$@" sh -c 'touch began; until [ -e go ]; do sleep 0.05; done; exec ./long 30'
	wait_until test -e began
	wait_until compgen -G 'out*' >/dev/null
	wait_until eval '! compgen -G "out.new.*" >/dev/null'
	"$@" ./first 30
	"$@" ./second 30
	touch go
	wait "$PID"
}

moved_to() {
	sed -n 's/.*was moved while it was being written. It is now \(.*\)\.$/\1/p' long.log
}

setup() {
	common_setup
	for name in long first second; do
		cp "$(program two-loops.c)" $name
	done
}

@test "a long recording and two short ones in one folder all survive" {
	overlap perf record -o out
	perf script -F comm -i "$(moved_to)" | grep -q long
	assert_file_matches long.log "Captured and wrote .* $(moved_to) "
	perf script -F comm -i out.old | grep -q first
	perf script -F comm -i out | grep -q second
	assert_equal "$(compgen -G 'out*' | wc -l)" 3
}

@test "so do those of stat record" {
	overlap perf stat record -e page-faults -o out
	perf stat report -i "$(moved_to)" 2>&1 | grep -q 'exec ./long'
	perf stat report -i out.old 2>&1 | grep -q ./first
}

@test "so does the text of trace" {
	require_root
	require_tracefs
	overlap with_tracefs perf trace -e execve -o out
	assert_file_matches "$(moved_to)" long
	assert_file_matches out.old first
}

@test "recordings in pieces each name their own file" {
	overlap perf record --timestamp-filename -o out
	for piece in out.*; do
		perf script -F comm -i "$piece" | grep -Eo -m 1 'long|first|second'
	done | sort | xargs >names
	assert_equal "$(cat names)" 'first long second'
}

@test "inject does not replace a recording that is being written" {
	perf record -o input ./first 30
	background perf record -o out sleep 100 2>long.log
	wait_until test -e out
	perf inject -i input -o out
	perf inject -i input -o out
	kill -INT "$PID"
	wait "$PID"
	perf report --header-only -i "$(moved_to)" | grep -q 'sleep 100'
}

@test "a program that the kernel detaches from is named, as the command or as a child" {
	require_root
	require_unprivileged_profiling
	[[ $(findmnt -n -o OPTIONS -T .) != *nosuid* ]] || skip "needs a folder that allows setuid"
	cp first setuid && cp first setgid && cp first unreadable
	chown 65534:65534 setuid setgid
	chmod 4755 setuid && chmod 2755 setgid && chmod 711 unreadable
	for command in record stat flame; do
		run as_user perf $command ./setuid 1
		assert_output_contains 'not measured, and neither are their children: setuid.'
		assert_output_contains 'Run a plain, readable copy of it, or run perf as root with -a'
		run as_user perf $command sh -c './first 10; ./setgid 1; ./unreadable 1; ./second 10'
		assert_output_matches 'their children: (setgid, unreadable|unreadable, setgid)\.$'
		run as_user perf $command sh -c './first 10; ./second 10'
		refute_output_contains 'not measured'
	done
}
