#!/usr/bin/env bats
# Python's functions in stacks. planted.py has the answers.

load helpers
load runtimes
load terminal

SCENES=(settles threads forks generators coroutines recursion callbacks generated templates letters)
MAIN='<module>:planted\.py;main'

setup() {
	common_setup
	cp "$PROGRAMS/planted.py" .
	PYTHON=/usr/bin/python3
	[ -x $PYTHON ] || skip "needs Debian's python3"
}

# Each scene took 50 ms. An ordinary user has no samples in the kernel, where reading the clock takes some of that.
assert_scenes() {
	local stack
	fold --frames language
	for stack in '[^;]*run;in_thread' "$MAIN;forks;in_child" "$MAIN;generators;produce" "$MAIN;letters;größe_測定" \
		"$MAIN;coroutines;.*;awaiting;awaited" "$MAIN;recursion(;recurse){500}" "$MAIN;callbacks;compare" \
		"$MAIN;generated;made_[0-9]+"; do
		assert_time ";$stack;spin " 25 100
	done
	assert_time ';spin ' 200 800
	assert_equal "$(milliseconds ';recurse;spin')" "$(milliseconds ';recursion(;recurse){500};spin')"

	# A function that took another's memory has its own name and its own lines.
	perf script -f -F ip,sym,srcline --frames language | grep -A 1 ' made_[0-9]*$' | grep -oE '[0-9]+$' | paste - - |
		sort -u >made
	assert_between "$(wc -l <made)" 7 20
	assert_equal "$(awk '$1 != $2 && $2 != 1' made)" ''
	perf script -f -F ip,sym,srcline --frames language | grep -oE ' t[0-9]+\.py:[0-9]{2}' | sort -u | tr -c '0-9\n' ' ' >made
	assert_between "$(wc -l <made)" 7 10
	assert_equal "$(awk '$1 != $2' made)" ''

	fold
	assert_share ';_start;.*;main;recursion;recurse;.*;spin' ';recurse;.*spin' 95 100
	assert_share ';callbacks;.*;ffi_call.*;qsort(_r)?;.*compare;spin' ';compare;spin' 95 100
	refute_file_matches folded '_PyEval_EvalFrameDefault.*;spin'
}

check_version() {
	require_bpf
	require_unprivileged_profiling
	require_conda "python-$1"
	perf record -q -g -F 997 "$PREFIX/bin/python" planted.py 0.05 "${SCENES[@]}"
	assert_scenes
	rm perf.data
	STOPPED=1 as_user_with "$PREFIX" perf record -q -N -g -F 997 "$TEST_DIR/prefix/bin/python" planted.py 0.05 "${SCENES[@]}"
	rmdir "$TEST_DIR/prefix"
	ln -s "$PREFIX" "$TEST_DIR/prefix"
	assert_scenes
}

@test "Python 3.9, as root and as a user" { check_version 3.9; }
@test "Python 3.10, as root and as a user" { check_version 3.10; }
@test "Python 3.11, as root and as a user" { check_version 3.11; }
@test "Python 3.12, as root and as a user" { check_version 3.12; }
@test "Python 3.13, as root and as a user" { check_version 3.13; }
@test "Python 3.14, as root and as a user" { check_version 3.14; }

@test "Debian's Python in a virtual environment, started by a shell" {
	require_bpf
	$PYTHON -m venv --without-pip env
	printf '#!/bin/sh\nenv/bin/python planted.py 0.05 %s\nexit\n' "${SCENES[*]}" >start
	chmod +x start
	run perf record -g ./start
	refute_output_contains Python
	assert_scenes
}

