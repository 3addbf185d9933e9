#!/usr/bin/env bats
# perf top on processes that the test starts. The whole system is watched in tests/guest/top.sh.

load helpers
load terminal

FOREVER=170000

# busy [PROGRAM ARGUMENT...]: sets $PID once it runs.
busy() {
	[ $# != 0 ] || set -- "$(program two-loops.c)" $FOREVER
	background "$@"
	wait_until test "/proc/$PID/exe" -ef "$(command -v "$1")"
}

# top_until PATTERN OPTION...: prints updates to the file `updates` until one matches.
top_until() {
	local target=$PID
	background perf top -d 0.1 "${@:2}" >updates 2>errors
	wait_until grep -aEq -- "$1" updates || fail "$(tail -n 30 updates errors)"
	kill -TERM "$PID"
	wait "$PID"
	PID=$target
}

# A shell with job control runs it, and $TOP is its pid.
top_in_shell() {
	on_terminal 'env --default-signal bash --norc --noediting'
	press "ulimit -c 0; PS1=; stty -g >before; sh -c 'echo \$\$ >pid; exec perf top -d 0.1 -p $PID $*'; echo status \$?" Enter
	see heavy_loop
	TOP=$(cat pid)
}

assert_terminal_restored() {
	rm -f after
	press 'stty -g >new; mv new after' Enter
	wait_until test -e after
	assert_same_file after before
	assert_equal "$(terminal display -p -t "$SCREEN" '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
}

@test "rows have the workload's shares, under a header with the rate, the kernel's share and losses" {
	busy
	top_until '^ +[6-8][0-9]\.[0-9]+% +[0-9]{3,} +two-loops +\[\.\] heavy_loop' -p "$PID" -n -F 3000 -e cpu-clock
	assert_file_matches updates "^PerfTop: [0-9]+ samples/s  kernel: [0-9.]+%  lost: 0/0  \[3000Hz cpu-clock\]  \(pid $PID, [0-9]+ CPUs?\)"
	assert_file_matches updates '^ +Overhead +Samples +Shared Object +Symbol'
	assert_file_matches updates '^ +[1-3][0-9]\.[0-9]+% .* light_loop'
}

@test "-t, -C, -c, -s, -w, -E, -K and -U" {
	busy
	taskset -p -c 0 "$PID"
	top_until "^ +100\.00% +$PID:two-loops +000" -t "$PID" -C 0 -c 500000 -e cpu-clock -s pid,cpu
	assert_file_matches updates "\[500000 cpu-clock\]  \(tid $PID, CPU 0\)"
	top_until '% +two  \[\.\] heavy$' -p "$PID" -w 0,3,9 -E 1 -K
	refute_file_matches updates 'light|\[k\]'
	top_until '^PerfTop: [1-9].*\[no user\]' -p "$PID" -U
	refute_file_matches updates _loop
}

@test "--symbol-filter keeps the functions that hold a text, and --showcpuutilization splits their shares" {
	busy
	top_until '^ +[0-9.]+% +0\.00% +[1-9][0-9.]+% +two-loops +\[\.\] light_loop' -p "$PID" --symbol-filter ight_l --showcpuutilization
	refute_file_matches updates heavy_loop
}

@test "-g and --call-graph dwarf add callers" {
	busy "$(program two-loops.c -O0)" $FOREVER
	top_until '^ +(9[0-9]|100)\.[0-9]+% +[0-9.]+% +two-loops +\[\.\] main' -p "$PID" -g
	busy "$(program two-loops.c -O2 -fomit-frame-pointer)" $FOREVER
	top_until '^ +(9[0-9]|100)\.[0-9]+% +0\.00% +two-loops +\[\.\] _start' -p "$PID" --call-graph dwarf -F 500
}

# The sample counts of heavy_loop in each update after the first one without new samples.
counts_after_stop() {
	awk '/^PerfTop: 0 samples/ && seen { stopped = 1 } /heavy_loop/ { seen = 1; if (stopped) print $2 }' updates
}

has_died_out() {
	[ "$(tail -n 6 updates | grep -c PerfTop)" -ge 1 ] && ! tail -n 8 updates | grep -q _loop
}

@test "counts decay by an eighth and die out; -z forgets them at once" {
	busy
	target=$PID
	for zero in '' -z; do
		background perf top -p "$target" -d 0.1 -n $zero >updates
		wait_until grep -Eq ' [0-9]{3,} .*heavy_loop|zeroing' updates
		wait_until grep -q heavy_loop updates
		kill -STOP "$target"
		wait_until has_died_out
		kill -TERM "$PID"
		wait "$PID"
		kill -CONT "$target"
		counts_after_stop >"counts$zero"
	done
	awk '{ counts[NR] = $1 } END { for (i = NR; i > 1 && counts[i] < 20; i--); d = counts[i] - counts[i - 1] * 7 / 8; exit !(i > 1 && d > -1 && d < 1) }' counts ||
		fail "$(cat counts)"
	assert_file_matches updates 'PerfTop: 0 samples.*\[zeroing\]'
	assert_equal "$(awk '/^PerfTop/ { idle = $2 == 0 } idle && /_loop/' updates)" ''
}

@test "a program's function is shown whatever its name" {
	busy "$(program named.c -DNAME=default_idle)" $FOREVER
	top_until '% +named +\[\.\] default_idle' -p "$PID"
}

@test "a deleted program and a JIT have their names" {
	cp "$(program two-loops.c)" gone
	busy ./gone $FOREVER
	rm gone
	top_until '\[\.\] heavy_loop' -p "$PID"

	require_command node
	background node --perf-basic-prof -e 'function spin(n) { for (let i = 0; i < 1e6; i++) n = (n * 31 + i) | 0; return n } for (let n = 0;;) n = spin(n)'
	top_until "\[JIT\] tid $PID +\[\.\] .*spin" -p "$PID" || status=1
	rm -f "/tmp/perf-$PID.map"
	[ -z "${status:-}" ]
}

@test "top ends with its target, and refuses bad options" {
	busy
	target=$PID
	background perf top -p "$target" -d 0.1 >updates 2>errors
	wait_until grep -q heavy_loop updates
	kill "$target"
	wait "$PID"
	assert_equal "$(cat errors)" 'The target has ended.'
	run perf top -p $$ -d 0
	assert_status 129
	run perf top -p $$ -s nonsense
	assert_failure
	run perf top -p $$ --tui -E 3
	assert_failure
	assert_output_contains '-E is for text'
}

@test "--stdio takes single keys, without echo or Enter, and annotates" {
	busy
	top_in_shell --stdio
	press z
	see '\[zeroing\]'
	press z '?'
	see 'annotate a function'
	hides zeroing
	press e 1 Enter
	see_no light_loop
	press s heavy_loop Enter
	see 'sink\+\+|i\+\+'
	see '^ +[0-9]+\.[0-9]+ : +[0-9a-f]+:'
	press S
	see '\[\.\] heavy_loop'
	press q
	see 'status 0'
	assert_terminal_restored
}

@test "a narrow terminal shows the modes that keys have switched on" {
	busy
	for interface in --tui --stdio; do
		WIDTH=80 top_in_shell $interface
		press z K
		see '\[zeroing\] \[no kernel\]'
	done
}

title_differs_from() {
	[ "$(screen | sed -n 2p)" != "$1" ]
}

@test "the browser keeps its folds and views while top updates" {
	busy
	top_in_shell -g -n
	see '^[0-9]+ samples/s  kernel: '
	press / main Enter
	see Search
	press E
	see '^ +[-+ ] [0-9.]+% heavy_loop'
	shown=$(screen | sed -n 2p)
	wait_until title_differs_from "$shown"
	see '^ +[-+ ] [0-9.]+% heavy_loop'
	press g
	see '▏heavy_loop'
	press q f
	see '\[frozen\]'
	press q
	see 'status 0'
	assert_terminal_restored
}

@test "the terminal is restored after SIGINT, SIGTERM, SIGQUIT and a crash" {
	busy
	for interface in --tui --stdio; do
		for ending in INT:0 TERM:0 QUIT:131 ABRT:134 SEGV:139; do
			[[ ${VARIANT:-release} = release || $ending != SEGV* ]] || continue
			top_in_shell $interface
			kill "-${ending%:*}" "$TOP"
			see "status ${ending#*:}"
			assert_terminal_restored
		done
	done
}

@test "Ctrl-Z gives the terminal back, and fg takes it again" {
	busy
	for interface in --tui --stdio; do
		top_in_shell $interface
		press C-z
		see Stopped
		assert_terminal_restored
		press fg Enter
		see_no Stopped
		press K
		see '\[no kernel\]'
		press C-c
		wait_until test ! -e "/proc/$TOP"
		assert_terminal_restored
	done
}

memory_of() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"
}

