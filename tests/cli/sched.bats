# shellcheck disable=SC2154 # bats sets stderr

load helpers
load schedules

lines_of() {
	perf sched timehist "$@" | tail -n +4 | squeeze
}

# NAME RUNTIME COUNT AVERAGE LONGEST for each row.
latencies() {
	perf sched latency "$@" | awk '/avg:/ { print $1, $3, $6, $9, $13 }'
}

@test "latency counts delays from the first wake-up, and from preemption" {
	craft_story
	run --separate-stderr perf sched latency
	assert_success
	assert_equal "$stderr" ""
	assert_equal "$(grep -E 'avg:|TOTAL' <<<"$output" | squeeze)" "$(
		cat <<-EOF
			alice:10 | 7.800 ms | 2 | avg: 2.500 ms | max: 4.000 ms | max start: 100.006000 s | max end: 100.010000 s
			bob:20 | 3.900 ms | 2 | avg: 1.250 ms | max: 2.000 ms | max start: 100.004000 s | max end: 100.006000 s
			TOTAL: | 11.700 ms | 4 |
		EOF
	)"
	assert_equal "$(latencies -C 1)" "bob:20 0.000 1 0.500 0.500"
	assert_equal "$(perf sched -i - lat <perf.data)" "$output"
}

@test "short rounds are joined, though one CPU's events come a round late" {
	# CPU 0 wakes b, which CPU 1 runs a quarter of a millisecond later. The rounds are of 1 to 50 such turns.
	awk -v CONVFMT=%.2f 'BEGIN {
		for (turn = 0; turn < 12000; turn++) {
			print turn, 0, "a/2 waking b/3"
			late = late turn + 0.25 " 1 idle switch R b/3\n" turn + 0.5 " 1 b/3 switch S idle\n"
			if (turn < next_round)
				continue
			printf "%s0 0 idle round\n", later
			later = late
			late = ""
			next_round = turn + 1 + rounds++ * 7 % 50
		}
		printf "%s%s", later, late
	}' | craft
	run --separate-stderr perf sched latency
	assert_equal "$stderr" ""
	assert_equal "$(latencies)" "b:3 3000.000 12000 0.250 0.250"
	assert_equal "$(perf sched -i - latency < <(cat perf.data))" "$output"
}

@test "latency merges tasks of one name, tells reused ids apart, and sorts" {
	craft <<-EOF
		0  0 sh/1 waking a/2
		1  0 sh/1 switch S a/2
		2  0 a/2  runtime 1
		2  0 a/2  switch Z sh/1
		3  0 sh/1 fork a/2
		3  0 sh/1 waking a/2
		3  0 sh/1 waking b/3
		10 0 sh/1 switch S a/2
		8  1 idle switch R b/3
		17 1 b/3  runtime 9
	EOF
	assert_equal "$(latencies)" $'b:3 9.000 1 5.000 5.000\na:(2) 1.000 2 4.000 7.000'
	assert_equal "$(latencies -p | xargs)" "a:2 0.000 1 7.000 7.000 b:3 9.000 1 5.000 5.000 a:2 1.000 1 1.000 1.000"
	for order in max:a switch:a runtime:b pid:b avg:b; do
		assert_equal "$(latencies -s "${order%:*}" | head -c 1)" "${order#*:}"
	done
}

@test "latency and the summary are CSV in which names stay text" {
	craft <<-EOF
		0 0 idle waking =a,b/2
		1 0 idle switch R =a,b/2
		2 0 =a,b/2 waking c/3
		5 0 =a,b/2 switch S c/3
		7 0 c/3 switch S idle
	EOF
	assert_equal "$(perf sched latency -x ,)" "comm,pid,tasks,runtime,switch,avg,max,max_start,max_end
c,3,1,2000000,1,3000000,3000000,100002000000,100005000000
\"'=a,b\",2,1,4000000,1,1000000,1000000,100000000000,100001000000"
	assert_equal "$(perf sched timehist -s -x '\t' --sort tid | cut -f 1,2,6)" \
		$'comm\ttid\truntime\nc\t3\t2000000\n\'=a,b\t2\t4000000'
	for words in "latency --sort age" "timehist -s --sort age" "timehist -x ," "latency --field-separator="; do
		# shellcheck disable=SC2086 # a word list
		run perf sched $words
		assert_failure
		assert_output_matches 'The keys are: comm,|Add -s|expects a separator'
	done
}

