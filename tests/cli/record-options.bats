# The options that record and top share with upstream, checked against it where it can run them.
# shellcheck disable=SC2016 # inner shells expand their scripts

load helpers

setup() {
	common_setup
	COUNTS=$(program known-counts.c)
}

require_no_pmu() {
	! compgen -G '/sys/bus/event_source/devices/@(cpu*|armv*)' >/dev/null || skip "needs a machine without a PMU"
}

samples() {
	perf script -F tid -G "$@" | wc -l
}

# with_both OPTION...: records ours.data and theirs.data.
with_both() {
	require_peer 7.2
	perf record -N -o ours.data "$@"
	peer 7.2 record -N --no-bpf-event -o theirs.data "$@"
}

start_waiting() {
	background "$COUNTS" say=ready wait=go
	wait_until test -e ready
}

@test "without a PMU, cycles with any modifier becomes a clock, with a notice" {
	require_no_pmu
	while read -r event name; do
		run perf record -e "$event" -F 10000 "$COUNTS" touch=3000
		assert_success
		assert_output_contains "no PMU that samples"
		assert_equal "$(perf evlist -i perf.data | xargs)" "$name"
	done <<-END
		cpu-cycles:ppu cpu-clock:u
		{cycles:Pu,faults:u} cpu-clock:u faults:u
		cycles/period=100000/uHD cpu-clock:u
	END
	perf record -e cycles:upp "$(program two-loops.c)" 20
	run perf report --stdio
	assert_output_matches '\[\.\] heavy_loop'
	refute_output_contains '[k]'
	require_root
	perf record -e cycles:k -e cycles true
	assert_equal "$(perf evlist | xargs)" "cpu-clock:k cpu-clock"
}

@test "top falls back too, and takes the options for capture" {
	require_no_pmu
	require_root
	background "$(program two-loops.c)" 100000
	background perf top --stdio -d 0.1 -p "$PID" -e cycles:P --overwrite --all-cgroups --namespaces --no-bpf-event \
		--proc-map-timeout 5000 --num-thread-synthesize 2 >updates 2>errors
	wait_until grep -q heavy_loop updates
	assert_file_matches errors 'so cpu-clock is sampled instead'
	run perf top --stdio -b -p $$
	assert_failure
	assert_output_contains "no PMU"
}

@test "the summary begins with upstream's two lines, and -q has neither" {
	run perf record -m 1 -e page-faults:u -c 1 "$COUNTS" touch=2000 sleep=20
	assert_output_matches '^\[ perf record: Woken up [1-9][0-9]* times to write data \]$'
	assert_equal "$(cut -d ' ' -f 4 <<<"$output" | head -n 2 | xargs)" "Woken Captured"
	run perf record -q true
	assert_output ''
}

@test "each option sets the bits of the attr that upstream sets" {
	require_root
	local bits='CGROUP|[A-Z]+_PAGE_SIZE|DATA_SRC|TRANSACTION|IDENTIFIER|TOTAL_TIME_[A-Z]+|(cgroup|namespaces|mmap_data|inherit): 1'
	bits_of() { peer 7.2 evlist -v -i "$1" | head -n 1 | grep -oE "$bits" | sort | xargs; }
	for options in '--all-cgroups --code-page-size --sample-identifier --data-mmap' \
		'--namespaces --data-page-size --sample-mem-info --transaction --running-time --per-thread'; do
		# shellcheck disable=SC2086
		with_both -e page-faults:u -c 1 $options "$COUNTS" touch=1
		assert_between "$(bits_of ours.data | wc -w)" 5 9
		assert_equal "$(bits_of ours.data)" "$(bits_of theirs.data)"
	done
	assert_equal "$(peer 7.2 script -i ours.data -F tid | wc -l)" "$(samples -i ours.data)"
}

@test "--namespaces and --all-cgroups describe what exists as upstream does, in each piece" {
	require_root
	start_waiting
	with_both --namespaces --all-cgroups -e dummy -p "$PID" true
	facts() {
		peer 7.2 script -i "$1" --show-namespace-events --show-cgroup-events |
			grep -oE '[0-9]/[a-z]+: [0-9]+/0x[0-9a-f]+|cgroup: [0-9]+ /.*' | sort -u
	}
	facts theirs.data >expected
	facts ours.data >found
	assert_file_matches found "mnt: [0-9]+/$(printf %#x "$(stat -Lc %i "/proc/$PID/ns/mnt")")"
	# Upstream also describes the command that sets the duration, which has a mount namespace of its own.
	assert_equal "$(grep -v mnt: found)" "$(grep -v mnt: expected)"
	perf record --namespaces --all-cgroups -e dummy -p "$PID" --switch-output \
		bash -c 'kill -USR2 $PPID; until compgen -G "perf.data.2*"; do sleep 0.01; done'
	local pieces=(perf.data.2*)
	assert_equal "$(facts "${pieces[1]}")" "$(cat found)"
	run as_user perf record --namespaces -o /dev/null true
	assert_failure
	assert_output_contains "needs root"
}

