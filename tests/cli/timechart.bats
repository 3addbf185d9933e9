# shellcheck disable=SC2154 # bats sets stderr

load helpers
load schedules

# chart [OPTION...]: sets $output to the shapes of the picture.
chart() {
	perf timechart "$@" 2>messages || fail "$(cat messages)" || return
	output=$(python3 "$PROGRAMS/chart-lanes.py" output.svg)
}

lanes() {
	chart "$@"
	grep -v '|' <<<"$output" | paste -sd ,
}

# The lanes then start at 210, and the story has 100 pixels a millisecond.
STORY_WIDTH=1590

@test "each state of a task, and each wake-up, is drawn at its time" {
	craft_story
	chart -w $STORY_WIDTH
	assert_equal "$(cat messages)" "Written 0.0 seconds of trace to output.svg."
	assert_equal "$(grep -E '^(bob 20|CPU 1|)\|' <<<"$output")" "$(
		cat <<-EOF
			CPU 1|busy|1460.00|100.00|bob (20): 1.000 ms from 100.012500
			bob 20|waiting|610.00|200.00|waiting for a CPU: 2.000 ms from 100.004000
			bob 20|running|810.00|400.00|running on CPU 0: 4.000 ms from 100.006000
			bob 20|blocked|1210.00|200.00|blocked: 2.000 ms from 100.010000
			bob 20|waiting|1410.00|50.00|waiting for a CPU: 500.0 µs from 100.012000
			bob 20|running|1460.00|100.00|running on CPU 1: 1.000 ms from 100.012500
			|wakeup|210.00|-22|boss (8) wakes alice (10) at 100.000000
			|wakeup|610.00|66|alice (10) wakes bob (20) at 100.004000
			|interrupt|1410.00|0|an interrupt wakes bob (20) at 100.012000
		EOF
	)"
	assert_output_contains 'boss 8|sleeping|310.00|1250.00|'
	refute_output_contains 'alice 10|sleeping'
	assert_equal "$(perf timechart -w $STORY_WIDTH -i - -o - <perf.data 2>/dev/null)" "$(cat output.svg)"
}

@test "options choose, order and highlight the lanes" {
	craft_story
	assert_equal "$(lanes -P)" "CPU 0,CPU 1,CPU 2,CPU 3"
	assert_equal "$(lanes -n 0 -t)" "CPU 0,CPU 2,CPU 1,CPU 3"
	assert_equal "$(lanes -n 2 | cut -d , -f 5-)" "alice 10,bob 20"
	assert_equal "$(lanes -p bob -p 8 | cut -d , -f 5-)" "boss 8,bob 20"
	chart --highlight bob
	assert_equal "$(grep highlight <<<"$output" | cut -d '|' -f 1 | paste -sd ,)" "CPU 0,CPU 1,bob 20,bob 20"
	for duration in 4500000 4.5ms; do
		chart --highlight $duration
		assert_equal "$(grep highlight <<<"$output" | cut -d '|' -f 1 | paste -sd ,)" "CPU 0,alice 10"
	done
}

@test "a run whose end is missing lasts until the task's last event" {
	craft <<<$'0 0 idle switch R a/1\n3 0 a/1 runtime 3\n8 0 b/2 runtime 1\n10 0 b/2 switch S idle'
	chart -w 1240
	assert_equal "$(grep '|running|' <<<"$output" | cut -d '|' -f 1,3,4 | paste -sd ,)" "a 1|210.00|300.00,b 2|910.00|300.00"
}

@test "idle states and frequencies are drawn on their CPU" {
	craft <<-EOF
		0  2 idle frequency 800000
		1  2 idle idle 3
		4  2 idle idle -1
		5  2 idle frequency 2400000
		10 0 a/1  switch S idle
	EOF
	chart -w 1240
	assert_equal "$(grep '^CPU 2|' <<<"$output")" "$(
		cat <<-EOF
			CPU 2|idle|310.00|300.00|idle in C3: 3.000 ms from 100.001000
			CPU 2|frequency|210.00|500.00|800 MHz: 5.000 ms from 100.000000
			CPU 2|frequency|710.00|500.00|2400 MHz: 5.000 ms from 100.005000
		EOF
	)"
	chart -T
	refute_output_contains 'CPU 2|'
}

@test "I/O calls are joined, stretched and left out as asked" {
	craft <<-EOF
		0      0 a/1 enter 3
		1      0 a/1 exit 100
		1.0005 0 a/1 enter 3
		2      0 a/1 exit 20
		4      0 a/1 enter 4
		4.1    0 a/1 exit -11
		8      0 a/1 enter 4
		10     0 a/1 exit 0
	EOF
	chart -w 1240
	assert_output "$(
		cat <<-EOF
			:1 1
			:1 1|read|210.00|200.00|read(fd 3) = 120: 2.000 ms from 100.000000
			:1 1|failed|610.00|100.00|read(fd 4) = -11 (Resource temporarily unavailable): 100.0 µs from 100.004000
			:1 1|read|1010.00|200.00|read(fd 4) = 0: 2.000 ms from 100.008000
		EOF
	)"
	chart -w 1240 --io-min-time 0 --io-merge-dist 100ns
	assert_equal "$(cut -s -d '|' -f 4 <<<"$output" | xargs)" "100.00 99.95 10.00 200.00"
	chart --io-skip-eagain
	refute_output_contains failed
}