@test "latency makes do with switches, and says what it lacks" {
	craft <<<$'0 0 idle wakeup a/1\n1 0 idle switch R a/1\n4 0 a/1 switch R b/2\n9 0 b/2 switch S a/1'
	assert_equal "$(latencies)" "a:1 3.000 2 3.000 5.000"
	craft <<<$'1 0 idle switch R a/1\n4 0 a/1 switch R b/2\n9 0 b/2 switch S a/1'
	assert_equal "$(latencies 2>warning)" "a:1 3.000 1 5.000 5.000"
	assert_file_matches warning 'has no wake-ups'
}

@test "timehist gives each turn its wait, delay and run time" {
	craft_story
	assert_equal "$(lines_of -wMn --state --show-prio)" "$(
		cat <<-EOF
			100.000000 [0001] boss[9] 120 0.000 0.000 0.000 S next: swapper[0]
			100.000000 [0000] :8[8] awakened: alice[10]
			100.001000 [0000] boss[8] 120 0.000 0.000 0.000 S next: alice[10]
			100.004000 [0000] alice[10] awakened: bob[20]
			100.005000 [0000] alice[10] awakened: bob[20]
			100.006000 [0000] alice[10] 120 0.000 1.000 5.000 R next: bob[20]
			100.010000 [0000] bob[20] 120 0.000 2.000 4.000 D next: alice[10]
			100.012000 [0000] alice[10] awakened: bob[20]
			100.012200 [0000] alice[10] migrated: bob[20] cpu 0 => 1
			100.012500 [0001] <idle> 120 0.000 0.000 12.500 I next: bob[20]
			100.013000 [0000] alice[10] 120 4.000 4.000 3.000 Z next: swapper[0]
			100.013500 [0001] bob[20] 120 2.500 0.500 1.000 S next: swapper[0]
		EOF
	)"
	run perf sched timehist -VM
	assert_output_contains '[0000]  s      alice[10]'
	assert_output_contains '[0000]  m      alice[10]'
	assert_output_contains '[0001]   i     <idle>'
}

@test "timehist selects by task, CPU, priority and time" {
	craft_story
	assert_equal "$(lines_of -p 20 | cut -d ' ' -f 3,6 | xargs)" "bob[20] 4.000 bob[20] 1.000"
	assert_equal "$(lines_of -w -t 8 | cut -d ' ' -f 4 | xargs)" "awakened: 0.000"
	assert_equal "$(lines_of -C 1 | cut -d ' ' -f 3 | xargs)" "boss[9] <idle> bob[20]"
	assert_equal "$(lines_of --prio 0-119)" ""
	assert_equal "$(lines_of --prio 120)" "$(lines_of)"
	assert_equal "$(lines_of --time 100.005,100.007 | cut -d ' ' -f 1,3,6 | xargs)" \
		"100.006000 alice[10] 1.000 100.007000 bob[20] 1.000 100.007000 <idle> 2.000"
}