@test "--synth chooses the records that upstream chooses" {
	start_waiting
	kinds() { perf script -i "$1" --show-task-events --show-mmap-events | grep -E "(COMM|MMAP2).*$PID/" | grep -oE 'COMM|MMAP2' | sort -u | xargs; }
	for choice in no: task:COMM 'mmap,cgroup:COMM MMAP2'; do
		with_both --synth "${choice%:*}" -e dummy:u -p "$PID" true
		assert_equal "$(kinds ours.data)" "${choice#*:}"
		assert_equal "$(kinds theirs.data)" "${choice#*:}"
	done
	run perf record --synth=maps true
	assert_status 129
}

@test "--per-thread follows no children, and -n takes no samples but keeps the counts" {
	perf record --per-thread -e mem:counter:w "$COUNTS" write=100 thread=20 child=3
	assert_equal "$(samples)" 100
	perf record -n -s -e mem:counter:w "$COUNTS" thread=20
	assert_equal "$(samples)" 0
	run perf report -D
	assert_output_contains PERF_RECORD_READ
}

@test "-r raises the recorder's priority, and not the command's" {
	run perf record -r 100 true
	assert_failure
	assert_output_contains "from 1 to 99"
	chrt -f 1 true || skip "needs the right to realtime priority"
	run perf record -q -r 7 sh -c 'until chrt -p $PPID | grep FIFO; do sleep 0.01; done; chrt -p $PPID; chrt -p $$'
	assert_equal "$(awk '/scheduling/ { print $NF }' <<<"$output" | xargs)" "SCHED_FIFO SCHED_FIFO 7 SCHED_OTHER 0"
	run as_user prlimit --rtprio=0 perf record -r 1 -o /dev/null true
	assert_failure
	assert_output_contains "CAP_SYS_NICE"
}

@test "--strict-freq fails above the limit, and --dry-run runs nothing" {
	run perf record --strict-freq -F $(($(cat /proc/sys/kernel/perf_event_max_sample_rate) + 1)) "$COUNTS" say=ran
	assert_failure
	assert_output_contains perf_event_max_sample_rate
	perf record --dry-run -e faults "$COUNTS" say=ran
	run perf record --dry-run -e no-such-event
	assert_failure
	assert_equal "$(ls)" ""
	perf record --strict-freq -F max true
}

@test "--no-buffering shows a lone sample at the end of a pipe while the command runs" {
	background sh -c 'perf record --no-buffering -e mem:counter:w -o - "$0" write=1 wait=go | perf script -F ip,sym >seen' "$COUNTS"
	wait_until grep -qs store seen
	touch go
	wait "$PID"
}

@test "--switch-output-event starts a file at each hit, and is not recorded" {
	background perf record -e mem:counter:w --switch-output-event mem:narrow:w "$COUNTS" write=5 narrow=1 wait=go write=7
	wait_until compgen -G 'perf.data.2*'
	touch go
	wait "$PID"
	assert_equal "$(for piece in perf.data.2*; do samples -i "$piece"; done | xargs)" "5 7"
	assert_equal "$(perf evlist -i "$(compgen -G 'perf.data.2*' | head -n 1)" | grep -c narrow)" 0
}

@test "-D takes ranges" {
	background perf record -D 0-1000,100000-100001 -e mem:counter:w "$COUNTS" wait=go write=7 2>log
	wait_until grep -q 'Events disabled' log
	touch go
	wait "$PID"
	assert_equal "$(samples)" 0
	perf record -D 0-100000 -e mem:counter:w "$COUNTS" write=7
	assert_equal "$(samples)" 7
	for bad in 5-1 1-2,3 -2 soon; do
		run perf record -D $bad true
		assert_status 129
	done
}

@test "--exclude-perf needs a tracepoint, and keeps the command's hits" {
	run perf record -e faults --exclude-perf true
	assert_status 129
	require_tracepoint syscalls:sys_enter_close
	with_tracefs perf record -e syscalls:sys_enter_close --exclude-perf --filter 'fd >= 1000' "$COUNTS" close=9
	assert_equal "$(samples)" 9
}

@test "options that are not needed change nothing, and those that are lacking give the nearest way" {
	perf record --threads=cpu --affinity cpu --mmap-flush 1M --off-cpu-thresh 10 --tail-synthesize --timestamp-boundary \
		--proc-map-timeout 1 --num-thread-synthesize 4 -e mem:counter:w "$COUNTS" write=100 child=3
	assert_equal "$(samples)" 103
	for option in --snapshot --aux-sample --setup-filter --debuginfod; do
		run perf record $option true
		assert_failure
		assert_output_matches "^Error: this perf lacks $option\. .+"
	done
}