@test "a call's result may be any 64-bit number" {
	craft <<-EOF
		0 0 a/1 enter 3
		1 0 a/1 exit 9223372036854775807
		4 0 a/1 enter 4
		5 0 a/1 exit -9223372036854775808
	EOF
	chart
	assert_output_contains 'read(fd 3) = 9223372036854775807: 1.000 ms'
	assert_output_contains 'read(fd 4) = -9223372036854775808: 1.000 ms'
}

@test "the picture's size follows its width, and pooled runs keep their time" {
	seq 0 2 19998 | awk '{ print $1, "0 idle switch R a/1"; print $1 + 1, "0 a/1 switch S idle" }' | craft
	chart -w 440
	assert_between "$(stat -c %s output.svg)" 10000 200000
	assert_equal "$(awk -F '[|: ]+' '/^a 1\|running/ { runs += $6; ms += $9 } END { print runs, ms }' <<<"$output")" \
		"10000 10000"
}

@test "a real workload: naps, their stacks and its system calls" {
	record_turns -g -- nap=5
	chart -w 1000000 -p napper
	assert_between "$(grep -c '^napper [0-9]*|sleeping|.* / do_nanosleep <- ' <<<"$output")" 4 5
	assert_output_matches '^\|wakeup\|.*\|turns \([0-9]+\) wakes napper '

	require_tracepoint syscalls:sys_enter_write
	with_tracefs perf record -q -e 'syscalls:sys_*_write' dd if=/dev/zero of=/dev/null bs=1000 count=7 status=none
	chart --io-merge-dist 1h
	assert_output_matches '^dd [0-9]+\|write\|.*\|write\(fd 1\) = 7000: '
}

@test "upstream's recording is drawn with the tasks that upstream draws" {
	require_tracepoint sched:sched_switch
	require_peer 7.2
	peer 7.2 record -q -c 1 -o perf.data -e sched:sched_switch,sched:sched_wakeup "$(program turns.c)" rally=200
	peer 7.2 timechart -o upstream.svg
	lanes -n 1000 >ours
	for name in ping pong; do
		assert_file_matches upstream.svg ">$name:[0-9]+ \("
		assert_file_matches ours ",$name $(grep -oP ">$name:\K[0-9]+" upstream.svg | head -n 1)(,|$)"
	done
}

@test "upstream reads the topology that -t needs, from a file and from a pipe" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	[ -e /sys/devices/system/cpu/cpu0/topology/thread_siblings_list ] || skip "sysfs has no topology"
	record_turns -- nap=1
	chart -t
	with_tracefs perf record -q -e sched:sched_switch -o - sleep 0.01 >pipe.data
	for version in 6.1 6.12 7.2; do
		run peer $version report --header-only -I -i perf.data
		assert_output_contains "# sibling threads : $(cat /sys/devices/system/cpu/cpu0/topology/thread_siblings_list)"
		run peer $version script -i - <pipe.data
		assert_output_contains 'prev_comm=sleep'
	done
}

@test "a browser shows the picture, with names as text" {
	require_command chromium
	craft <<<$'0 0 idle switch R <b>&\\x1b\\xff"]]>/7\n2 0 <b>&\\x1b\\xff"]]>/7 switch S idle'
	assert_equal "$(lanes | cut -d , -f 5)" '<b>&\x1b\xff"]]> 7'
	flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --user-data-dir="$PWD/profile")
	[ "$(id -u)" != 0 ] || flags+=(--no-sandbox)
	run --separate-stderr chromium "${flags[@]}" --dump-dom "file://$PWD/output.svg" 3>&-
	assert_success
	assert_output_contains '&lt;b&gt;&amp;\x1b\xff"]]&gt; <tspan'
	refute_output_contains parsererror
}

@test "mistakes are explained, and cost no file" {
	craft_story
	cp perf.data copy.data
	echo precious >output.svg
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086 # several words
		run perf timechart $words </dev/null
		assert_failure
		assert_output_contains "$message"
	done <<-EOF
		-P -T|exclude each other
		record -I -T true|exclude each other
		-p nobody|no task that -p names
		-P -p bob|show no tasks
		-w 10|400
		--io-min-time soon|not a time
		-o perf.data|names the recording itself
		-o absent/chart.svg|cannot write absent/chart.svg
	EOF
	assert_same_file perf.data copy.data
	python3 "$PROGRAMS/craft-recording.py" perf.data plain
	run perf timechart
	assert_failure
	assert_output_contains "Make it with 'perf timechart record'"
	assert_equal "$(cat output.svg)" precious
}

@test "record takes a running process instead of all CPUs" {
	require_tracepoint sched:sched_switch
	mkfifo gate
	# shellcheck disable=SC2016 # the inner shell expands it
	background sh -c 'read -r _ <gate; "$0" nap=4; touch finished; exec sleep 170' "$(program turns.c)"
	with_tracefs perf timechart record -T -- -q -p "$PID" sh -c 'echo >gate; until [ -e finished ]; do sleep 0.05; done'
	output=$(lanes)
	assert_output_contains napper
}