@test "the summary adds up runs, waits, migrations and idle time" {
	craft_story
	output=$(perf sched timehist -s | squeeze)
	assert_output_contains $'bob[20] -1 2 5.000 1.000 2.500 4.000 60.00 1\n\nTerminated tasks:\nalice[10] -1 2 8.000 3.000 4.000 5.000 25.00 0\n'
	assert_output_contains $'CPU 0 idle for 0.000 msec ( 0.00%)\nCPU 1 idle for 12.500 msec ( 92.59%)\nCPU 2 idle entire'
	assert_output_contains $'tasks: 4\nTotal number of context switches: 7\nTotal run time (msec): 13.000\n'
	assert_output_contains 'Total scheduling time (msec): 13.500 (x 4)'
	assert_equal "$(perf sched timehist -S)" "$(perf sched timehist && perf sched timehist -s)"

	output=$(perf sched timehist -s --state | squeeze)
	assert_output_contains 'alice[10] -1 2 8.000 0.000 0.000 4.000 5.000'
	assert_output_contains 'bob[20] -1 2 5.000 0.000 2.500 0.000 2.500'

	assert_equal "$(perf sched timehist -Is | squeeze | grep '\[')" 'boss[9] -1 1 12.500 12.500 12.500 12.500 0.00 0'
	assert_equal "$(lines_of -I | cut -d ' ' -f 3,6 | xargs)" "boss[9] 0.000 <idle> 12.500 alice[10] 0.000 bob[20] 0.000"
}

@test "the output is the same on one thread and on two" {
	seq 0 2 9998 | awk '{ print $1, "0 idle switch R t/" $1 % 14 + 1; print $1 + 1, "0 t/" $1 % 14 + 1, "switch S idle" }' | craft
	perf sched timehist -S --jobs 1 >one
	perf sched timehist -S --jobs 2 >two
	assert_file_matches one 'context switches: 10000$'
	assert_same_file two one
}

@test "megabytes of turns keep their times, and the names that their payloads give" {
	# A turn of 1 ms after a delay of 0.5. The task is renamed every 7,000 turns, and moves to CPU 1 for the last 5,000.
	awk -v OFMT=%.1f 'BEGIN {
		for (turn = 0; turn < 20000; turn++) {
			task = "name" int(turn / 7000) "/7"
			cpu = turn >= 15000
			print 2 * turn, cpu, "idle waking", task
			print 2 * turn + 0.5, cpu, "idle switch R", task
			print 2 * turn + 1.5, cpu, task, "runtime 1"
			print 2 * turn + 1.5, cpu, task, "switch S idle"
			if (turn % 3000 == 0)
				print "0 0 idle round"
		}
	}' | craft
	for jobs in 1 3; do
		assert_equal "$(latencies --jobs $jobs)" "name2:7 20000.000 20000 0.500 0.500"
		assert_equal "$(latencies --jobs $jobs -C 1)" "name2:7 5000.000 5000 0.500 0.500"
		perf sched timehist -w --jobs $jobs >lines
		assert_equal "$(awk '$3 ~ /^name/ { print $2, $3, $5, $6 }' lines | uniq -c | xargs)" \
			"$(printf '%s 0.500 1.000\n' '7000 [0000] name0[7]' '7000 [0000] name1[7]' \
				'1000 [0000] name2[7]' '5000 [0001] name2[7]' | xargs)"
		assert_equal "$(grep -c 'awakened: name' lines)" 20000
		awk 'NR > 3 { print $1 }' lines | sort -cn
	done
}

views_of_random_schedule() {
	perf sched latency -p -x , "$@"
	perf sched latency -C 1 "$@"
	perf sched timehist --no-call-graph -P -n --state "$@"
	perf sched timehist --no-call-graph -M -C 0,1 --time 100.01,100.03 "$@"
	perf sched timehist -s --state "$@"
	perf sched timehist --no-call-graph -S -t 1,2,3 -C 1 --time 100.01,100.03 "$@"
}

@test "the workers follow a schedule as the model does by itself, also with lost events and reused ids" {
	require_command python3
	# SEED CPUS TASKS STEPS MESS. Samples with stacks all go to the model.
	for shape in "1 2 5 20000 0" "2 3 6 20000 20" "3 12 40 40000 100"; do
		# shellcheck disable=SC2086 # it is five words
		python3 "$PROGRAMS/random-schedule.py" $shape >story
		craft stacks=sched <story
		views_of_random_schedule >expected 2>&1
		assert_between "$(wc -l <expected)" 10000 1000000
		for stacks in none migrate; do
			craft stacks=$stacks <story
			views_of_random_schedule --jobs 3 >actual 2>&1
			assert_same_file actual expected
		done
	done
}