@test "Python as a library, and in a container of its own or with perf" {
	require_bpf
	require_conda python-3.12
	embedding=$(program embedded-python.c "-L$PREFIX/lib" -lpython3.12 "-Wl,-rpath,$PREFIX/lib")
	PYTHONHOME=$PREFIX perf record -q -g "$embedding" planted.py 0.1 settles generators
	fold
	assert_time ";embedding_thread;Py_BytesMain;.*;$MAIN;generators;produce;spin" 70 200

	mkdir box
	# shellcheck disable=SC2016 # for the inner shell
	perf record -q -g unshare -mpf --mount-proc sh -c 'mount --bind "$0" box && exec box/bin/python "$@"' \
		"$PREFIX" planted.py 0.1 settles forks
	fold
	assert_time ";_start;.*;$MAIN;forks;in_child;spin" 70 200

	unshare -mpf --mount-proc perf record -q -g unshare -pf "$PYTHON" planted.py 0.1 settles threads
	fold
	assert_time ';in_thread;spin' 70 200
}

@test "the views, lines and source of Python functions" {
	require_bpf
	perf record -q -g "$PYTHON" planted.py 0.6 settles shares
	fold
	assert_share ';heavy;spin' ';shares;' 55 65
	assert_share ';light;spin' ';shares;' 25 35
	assert_time ";$MAIN;shares;in_library;(.*;)?deflate;" 30 90
	assert_file_matches folded ';spin;.*;(do_syscall_64|el0_svc)'
	fold --frames native
	refute_file_matches folded ';(main;shares|spin)'
	assert_time ';_PyEval_EvalFrameDefault' 500 1500
	fold --frames language
	refute_file_matches folded ';shares;.*(deflate|syscall)'

	[[ $(first_row --frames language -s srcline) == *" planted.py:$(line_of planted.py 'the hot line')" ]]
	[[ $(first_row --frames language -s dso,sym) == *'[python]'*'[.] spin' ]]
	[[ $(first_row --frames native -s dso) != *'[python]'* ]]
	run perf script -F ip,sym,srcline --no-inline
	assert_output_matches ' _PyEval_EvalFrameDefault$'
	assert_equal "$(grep -A 1 ' in_library$' <<<"$output" | grep planted | sort | uniq -c | sort -rn | awk '{ print $2; exit }')" \
		"planted.py:$(line_of planted.py "the library's line")"

	run perf annotate --stdio --frames language spin
	assert_output_matches "^ +(8[0-9]|9[0-9]|100)\.[0-9]+ .*# the hot line"
	cp perf.data perf.data.old
	run perf diff --frames language
	assert_output_matches '\[python\] +\[\.\] spin$'
	perf data convert --frames language --to-pprof profile.pb.gz
	zcat profile.pb.gz | grep -aq "$PWD/planted.py"
	run perf report --stdio --frames python
	assert_failure
	assert_output_contains 'must be mixed, language, native or all'
}

@test "upstream shows Python's functions and lines, and they need no cache here" {
	require_bpf
	require_peer 7.2
	perf record -q -g "$PYTHON" planted.py 0.1 settles generators
	count=$(perf script -F ip,sym | grep -c ' produce$')
	assert_between "$count" 100 400
	assert_equal "$(peer 7.2 script -F ip,sym --no-inline | grep -c ' produce$')" "$count"
	peer 7.2 script -F ip,sym,srcline --no-inline --max-stack 2 >lines
	assert_file_matches lines "planted.py:$(line_of planted.py 'the hot line')\$"

	perf archive >/dev/null
	rm -r ~/.debug
	assert_equal "$(perf script -F ip,sym | grep -c ' produce$')" "$count"
	assert_equal "$(perf inject -o - | perf script -i - -F ip,sym | grep -c ' produce$')" "$count"
	perf archive --unpack >/dev/null
	assert_equal "$(peer 7.2 script -F ip,sym --no-inline | grep -c ' produce$')" "$count"
}

has_heavy() {
	perf script -f -F ip,sym "$@" 2>/dev/null | grep -q ' heavy$'
}