has_caught_up() {
	[ "$(grep -c '^PerfTop' updates)" -gt "$1" ]
}

@test "memory stays flat while thousands of processes come and go" {
	require_no_sanitizer "it holds freed memory back"
	mkfifo go
	# shellcheck disable=SC2016 # the inner shell expands it
	background sh -c 'exec <>go; while read -r round; do "$0" 1000 >/dev/null; : >"$round"; done' "$(program storm.c)"

	# Every process faults in the same places, so no later round is the first to need a binary's symbols.
	background perf top -p "$PID" -e page-faults:u -c 10 -g -d 0.1 -z -s pid,dso,sym >updates
	wait_until grep -q PerfTop updates
	for round in 1 2 3; do
		echo "$round" >go
		wait_until test -e "$round" || wait_until test -e "$round"

		# A process is remembered for two seconds after its exit, which is 20 updates.
		wait_until has_caught_up $(($(grep -c '^PerfTop' updates) + 22))
		memory[round]=$(memory_of "$PID")
	done
	assert_file_matches updates ':storm '

	# 4,000 more processes. Each would cost over a kilobyte if it were kept.
	assert_between $((memory[3] - memory[1])) -100000 2500
}

@test "--hierarchy, --count-filter, --ignore-callees and --percentage" {
	busy
	top_until '^ +[6-8][0-9]\.[0-9]+% +\[\.\] heavy_loop' -p "$PID" -H -s dso,sym -E 2
	assert_file_matches updates '^# +Overhead +Shared Object / Symbol'
	assert_file_matches updates '^ +[0-9.]+% +two-loops$'
	assert_equal "$(awk '/^PerfTop/ { rows = 0 } /^ .*%/ && ++rows > 2' updates)" ''
	top_until 'heavy_loop' -p "$PID" -n -f 200 --fields samples,sym
	assert_equal "$(awk '/\[.\]/ && $1 <= 200' updates)" ''
	top_until '^ +(9[0-9]|100)\.[0-9]+% +two-loops +\[\.\] main' -p "$PID" -g --no-children --no-call-graph --ignore-callees '^main$'
	refute_file_matches updates '_loop|---'
	top_until '^ +100\.00% +two-loops +\[\.\] light_loop' -p "$PID" --symbols light_loop --percentage relative -f
}

@test "a --switch-on event or a --weight that is not sampled is refused" {
	busy
	run perf top --stdio -p "$PID" -e cpu-clock --switch-on faults
	assert_status 1
	assert_output_contains "--switch-on names 'faults', which is not sampled"
	run perf top --stdio -p "$PID" -e cpu-clock --weight count
	assert_status 1
	assert_output_contains "has a numeric field 'count'"
}