@test "a sample with the largest time does not move a fork behind the samples that follow it" {
	craft <<-EOF
		1     0 a/1 switch S b/2
		0     0 idle round
		2     0 b/2 runtime 1
		0     0 idle round
		never 1 idle waking d/4
		6     0 b/2 fork a/1
		7     0 b/2 switch S c/1
		8     0 c/1 switch S b/2
	EOF
	assert_equal "$(lines_of | tail -n 1)" "100.008000 [0000] c[1] 0.000 0.000 1.000"
}

@test "without a count of CPUs, the strip's title is as wide as the first line's" {
	craft uncounted <<<'1 3 a/1 switch S b/2'
	assert_equal "$(perf sched timehist -V | awk 'NR == 1 { print $3 }')" 01234
}

@test "a format without the usual fields is refused, whatever events follow it" {
	craft <<-EOF
		1 0 a/1 switch S b/2
		2 0 b/2 waking a/1
		3 0 b/2 runtime 1
		3 0 b/2 migrate a/1 0 1
		4 0 b/2 wakeup a/1
		5 0 b/2 enter 1
		6 0 b/2 exit 1
		7 0 b/2 workqueue:workqueue_activate_work 1
		7 0 b/2 workqueue:workqueue_execute_start 1 1
		7 0 b/2 workqueue:workqueue_execute_end 1 1
	EOF
	sed -i '0,/int pid;/s//int pix;/' perf.data
	for view in latency timehist map; do
		run perf sched $view --jobs 2
		assert_equal "$status" 1
		assert_output_contains "format of sched:sched_migrate_task lacks the usual fields"
	done
}

@test "a name that only a payload changes is taken, however like the old one" {
	craft <<-EOF
		0 0 idle switch R worker-17031/7
		1 0 worker-17031/7 switch S idle
		2 0 idle switch R worker-85868/7
		3 0 worker-85868/7 switch S idle
	EOF
	assert_equal "$(perf sched timehist | awk '/worker/ { print $3 }' | xargs)" "worker-17031[7] worker-85868[7]"
}

@test "state letters are the recorded kernel's, whatever a task is called" {
	for kernel in new old; do
		craft $kernel <<-EOF
			1 0 prev_state=D/1 switch Z b/2
			2 0 b/2 switch X c/3
			3 0 c/3 switch R+ d/4
			4 0 d/4 switch t c/3
		EOF
		assert_equal "$(lines_of --state | cut -d ' ' -f 7 | xargs)" "Z X R t"
	done
}

@test "a task whose switch is missing is not taken to have run while it slept" {
	craft <<-EOF
		0  0 a/1 switch S idle
		50 0 a/1 runtime 2
		51 0 a/1 switch S idle
	EOF
	assert_equal "$(lines_of 2>warning | tail -n 1)" "100.051000 [0000] a[1] 48.000 0.000 3.000"
	assert_file_matches warning 'lacks at least 1 of 3 switches'
}

@test "map has a column for each CPU, and explains each code once" {
	craft_story
	assert_equal "$(perf sched map | sed 's/ *$//')" "$(
		cat <<'EOF'
      *.              100.000000 secs .  => swapper:0
  *A0  .              100.001000 secs A0 => alice:10
  *B0  .              100.006000 secs B0 => bob:20
  *A0  .              100.010000 secs
   A0 *B0             100.012500 secs
  *.   B0             100.013000 secs
   .  *.              100.013500 secs
EOF
	)"
	assert_equal "$(perf sched map --compact | sed -n 2p | squeeze)" ". *A0 100.001000 secs A0 => alice:10 (CPU 0)"
	assert_equal "$(perf sched map --cpus 1 | squeeze | cut -d ' ' -f 1 | xargs)" "*. *A0 *."
	assert_equal "$(perf sched map --task-name bob | squeeze | cut -d ' ' -f 1,2 | xargs)" "*A0 - *- - - *A0 - *-"
	assert_equal "$(perf sched map --task-name ob --fuzzy-name)" "$(perf sched map --task-name bob)"
	assert_equal "$(perf sched map --task-name ob)" ""

	assert_equal "$(perf sched map --color-pids 20 --color-cpus 3)" "$(perf sched map)"
	perf config color.ui=always
	run perf sched map --color-pids 20 --color-cpus 1
	assert_output_contains $'  \e[32m*B0 \e[m\e[41m .  \e[m'
}