@test "Python's names survive a kill, and each piece of a recording has its own" {
	require_bpf
	background "$PYTHON" planted.py 0.1 until_told >out
	python=$PID
	wait_until grep -q running out
	background perf record -q -g -z -p "$python"
	wait_until has_heavy
	kill -KILL "$PID"
	has_heavy

	background perf record -q -g --switch-output=200ms -o piece -p "$python"
	wait_until compgen -G 'piece.2*'
	first=$(compgen -G 'piece.2*' | head -n 1)
	# shellcheck disable=SC2016 # for eval
	wait_until eval '[ "$(compgen -G "piece.2*" | wc -l)" -ge 2 ]'
	kill -INT "$PID"
	wait "$PID"
	rm -r ~/.debug
	has_heavy -i "$first"
	has_heavy -i "$(compgen -G 'piece.2*' | sort | sed -n 2p)"
}

@test "a Python that a user's perf stops behaves as it does alone, and runs on when perf is killed" {
	require_unprivileged_profiling
	STOPPED=1 run as_user perf record -q -g -F 2000 "$PYTHON" planted.py 0.2 settles behaves
	assert_output "['SIGURG', 'SIGUSR1'] 0"
	fold --frames language
	assert_time ';behaves;spin ' 100 300
	run as_user perf record -q -g "$PYTHON" -c 'import os, time; time.sleep(0.2); os.execv("/bin/sh", ["sh", "-c", "exit 9"])'
	assert_status 9

	rm perf.data*
	background as_user perf record -q -g "$PYTHON" planted.py 0.1 until_told >out
	wait_until has_heavy
	python=$(awk '{ print $2 }' out)
	kill -STOP "$python"
	wait_until grep -q '^State:.[Tt]' "/proc/$python/status"
	ticks=$(cut -d ' ' -f 14 "/proc/$python/stat")
	sleep 0.2
	assert_equal "$(cut -d ' ' -f 14 "/proc/$python/stat")" "$ticks"
	kill -CONT "$python"
	kill -KILL "$PID"
	wait_until grep -q '^TracerPid:.0' "/proc/$python/status"
	touch stop
	wait_until grep -q finished out
}

@test "a user's perf samples short threads, each of two clocks, and the program after an exec" {
	require_unprivileged_profiling
	STOPPED=1 as_user perf record -q -g -F 500 "$PYTHON" planted.py 0.2 settles requests
	fold --frames language
	assert_time ';request;spin ' 100 260

	STOPPED=1 as_user perf record -q -g -F 997 -e cpu-clock:u,task-clock:u "$PYTHON" planted.py 0.2 settles generators
	perf script -f -F event,ip,sym | awk '/-clock:u/ { event = $1 } / produce$/ { n[event]++ } END { for (e in n) print n[e] }' >counts
	assert_between "$(head -n 1 counts)" 100 250
	assert_equal "$(uniq -c counts | awk '{ print $1 }')" 2

	# The shell lives for a few samples.
	# shellcheck disable=SC2016 # for that shell
	as_user perf record -q -g -F 100 "$PYTHON" -c 'import os
while "TracerPid:\t0\n" in open("/proc/self/status").read(): pass
os.execv("/bin/sh", ["sh", "-c", "while read -r ns _ </proc/$$/schedstat; [ $ns -lt ${end=$((ns + 70000000))} ]; do"
	" i=0; while [ $((i += 1)) -lt 500 ]; do :; done; done"])'
	assert_between "$(perf script -f -G -F comm | grep -c '^ *sh *$')" 4 12
}

cpu_ticks() {
	cut -d ' ' -f 14 "/proc/$1/stat"
}

heavy_samples() {
	perf script -f -F ip,sym 2>/dev/null | grep -c ' heavy$' || true
}

# exceeds NUMBER COMMAND...
exceeds() {
	[ "$("${@:2}")" -gt "$1" ]
}

