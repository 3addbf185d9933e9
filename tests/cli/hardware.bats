# The commands on mocks of real PMUs. tests/programs/mock-pmu.c has the drivers' rules and the planted counts.
# shellcheck disable=SC2030,SC2031,SC2153 # tests set MACHINE and AS for the functions that they call

load helpers
load mock-pmu
load terminal

setup() {
	common_setup
	require_mock_pmu
}

# everywhere FUNCTION: calls it on each machine, as root and as a user. In it, `mocked` runs perf in that way.
everywhere() {
	require_unprivileged_profiling
	for MACHINE in "${MACHINES[@]}"; do
		for AS in env as_user; do
			echo "on $MACHINE, with $AS"
			rm -rf perf.data* out* "$HOME/.debug"
			"$1"
		done
	done
}

mocked() {
	on_machine "$MACHINE" "${AS:-env}" perf "$@"
}

is_hybrid() {
	[[ " ${HYBRID_MACHINES[*]} " == *" $MACHINE "* ]]
}

# stat_on MACHINE ARGUMENT...: CSV in the file `counts`.
stat_on() {
	on_machine "$1" "${AS:-env}" perf stat -x, "${@:2}" 2>counts || fail "$(cat counts)"
}

# column NAME-PATTERN N: of the rows of `counts` whose event matches.
column() {
	awk -F, -v name="$1" -v n="$2" '$3 ~ name { print $n }' counts | xargs
}