stolen_ms() {
	awk -v hz="$(getconf CLK_TCK)" '$1 == "cpu" { printf "%.0f", $9 * 1000 / hz }' /proc/stat
}

@test "replay uses the recorded CPU time, in the recorded order" {
	# The three runs depend on each other, and a timer comes between two of them.
	craft <<-EOF
		0   0 idle switch R a/1
		20  0 a/1  waking b/2
		20  0 a/1  switch S b/2
		40  0 b/2  switch S idle
		90  0 idle waking b/2
		90  0 idle switch R b/2
		90  0 b/2  waking c/3
		90  0 b/2  switch S c/3
		110 0 c/3  switch S idle
	EOF
	# At real-time priority nothing else delays it, but for the time that a hypervisor takes away.
	chrt -f 1 true || skip "needs the right to real-time priority"
	stolen=$(stolen_ms)
	run chrt -f 1 perf sched replay -r 2
	stolen=$(($(stolen_ms) - stolen))
	assert_success
	assert_output_contains $'nr_run_events:        3\nnr_sleep_events:      3\nnr_wakeup_events:     2\n'
	assert_output_matches '^task +1 \( +b: +2\), nr_events: 4$'
	assert_equal "$(grep -c '^#' <<<"$output")" 2
	read -r elapsed cpu < <(tr -d , <<<"$output" | awk '/^#2/ { print $3, $7 }')
	assert_between "$elapsed" 110 $((135 + stolen))
	assert_between "$cpu" 60 $((70 + stolen))
}

@test "replay keeps a run whose end is not in the recording" {
	craft <<<$'0 0 a/1 runtime 0\n30 0 a/1 runtime 30\n90 0 b/2 switch S idle'
	stolen=$(stolen_ms)
	run perf sched replay -r 1
	assert_output_matches '^task +0 \( +a: +1\), nr_events: 1$'
	assert_between "$(awk '/^#1/ { print $7 }' <<<"$output")" 30 $((45 + $(stolen_ms) - stolen))
}

@test "replay -r 0 goes on until it is interrupted" {
	craft_story
	background sh -c 'exec perf sched replay -r 0 >rounds'
	wait_until grep -qs '^#11 ' rounds
}

@test "names stay text" {
	craft <<<$'0 0 idle waking \\x1b[2J\\xff/7\n1 0 idle switch R \\x1b[2J\\xff/7\n2 0 \\x1b[2J\\xff/7 switch S idle'
	for view in latency 'timehist -wnS' map 'replay -r 1'; do
		# shellcheck disable=SC2086 # several words
		run perf sched $view
		assert_success
		assert_output_contains '\x1b[2J\xff'
		refute_output_contains $'\e'
	done
}

@test "a real workload: each nap has its line and its stack, and script has the events" {
	record_turns -g -- nap=7
	assert_equal "$(lines_of --state 2>/dev/null | grep -c ' napper\[.* S .*do_nanosleep <- ')" 7
	run lines_of --max-stack 2
	assert_output_matches ' do_nanosleep <- [a-z_]+$'
	refute_output_matches ' (__)?schedule <- |<-.*<-'
	run lines_of --no-call-graph
	refute_output_contains ' <- '
	assert_between "$(perf sched script -G | grep -c 'prev_comm=napper .* prev_state=S ')" 7 9
	assert_equal "$(perf sched latency -D | grep -c 'PERF_RECORD_SAMPLE')" "$(perf sched script -G | wc -l)"
}