@test "a Python runs on while a user's perf is suspended, and has its functions again afterwards" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] || skip "needs a ptrace_scope of 0"
	background as_user "$PYTHON" planted.py 0.1 until_told >out
	python=$PID
	wait_until grep -q running out
	# A caller has no samples of its own, so its row comes after all that have one.
	HEIGHT=200 on_terminal 'bash --norc'
	for command in 'top -g' 'top -g --stdio' 'record -q -g'; do
		terminal send-keys "clear; PATH='$PATH' TEST_DIR=$TEST_DIR as_user perf $command -p $python" Enter
		wait_until grep -q '^TracerPid:.[1-9]' /proc/"$python"/status
		if [[ $command == top* ]]; then see 'until_told'; else wait_until has_heavy; fi
		terminal send-keys C-z
		see Stopped
		wait_until exceeds $(($(cpu_ticks "$python") + 5)) cpu_ticks "$python"
		before=$(heavy_samples)
		terminal send-keys fg Enter
		wait_until grep -q '^TracerPid:.[1-9]' /proc/"$python"/status
		[[ $command == top* ]] || wait_until exceeds $((before + 100)) heavy_samples
		terminal send-keys C-c
		wait_until grep -q '^TracerPid:.0' /proc/"$python"/status
		terminal send-keys 'echo back 4""2' Enter
		see 'back 42'
	done
}

@test "a user's -p, top and --heap have Python's functions" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] || skip "needs a ptrace_scope of 0"
	background as_user "$PYTHON" planted.py 0.1 until_told >out
	wait_until grep -q running out
	background as_user perf record -q -g -p "$PID"
	wait_until has_heavy
	kill -INT "$PID"
	wait "$PID"
	fold
	assert_share ";_start;.*;$MAIN;until_told" . 95 100
	on_terminal "TEST_DIR=$TEST_DIR as_user perf top -g --frames language -p $(awk '{ print $2 }' out)"
	see '\[python\] +\[\.\] spin'
	touch stop

	STOPPED=1 as_user perf record -q --heap "$PYTHON" planted.py 0.01 settles allocates
	perf flame -q -f -o - -e heap-allocated --frames language >folded
	assert_time ';main;allocates' 80 130
}

@test "waits and system calls have Python's functions, also those of a thread that slept already" {
	require_bpf
	require_tracepoint raw_syscalls:sys_enter
	perf record -q --off-cpu "$PYTHON" planted.py 0.2 settles naps
	fold
	assert_time ";$MAIN;naps;.*clock_nanosleep.*\[off-cpu\]" 190 2000
	with_tracefs perf trace -g -e clock_nanosleep -o lines "$PYTHON" planted.py 0.01 settles naps
	assert_equal "$(grep -A 1 '^ *naps (\[python\])' lines | grep -c '^ *main (\[python\])')" 1

	background "$PYTHON" planted.py 60 naps
	wait_until grep -q nanosleep "/proc/$PID/wchan"
	perf record -q --off-cpu -p "$PID" sleep 0.2
	fold
	assert_time ";$MAIN;naps;" 190 5000
}

@test "--no-runtimes, and a runtime that perf does not know, give native frames" {
	require_arch x86_64
	run perf record -g --no-runtimes "$PYTHON" planted.py 0.1 generators
	refute_output_contains Python
	run perf script --show-mmap-events
	assert_output_contains _PyEval_EvalFrameDefault
	refute_output_contains '[python]'

	while read -r version reason; do
		run perf record -g "$(program fake-runtime.c -rdynamic "-D$version")"
		assert_success
		assert_equal "$(grep -c "have no names, because .*$reason" <<<"$output")" 1
		fold
		assert_time ';main;' 100 400
	done <<-'END'
		PYTHON=0x030f00f0 Python 3.15. perf knows the releases from 3.9 to 3.14
		PYTHON=0x030e00a1 Python 3.14 before its release
		PYTHON=0x030d00f0 free-threaded
		JAVA=11 HotSpot 11. perf knows 17, 21 and 25
		JAVA=21 does not describe
	END
}