check_recording() {
	mocked record -qN -g "${ON_BOTH_CORES[@]}"
	run perf script -f -G -F comm,event
	assert_between "$(grep -c '^ *big .*cycles' <<<"$output")" 50 100000
	assert_between "$(grep -c '^ *little .*cycles' <<<"$output")" 50 100000
	refute_output_contains cpu-clock
	! is_hybrid || assert_equal "$(awk '/^ *(big|little) / { print $2 }' <<<"$output" | sort -u | wc -l)" 2

	local samples=${#lines[@]}
	mocked data convert -q --to-json out.json
	assert_equal "$(python3 -c 'import json; print(len(json.load(open("out.json"))["samples"]))')" "$samples"
	mocked data convert -q --to-firefox out-firefox.json
	assert_equal "$(python3 -c 'import json
print(sum(thread["samples"]["length"] for thread in json.load(open("out-firefox.json"))["threads"]))')" "$samples"
}

@test "record samples cycles on every core, and the exports hold every sample" {
	everywhere check_recording
}

check_pprof() {
	mocked record -qN "${ON_BOTH_CORES[@]}"
	mocked data convert -q --to-pprof out.pb.gz
	run "$PPROF" -symbolize=none -top -nodefraction=0 -sample_index=0 out.pb.gz
	assert_output_matches " of $(perf script -f -F comm | wc -l) total"
	run "$PPROF" -symbolize=none -tags out.pb.gz
	assert_output_matches '\([3-6][0-9]\.[0-9]+%\): big$'
	assert_output_matches '\([3-6][0-9]\.[0-9]+%\): little$'
}

@test "pprof shows every kind of core in its first view" {
	require_command go
	PPROF=$(go tool -n pprof)
	everywhere check_pprof
}

check_flame() {
	mocked flame -q -o out.folded -- "${ON_BOTH_CORES[@]}"
	for comm in big little; do
		assert_between "$(awk -v comm=$comm '{ all += $NF } $0 ~ "^" comm ";.*;main;(heavy|light)_loop " { own += $NF }
			END { print 100 * own / all }' out.folded)" 25 65
	done
}

@test "flame shows both kinds of core, with whole stacks" {
	everywhere check_flame
}

check_top() {
	local pids=() cpu=0 comm
	for comm in big little; do
		background "$AS" taskset -c $((cpu++)) ./$comm 170000
		wait_until test "/proc/$PID/exe" -ef $comm
		pids+=("$PID")
	done
	background on_machine "$MACHINE" "$AS" perf top --stdio -d 0.1 -s comm -p "${pids[0]},${pids[1]}" >out 2>&1
	wait_until awk '/^PerfTop/ { rows = 0 } / (big|little) *$/ && ++rows == 2 { both = 1 } END { exit !both }' out ||
		fail "$(tail -n 30 out)"
	kill "$PID" "${pids[@]}"
	assert_file_matches out '^PerfTop: .*cycles'
	assert_equal "$(grep -c Overhead out)" "$(grep -c ^PerfTop out)"
}

@test "top shows both kinds of core in one table" {
	everywhere check_top
}

@test "report and the browser show one profile, which can be split by core" {
	for MACHINE in "${HYBRID_MACHINES[@]}"; do
		mocked record -qN "${ON_BOTH_CORES[@]}"
		run perf report --stdio -s comm
		assert_equal "$(grep -c '^# Samples:' <<<"$output")" 1
		assert_output_matches '^ +[3-6][0-9]\.[0-9]+% +big'
		assert_output_matches '^ +[3-6][0-9]\.[0-9]+% +little'
		run perf report --stdio -s pmu,comm
		assert_output_matches '% +(cpu_core|armv8_cortex_a76|apple_firestorm_pmu) +big'
		assert_output_matches '% +(cpu_atom|armv8_cortex_a55|apple_icestorm_pmu) +little'
	done
	on_terminal 'perf report -s comm'
	see '[3-6][0-9]\.[0-9]+% +big'
	see '[3-6][0-9]\.[0-9]+% +little'
}

check_stat() {
	stat_on "$MACHINE" "${ON_BOTH_CORES[@]}"
	assert_equal "$(column cycles 6 | xargs -n 1 | sort | xargs)" "$(! is_hybrid || echo -n '1.000 ')3.000"
	assert_equal "$(column instructions 6 | xargs -n 1 | sort | xargs)" "$(! is_hybrid || echo -n '1.00 ')2.00"

	# Nothing is counted twice.
	assert_between "$(awk -F, '$3 ~ /task-clock/ { all = $1 * 1e6 }
		$3 ~ /cycles/ { time += $1 / $6 } END { print time / all }' counts)" 0.98 1.02
}

@test "stat gives each kind of core its own frequency and instructions per cycle" {
	everywhere check_stat
}

check_list() {
	run mocked list hw
	assert_output_matches '^ +cpu-cycles OR cycles +.Hardware event.( \(user.*)?$'
	assert_output_matches '^ +instructions +.Hardware event.( \(user.*)?$'
	[ "$MACHINE" != apple ] || refute_output_contains branch-misses
	run mocked list '*/*cycles/'
	assert_equal "$(grep -c 'cycles/ ' <<<"$output")" "$(is_hybrid && echo 2 || echo 1)"
	run mocked check
	refute_output_matches 'cannot open .*cycles'
}

@test "list and check find the hardware events" {
	everywhere check_list
}

@test "an event that one kind of core lacks is not scaled for the time there" {
	stat_on intel-hybrid -e task-clock,L1-dcache-loads,L1-dcache-load-misses "${ON_BOTH_CORES[@]}"
	assert_equal "$(column cpu_atom/L1-dcache-load-misses 1)" "<not supported>"
	assert_equal "$(column cpu_core/L1-dcache-load-misses 6)" 10.00
	assert_equal "$(column cpu_core/L1-dcache-loads 6) $(column cpu_core/L1-dcache-loads 7)" "1.500 G/sec"

	# Misses of one kind say nothing about the loads of both.
	stat_on intel-hybrid --hybrid-merge -e task-clock,cycles,L1-dcache-loads,L1-dcache-load-misses "${ON_BOTH_CORES[@]}"
	assert_between "$(column cycles 6)" 1.5 2.5
	refute_file_matches counts 'of all'

	run on_machine intel-hybrid perf record -e L1-dcache-load-misses true
	assert_failure
	assert_output_contains "this kind of core lacks it"
}

@test "an event on one kind of core alone is not scaled either: in a group, raw, stored or attached" {
	local event
	for event in cpu_core/cycles/ cpu_core/cpu-cycles/ '{cpu_core/cycles/,cs}'; do
		stat_on intel-hybrid -e "task-clock,$event" "${ON_BOTH_CORES[@]}"
		assert_between "$(column cycles 6)" 3 3
		assert_between "$(awk -F, '$3 ~ /cycles/ { print $1 / $4 }' counts)" 2.99 3.01
	done

	on_machine intel-hybrid perf stat record -e task-clock,cpu_core/cpu-cycles/ "${ON_BOTH_CORES[@]}"
	perf stat report -x, 2>counts
	assert_between "$(awk -F, '$3 ~ /cycles/ { print $1 / $4 }' counts)" 2.99 3.01
	assert_equal "$(column cycles 6)" 3.000

	mkfifo go finished
	background sh -c "read -r _ <go; ${ON_BOTH_CORES[2]}; echo >finished; exec sleep 170"
	stat_on intel-hybrid -e cpu_core/cycles/ -p "$PID" sh -c 'echo >go; cat finished'
	assert_between "$(awk -F, '$3 ~ /cycles/ { print $1 / $4 }' counts)" 2.99 3.01
}

@test "before Linux 6.6, an event that Arm's PMU does not list is unsupported and no error" {
	stat_on arm-before-6.6 -ddd true
	assert_equal "$(column a76/L1-dcache-prefetches 1)" "<not supported>"
	assert_between "$(column a76/branches 4)" 0 1e12
}

@test "members that open only in their group" {
	require_unprivileged_profiling
	for MACHINE in sapphire-rapids intel-hybrid; do
		for AS in env as_user; do
			rm -f perf.data*
			stat_on $MACHINE -e '{slots,topdown-retiring}' taskset -c 0 ./big 20
			assert_between "$(column topdown-retiring 1)" 1000 1e12
			mocked record -qN -d -e '{mem-loads-aux,mem-loads}:P' taskset -c 0 ./big 50
			assert_between "$(perf script -f -F event | grep -Ec 'mem-loads[:/]')" 20 100000
			mocked record -qN -e '{slots,cycles,topdown-retiring}:S' taskset -c 0 ./big 50
			assert_between "$(perf script -f -F event | grep -c topdown-retiring)" 20 100000
		done
	done
}

@test "such a member alone is refused with the way to write it" {
	run on_machine sapphire-rapids perf record -d -e mem-loads true
	assert_failure
	assert_output_contains "-e '{mem-loads-aux,mem-loads}'"
	run on_machine sapphire-rapids perf record -e '{slots,topdown-retiring}' true
	assert_failure
	assert_output_contains "'{slots,cycles,topdown-retiring}:S'"
}

@test "a group that is too large is refused, or split if it is weak" {
	local group='{cycles,instructions,branches,branch-misses,cache-misses,cache-references,bus-cycles}'
	run on_machine sapphire-rapids perf record -e "$group" true
	assert_failure
	assert_output_contains "cannot open bus-cycles: it does not fit in the group of cycles"
	on_machine sapphire-rapids perf record -qN -e "$group:W" ./big 50
	assert_equal "$(perf script -F event | sort -u | wc -l)" 7
	stat_on sapphire-rapids -e "$group:W" ./big 10
	assert_between "$(column bus-cycles 1)" 1000 1e12
}

# precision MACHINE OPTION...: of the default event.
precision() {
	rm -f perf.data
	on_machine "$1" "${AS:-env}" perf record -qN "${@:2}" true
	perf evlist -f -v | sed -n '1 { s/.*precise_ip: \([0-9]\).*/\1/p; t; s/.*/0/p }'
}

@test "the default event is as precise as the CPU allows, but not with stack copies" {
	require_root
	require_unprivileged_profiling
	assert_equal "$(precision sapphire-rapids --call-graph fp) $(precision intel-hybrid) $(precision amd)" "3 3 2"
	assert_equal "$(AS=as_user precision sapphire-rapids) $(AS=as_user precision amd)" "3 0"
	for MACHINE in sapphire-rapids intel-hybrid amd; do
		assert_equal "$(precision $MACHINE --call-graph dwarf)" 0
	done
}

# opened_for_user EVENTS: what -g opens on CPU 1 under a lock limit. Each is its precision, and a + if it copies stacks.
opened_for_user() {
	rm -f perf.data
	prlimit --memlock=$((4194304 * $(nproc --all))) on_machine sapphire-rapids as_user perf record -N -vv -g -e "$1" true 2>&1 |
		awk '/^perf_event_attr/ { precision = has_ring = 0; copies = "" }
			/^  precise_ip/ { precision = $2 } /^  watermark/ { has_ring = 1 } /^  sample_stack_user/ { copies = "+" }
			/^sys_perf_event_open.* cpu 1 / && has_ring { print precision copies }' | xargs
}

@test "a user's -g opens an event twice only where the CPU has two counters for it" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] || skip "needs a lock limit that applies"
	assert_equal "$(opened_for_user cycles:ppp)" '0 3+'
	assert_equal "$(opened_for_user '{cycles,instructions}')" '0 0+ 0 0+'
	assert_equal "$(opened_for_user cycles,instructions,branches)" '0+ 0+ 0+'
	assert_equal "$(opened_for_user ref-cycles)" '0+'
	assert_equal "$(opened_for_user r00c0:pp)" '2+'
}