@test "stacks that are unwound reach the program's own functions" {
	record_turns --call-graph dwarf -- nap=3
	assert_equal "$(lines_of --state --max-stack 30 2>/dev/null | grep -c ' S .*do_nanosleep .*<- take_nap <- ')" 3
}

@test "record takes a running process instead of all CPUs" {
	require_tracepoint sched:sched_switch
	mkfifo gate
	# shellcheck disable=SC2016 # the inner shell expands it
	background sh -c 'read -r _ <gate; "$0" nap=4; touch finished; exec sleep 170' "$(program turns.c)"
	with_tracefs perf sched record -q -p "$PID" -o pid.data sh -c 'echo >gate; until [ -e finished ]; do sleep 0.05; done'
	assert_between "$(lines_of -i pid.data --state 2>/dev/null | grep -c ' napper\[.* S$')" 4 6
}

@test "on upstream's recording, the switches and run times are upstream's" {
	require_tracepoint sched:sched_switch
	require_peer 7.2
	peer 7.2 record -q -c 1 -o perf.data -e sched:sched_switch,sched:sched_waking,sched:sched_stat_runtime \
		"$(program turns.c)" rally=200
	for tool in perf 'peer 7.2'; do
		$tool sched timehist --state 2>/dev/null | awk 'NR > 3 { print $1, $2, $NF }' >"${tool% *}.lines"
		$tool sched latency 2>/dev/null | awk '/^ +p[io]ng:/ { print $1, $3 }' | sort >"${tool% *}.times"
	done
	assert_between "$(wc -l <perf.lines)" 300 100000
	assert_same_file perf.lines peer.lines
	assert_same_file perf.times peer.times
}

@test "mistakes are explained" {
	craft_story
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086 # several words
		run perf sched $words </dev/null
		assert_failure
		assert_output_contains "$message"
	done <<-EOF
		|needs a subcommand
		latncy|Did you mean 'latency'
		latency -s best|The keys are
		latency -C x|not a list of CPUs
		timehist -sw|Use -S
		timehist --time soon|not a span of time
		timehist --prio high|not a list of priorities
		map --fuzzy-name|needs --task-name
		map -i absent.data|absent.data
	EOF
	python3 "$PROGRAMS/craft-recording.py" perf.data plain
	for view in latency timehist map replay; do
		run perf sched $view
		assert_failure
		assert_output "Error: perf.data has no sched:sched_switch events. Make it with 'perf sched record'."
	done
	craft </dev/null
	run perf sched replay
	assert_failure
	assert_output_contains 'nothing to replay'
	run perf sched timehist -S
	assert_success
	assert_output_contains 'Total number of context switches: 0'
}

@test "timehist -P has the part of a delay before the last migration" {
	craft <<-EOF
		0   0 boss/8   switch S alice/10
		0.5 1 idle     switch R bob/20
		1   1 bob/20   switch S idle
		4   0 alice/10 waking bob/20
		5   0 alice/10 migrate bob/20 1 2
		6   2 idle     switch R bob/20
		7   2 bob/20   switch R idle
		9   0 alice/10 migrate bob/20 2 1
		10  0 alice/10 migrate bob/20 1 3
		12  3 idle     switch R bob/20
		13  3 bob/20   switch S idle
		14  0 alice/10 waking bob/20
		15  3 idle     switch R bob/20
		16  3 bob/20   switch S idle
	EOF
	assert_equal "$(perf sched timehist -P | awk '/bob/ { print $5, $7 }' | xargs)" '0.000 0.000 2.000 1.000 5.000 3.000 1.000 0.000'
	require_peer 7.2
	perf inject -i perf.data -o file.data
	assert_equal "$(perf sched timehist -P --state | grep -E 'bob|time|---')" \
		"$(peer 7.2 sched timehist -P --state -i file.data 2>/dev/null | grep -E 'bob|time|---')"
}
