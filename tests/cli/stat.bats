# shellcheck disable=SC2154 # bats' run sets stderr
load helpers

WRITES=mem:counter:w
ABSENT='<not supported>'

setup() {
	common_setup
	require_root
	COUNTS=$(program known-counts.c -no-pie)
}

# count ARGUMENT...: CSV in the file `counts`, without the lines above it.
count() {
	perf stat -x, -o counts "$@" && sed -i '/^# started on /d;/^$/d' counts
}

# columns LIST: those fields of `counts`, on one line.
columns() {
	cut -d, -f "$1" counts | paste -s -d ' '
}

require_breakpoints() {
	count -e $WRITES "$COUNTS" write=1
	[ "$(columns 1)" = 1 ] || skip "needs hardware breakpoints"
}

require_two_cpus() {
	taskset -c 0 taskset -c 1 true || skip "needs CPUs 0 and 1"
}

craft() {
	python3 "$PROGRAMS/craft-counts.py" "$@"
}

# fake_pmu NAME CPU-FILE CPUS: a PMU in $SYSFS_PATH that is really the software one. Its event `misses` is page-faults.
fake_pmu() {
	export SYSFS_PATH=$PWD/sys
	PMU=$SYSFS_PATH/bus/event_source/devices/$1
	mkdir -p "$PMU/events"
	echo 1 >"$PMU/type"
	echo config=2 >"$PMU/events/misses"
	[ $# = 1 ] || echo "$3" >"$PMU/$2"
}

# What is left of an output without its numbers and its padding.
shape() {
	sed -E 's/ \[software\]//; s/"?-?[0-9][0-9.]*"?/N/g; s/ +/ /g; s/^ | $//g; s/[KMG]\/sec/\/sec/; s/"\(null\)"/""/
		s/#+$/#/; /^$/d; /^Cannot count/d'
}

@test "the default events, on stderr, in upstream's table" {
	run --separate-stderr perf stat echo hello
	assert_success
	assert_output hello
	output=$stderr
	assert_output_contains "Performance counter stats for 'echo hello':"
	assert_output_matches '^ +[0-9]+\.[0-9]{2} msec task-clock +# +[0-9.]+ CPUs utilized'
	assert_output_matches '^ +[1-9][0-9]* +page-faults +# +[0-9.]+ [KM]?/sec'
	assert_output_matches '^ +[0-9]+\.[0-9]{9} seconds time elapsed$'
	assert_output_matches '^ +[0-9]+\.[0-9]{9} seconds sys$'
	count true
	assert_equal "$(cut -d, -f 3 counts | grep -v 'stalled\|^$' | sed -n 1,4p | xargs)" \
		"task-clock context-switches cpu-migrations page-faults"
}

@test "each -d adds cache events, to those of -e too" {
	count -e cs -d true
	assert_file_matches counts 'LLC-load-misses'
	refute_file_matches counts 'dTLB|task-clock'
	count -dd true
	assert_file_matches counts 'iTLB-load-misses'
	refute_file_matches counts prefetch
	count -ddd true
	assert_file_matches counts 'L1-dcache-prefetch-misses'
}

@test "counts are exact over threads and children, and -i leaves those out" {
	require_breakpoints
	count -e $WRITES "$COUNTS" write=100 thread=20 child=3
	assert_equal "$(columns 1,3,5)" "123,$WRITES,100.00"
	count -i -e $WRITES "$COUNTS" write=100 thread=20 child=3
	assert_equal "$(columns 1)" 100
}

@test "page faults are split between user mode and the kernel" {
	count -e faults,faults:u,faults:k "$COUNTS" touch=5000
	read -r all user kernel <<<"$(columns 1)"
	assert_between "$user" 5000 5500
	assert_equal "$all" $((user + kernel))
	count --all-kernel -e faults,faults:u "$COUNTS" touch=5000
	read -r kernel user <<<"$(columns 1)"
	assert_between "$kernel" 0 500
	assert_between "$user" 5000 5500
	count --all-user -e cs "$COUNTS" sleep=5
	assert_equal "$(columns 1)" 0
}

@test "a tracepoint with a filter, alone and in groups" {
	require_tracepoint syscalls:sys_enter_close
	event=syscalls:sys_enter_close
	with_tracefs perf stat -x, -e $event --filter 'fd >= 1000' -e "{$event,$event}" --filter 'fd >= 1030' \
		"$COUNTS" close=40 2>counts
	assert_equal "$(columns 1)" "40 10 10"
	with_tracefs perf stat -x, -g -e cs,faults -e $event --filter 'fd >= 1000' "$COUNTS" close=40 2>counts
	assert_equal "$(cut -d, -f 4 counts | uniq | wc -l) $(sed -n '3s/,.*//p' counts)" "1 40"
	run with_tracefs perf stat -e $event --filter 'nothing == 1' touch ran
	assert_failure
	assert_output_contains "rejects the filter"
	[ ! -e ran ]
}

@test "an event that the machine lacks has its reason, and does not stop its group" {
	fake_pmu soft
	run perf stat -e '{soft/config=0x7fff/,faults}' true
	assert_success
	assert_output_matches "^ +$ABSENT +soft/config=0x7fff/"
	assert_output_matches '^ +[1-9][0-9]* +faults'
	assert_output_contains "Cannot count some events: this CPU or kernel does not support it."

	# Rows that a program parses stay alone.
	run perf stat -x, -e soft/config=0x7fff/ true
	assert_output "$ABSENT,,soft/config=0x7fff/,0,100.00,,"
	fake_pmu box cpumask 0
	run perf stat -x, -o counts -e soft/config=0x7fff/,box/misses/ --per-thread -p $$ true
	assert_output_contains "Cannot count soft/config=0x7fff/: this CPU"
	assert_output_contains "Cannot count box/misses/: its PMU does not tell threads apart."
}

@test "an ordinary user counts user mode, and is told what -a needs" {
	require_unprivileged_profiling
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid of 2"
	run as_user perf stat -x, -e task-clock,faults true
	assert_output_matches '^[0-9.]+,msec,task-clock:u,'
	assert_output_matches '^[1-9][0-9]*,,faults:u,.*/sec$'
	run as_user perf stat -a true
	assert_failure
	assert_output_contains "kernel.perf_event_paranoid=0"
}

@test "the exit status is the command's, and one that cannot run loses no file" {
	run perf stat sh -c 'exit 42'
	assert_status 42
	assert_output_contains task-clock
	run perf stat sh -c 'kill -KILL $$'
	assert_status 137
	run perf stat -r 2 sh -c '[ -e once ] || { touch once; exit 3; }'
	assert_status 3
	echo old | tee text >perf.data
	run -127 perf stat -o text ./absent
	assert_output_contains "cannot run ./absent"
	run -127 perf stat record ./absent
	assert_equal "$(cat text perf.data | xargs) $(echo perf.data*)" "old old perf.data"
}

@test "-r gives the mean and its standard error" {
	require_breakpoints
	# Writes of 100, 200 and 300: a mean of 200, with an error of 100 / sqrt(3).
	address=0x$(nm "$COUNTS" | awk '$3 == "counter" { print $1 }')
	# shellcheck disable=SC2016
	count -r 3 -e "mem:$address:w:u" sh -c 'echo >>runs; exec "$0" write=$(($(wc -l <runs) * 100))' "$COUNTS"
	assert_equal "$(columns 1,4)" "200,28.87%"

	# A symbol has another address in each run.
	count -r 3 -e $WRITES "$(program known-counts.c -fPIE -pie)" write=7
	assert_equal "$(columns 1,4)" "7,0.00%"
	run perf stat -r 4 --table -n true
	assert_output_contains "'true' (4 runs):"
	assert_equal "$(grep -cE '^ +[0-9.]+ \([-+][0-9.]+\) #+$' <<<"$output")" 4
	assert_output_matches '^ +[0-9.]+ \+- [0-9.]+ seconds time elapsed  \( \+- *[0-9.]+% \)$'
}

@test "--pre and --post surround each run, uncounted, and every child inherits our signals and limits" {
	probe="grep -E 'Sig(Blk|Ign)' /proc/self/status; ulimit -Sn"
	ulimit -Sn 200
	trap '' INT
	count -r 2 -S -e faults --pre "echo pre; $COUNTS touch=9000" --post 'echo post' bash -c "$probe" >log
	expected="pre $(bash -c "$probe" | xargs) post"
	assert_equal "$(xargs <log)" "$expected $expected"
	assert_between "$(columns 1)" 1 8000
	run perf stat --pre 'exit 5' touch ran
	assert_failure
	assert_output_contains "the --pre command ended with status 5"
	[ ! -e ran ]
	run perf stat --post false true
	assert_failure
	assert_output_contains task-clock
}

@test "-r 0 prints each run until it is interrupted" {
	background perf stat -r 0 -x, -e faults -o counts true
	wait_until awk '/faults/ { n++ } END { exit n < 3 }' counts
	kill -INT "$PID"
	wait "$PID" || [ $? = 130 ]
	refute_file_matches counts '%'
}

@test "-p and -t count running tasks until they exit" {
	require_breakpoints
	for option in -p -t; do
		rm -f ready go ctl ack
		mkfifo ctl ack
		background "$COUNTS" write=1000 say=ready wait=go write=20 thread=3
		target=$PID
		wait_until test -e ready
		background perf stat -x, -o counts --control fifo:ctl,ack -e $WRITES $option "$target"
		echo ping >ctl
		read -r _ <ack
		touch go
		wait "$PID"
		assert_file_matches counts "^23,,$WRITES,"
	done
}

@test "Ctrl-C prints the counts, and ends a command but not a watched process" {
	background sleep 600
	target=$PID
	background perf stat -o text -p "$target"
	wait_until test -s text
	kill -INT "$PID"
	wait "$PID"
	assert_file_matches text "stats for process id '$target'"
	kill -0 "$target"

	background perf stat -o text "$COUNTS" say=ready wait=never
	wait_until test -e ready
	kill -INT "$PID"
	wait "$PID" || status=$?
	assert_status 130
	assert_file_matches text 'seconds user'
	run ! kill -0 -- "-$PID"
}

@test "Ctrl-C in a terminal ends the repeats, and keeps the whole runs" {
	require_command tmux
	# shellcheck disable=SC2016
	printf '%s\n' 'echo >>runs' '[ "$(wc -l <runs)" -lt 3 ] || { touch third; exec sleep 600; }' >work
	terminal new-session -d "trap : INT; perf stat -r 9 -o text -e faults sh work; echo \$? >status"
	wait_until test -e third
	terminal send-keys C-c
	wait_until test -s status
	assert_equal "$(cat status)" 130
	assert_file_matches text "'sh work' \(2 runs\)"
}

@test "--per-thread puts the busiest first, and keeps any name text" {
	cat >threads.py <<-'EOF'
		import ctypes, mmap, os, threading, time
		def work(name, pages):
		    ctypes.CDLL(None).prctl(15, name)
		    memory = mmap.mmap(-1, pages * 4096)
		    memory.madvise(mmap.MADV_NOHUGEPAGE)
		    named.wait()
		    while not os.path.exists("go"): time.sleep(0.01)
		    memory[::4096] = bytes(pages)
		    finished.wait()
		    time.sleep(600)
		named, finished = threading.Barrier(3), threading.Barrier(3)
		for job in (b"small", 1000), (b'a,"b\x1b\n\xff', 3000): threading.Thread(target=work, args=job).start()
		named.wait(); open("ready", "w"); finished.wait(); open("finished", "w")
	EOF
	background python3 threads.py
	wait_until test -e ready
	perf stat record -q --per-thread -e faults -p "$PID" "$COUNTS" say=go wait=finished
	perf stat report -x, 2>counts
	perf stat report -j 2>json
	python3 - <<-'EOF'
		import csv, json
		rows = list(csv.reader(open("counts")))
		assert [row[0].rsplit("-", 1)[0] for row in rows[:2]] == ['a,"b\\x1b\\x0a\\xff', "small"], rows
		assert [int(row[1]) // 1000 for row in rows[:2]] == [3, 1] and {len(row) for row in rows} == {8}, rows
		assert [json.loads(line) for line in open("json")][0]["thread"].startswith('a,"b\x1b\n\\xff-')
	EOF
	run perf stat report
	assert_output_matches '^ *a,"b\\x1b\\x0a\\xff-[0-9]+ +3[0-9]{3} +faults'
}

@test "--control counts only between enable and disable, and stops" {
	require_breakpoints
	mkfifo ctl ack
	background perf stat -x, -o counts -D -1 --control fifo:ctl,ack -e $WRITES \
		"$COUNTS" write=1000 say=a wait=b write=30 say=c wait=d write=200 say=e wait=never
	exec {answers}<ack
	for step in 'a enable b' 'c disable d' 'e stop f'; do
		read -r reached word next <<<"$step"
		wait_until test -e "$reached"
		echo "$word" >ctl
		read -r -u $answers answer
		assert_equal "$answer" ack
		touch "$next"
	done
	wait "$PID"
	assert_file_matches counts "^30,,$WRITES,"
}

@test "-D starts late, and --timeout ends the command" {
	count -D 600000 -e faults true
	assert_equal "$(columns 1)" "<not counted>"
	background perf stat -x, -o counts -D 20 -e faults "$COUNTS" wait=go touch=5000 2>notices
	wait_until grep -q "Events enabled" notices
	touch go
	wait "$PID"
	assert_between "$(awk -F, '/faults/ { print $1 }' counts)" 5000 5500
	count --timeout 100 -e duration_time sleep 600
	assert_between "$(columns 1)" 100000000 100000000000
}

@test "intervals add up to the summary" {
	require_breakpoints
	count -I 10 --summary -e $WRITES "$COUNTS" write=5 sleep=30 write=60 sleep=30 write=700
	assert_equal "$(awk -F, '/^[0-9]/ { sum += $2; late += $1 <= last; last = $1 } END { print sum, late }' counts)" "765 0"
	assert_equal "$(tail -n 1 counts | cut -d, -f 1,2)" summary,765
	count -I 1000 --summary --no-csv-summary -e $WRITES "$COUNTS" write=5
	assert_equal "$(tail -n 1 counts | cut -d, -f 1)" 5
	count -I 10 --interval-count 3 -e faults sleep 600
	assert_equal "$(wc -l <counts)" 3
	run perf stat -I 5 --interval-count 2 --interval-clear -e faults sleep 600
	assert_equal "$(grep -c $'^\033\\[H\033\\[2J# *time' <<<"$output")" 2
}

@test "duration_time, user_time and system_time agree with the footer, and cannot be sampled" {
	perf stat -o text -e duration_time,user_time,system_time "$COUNTS" write=30000000 touch=5000
	assert_equal "$(awk '$2 == "ns" { printf "%.9f\n", $1 / 1e9 }' text)" "$(awk '$2 == "seconds" { print $1 }' text)"
	background sh -c 'while :; do :; done'
	count -e task-clock,user_time,system_time -p "$PID" --timeout 500
	kill "$PID"
	# /proc rounds each of the two to ticks, and the hypervisor may steal time.
	assert_between "$(awk -F, 'NR == 1 { clock = $1 } NR > 1 { sum += $1 / 1e6 } END { print (sum + 30) / clock }' counts)" 0.3 100
	run perf record -e duration_time true
	assert_failure
	assert_output_contains "only perf stat measures it"
}

@test "CPUs are counted together, apart, and by core, die, socket and node" {
	require_two_cpus
	export SYSFS_PATH=$PWD/sys
	for cpu in 0 1; do
		mkdir -p sys/devices/system/{cpu/cpu$cpu/topology,node/node$((cpu + 2))}
		echo 3 >sys/devices/system/cpu/cpu$cpu/topology/physical_package_id
		echo $cpu >sys/devices/system/cpu/cpu$cpu/topology/die_id
		echo $((7 - cpu)) >sys/devices/system/cpu/cpu$cpu/topology/core_id
		echo 0-1 >sys/devices/system/cpu/cpu$cpu/topology/core_siblings_list
		echo $cpu | tee sys/devices/system/cpu/cpu$cpu/topology/{thread_siblings,die_cpus}_list >/dev/null
		echo $((1 - cpu)) >sys/devices/system/node/node$((cpu + 2))/cpulist
	done
	echo 2-3 >sys/devices/system/node/online
	perf stat record -q -C 0,1 -e cpu-clock sleep 0.05
	while read -r option fields expected; do
		count -C 0,1 "$option" -e cpu-clock true
		assert_equal "$(columns "$fields")" "$expected"
		perf stat report -x, -i perf.data "$option" 2>counts
		assert_equal "$(columns "$fields")" "$expected"
	done <<-EOF
		-A 1 CPU0 CPU1
		--per-core 1,2 S3-D0-C7,1 S3-D1-C6,1
		--per-die 1,2 S3-D0,1 S3-D1,1
		--per-socket 1,2 S3,2
		--per-node 1,2 N2,1 N3,1
	EOF
	perf stat report -x, -A 2>counts
	sum=$(awk -F, '{ sum += $5 } END { printf "%.0f", sum }' counts)
	perf stat report -x, 2>counts
	assert_equal "$(columns 4)" "$sum"
	assert_between "$(columns 1)" 100 1000000
	count -C 0,1 -A -e faults "$COUNTS" cpu=1 touch=5000
	assert_between "$(awk -F, '$1 == "CPU1" { print $2 }' counts)" 5000 1e12
}

@test "an event of sysfs has its scale and unit, in a recording too" {
	fake_pmu meter
	echo 0.25 >"$PMU/events/misses.scale"
	echo Joules >"$PMU/events/misses.unit"
	perf stat record -x, -e '{faults,meter/misses/}' true 2>counts
	assert_equal "$(sed -n 2p counts | cut -d, -f 1,2)" "$(awk -F, 'NR == 1 { printf "%.2f,Joules", $1 / 4 }' counts)"
	run perf stat report -x,
	assert_output "$(cat counts)"
}

@test "like uncore PMUs are counted on their own CPUs, and merged" {
	require_two_cpus
	fake_pmu uncore_box_0 cpumask 0
	fake_pmu uncore_box_1 cpumask 1
	count -e box/misses/ "$COUNTS" cpu=0 touch=3000 cpu=1 touch=3000
	assert_equal "$(columns 3)" box/misses/
	assert_between "$(columns 1)" 6000 1e12
	count -a -A --no-merge -e box/misses/ true
	assert_equal "$(columns 1,4)" "CPU0,uncore_box_0/misses/ CPU1,uncore_box_1/misses/"

	fake_pmu package
	touch "$PMU/events/misses.per-pkg"
	count -C 0,1 -A -e package/misses/ true
	assert_equal "$(columns 1)" CPU0
}

@test "a hybrid CPU has a row for each kind of core, unless they are merged" {
	require_two_cpus
	fake_pmu cpu_atom cpus 0
	fake_pmu cpu_core cpus 1
	count -a -A -e misses true
	assert_equal "$(columns 1,4)" "CPU0,cpu_atom/misses/ CPU1,cpu_core/misses/"
	count -a --hybrid-merge -e misses "$COUNTS" cpu=0 touch=3000 cpu=1 touch=3000
	assert_equal "$(columns 3)" misses
	assert_between "$(columns 1)" 6000 1e12
	count true
	assert_file_matches counts ',cpu_atom/cycles/,'
	assert_file_matches counts ',cpu_core/cycles/,'
}

@test "time on another kind of core is not scaled as multiplexing" {
	# Cycles ran for 25% and 75% of the time, and instructions for half of that.
	craft 1000 cpu_atom/cycles/=0:0xa00000000:100:1000:250 cpu_core/cycles/=0:0x400000000:900:1000:750 \
		cpu_atom/instructions/=0:0xa00000001:50:1000:125 cpu_core/instructions/=0:0x400000001:1350:1000:375 |
		perf stat report -x, 2>counts
	assert_equal "$(columns 1,5,6)" "100,25.00, 900,75.00, 100,12.50,1.00 2700,37.50,3.00"
}

@test "stored counts of one kind of core are scaled only for their own wait for a counter" {
	# Half of the time was on big cores, where the misses were counted for half of that. Little ones lack them.
	craft 1000 task-clock=1:1:1000 cpu_atom/cycles/=0:0xa00000000:500:1000:500 cpu_core/cycles/=0:0x400000000:1500:1000:500 \
		cpu_core/L1-dcache-loads/=3:0x400000000:800:1000:500 cpu_core/L1-dcache-load-misses/=3:0x400010000:40:1000:250 |
		perf stat report -x, 2>counts
	assert_equal "$(columns 1,6)" "0.00,1.000 500,1.000 1500,3.000 800,1.600 80,10.00"
}

craft_hardware() {
	craft 2000000000 task-clock=1:1:1500000000 faults=1:2:123456 cycles=0:0:4500000000 \
		stalled-cycles-frontend=0:7:450000000 stalled-cycles-backend=0:8:900000000 instructions=0:1:4500000000:1000:500 \
		branches=0:4:600000000 branch-misses=0:5:6000000 cache-references=0:2:3000000 cache-misses=0:3:60000 \
		L1-dcache-loads=3:0:6000 L1-dcache-load-misses=3:0x10000:180 LLC-loads=3:2:300 LLC-load-misses=3:0x10002:12 \
		L1-icache-loads=3:1:6000 L1-icache-load-misses=3:0x10001:300 dTLB-loads=3:3:6000 dTLB-load-misses=3:0x10003:360 \
		iTLB-loads=3:4:6000 iTLB-load-misses=3:0x10004:420 bus-cycles=0:6:0:100:0 >hardware.data
}

@test "derived figures from known counts" {
	craft_hardware
	perf stat report -x, -i hardware.data 2>counts
	assert_equal "$(columns 6)" "0.750 82.304 3.000 10.00 20.00 2.00 0.10 400.000 1.00 2.000 2.00 4.000 3.00 200.000 4.00 \
4.000 5.00 4.000 6.00 4.000 7.00 "
	assert_file_matches counts '^9000000000,,instructions,500,50.00,'
	assert_file_matches counts '^<not counted>,,bus-cycles,0,0.00,'
	perf stat report -x, --no-scale -i hardware.data 2>counts
	assert_file_matches counts '^4500000000,,instructions,500,50.00,1.00,'
}

# 7.2 derives figures only for its metrics, and not for the events of -e or of a recording.
@test "text, CSV and JSON are upstream 6.12's, byte for byte, and the counts are 7.2's" {
	require_peer 6.12
	require_peer 7.2
	craft_hardware
	for format in --scale '-x;' -j; do
		perf stat "$format" report -i - <hardware.data 2>ours
		peer 6.12 stat "$format" report -i - <hardware.data 2>theirs
		assert_same_file ours theirs
	done
	perf stat '-x;' report -i - <hardware.data 2>&1 | grep -v '^;' | cut -d ';' -f 1-5 >ours
	peer 7.2 stat '-x;' report -i - <hardware.data 2>&1 | cut -d ';' -f 1-5 >theirs
	assert_same_file ours theirs
}

@test "every mode has the fields of upstream 6.1 and 6.12, which derive figures as we do" {
	require_peer 6.1
	require_peer 6.12
	background sleep 600
	while read -r -a options; do
		for format in --scale '-x;' -j; do
			perf stat "$format" "${options[@]}" 2>&1 | shape | sed 's/ ( +-.*//' >ours
			for version in 6.1 6.12; do
				peer $version stat "$format" "${options[@]}" 2>&1 | shape | sed 's/ ( +-.*//; s/time CPU/time cpu/' >theirs
				assert_same_file ours theirs
			done
		done
	done <<-EOF
		-e task-clock,faults true
		-e task-clock -r 2 true
		-e cpu-clock -C 0 -A -I 100 --interval-count 1
		-e cpu-clock -C 0 --per-core true
		-e cpu-clock -C 0 --per-socket true
		-e cpu-clock -C 0 --per-die true
		-e cpu-clock -C 0 --per-node true
		-e faults --per-thread -p $PID true
	EOF
}

# Upstream's report leaves out the derived figures of a group.
without_figures() {
	sed 's/ \[software\]//; s/,[^,]*,[^,]*$//'
}

@test "upstream reads our recordings, and we read upstream's" {
	for version in 6.1 6.12 7.2; do
		require_peer $version
		while IFS='|' read -r recorded shown; do
			read -r -a options <<<"$recorded"
			perf stat record -x, -o ours.data "${options[@]}" true 2>live
			perf stat report -x, -i ours.data 2>ours
			assert_same_file ours live
			peer $version stat -x, record -o theirs.data "${options[@]}" true 2>live
			for file in ours.data theirs.data; do
				# 7.2 refuses its own files, for their header on compression, so what it printed live is the answer.
				if [ $version.$file = 7.2.theirs.data ]; then
					assert_equal "$(perf stat -x, report -i $file 2>&1 | without_figures)" "$(grep , live | without_figures)"
					continue
				fi
				perf stat -x, report -i $file ${shown:+"$shown"} 2>&1 | without_figures >ours
				peer $version stat -x, report -i $file ${shown:+"$shown"} 2>&1 | without_figures >theirs
				assert_same_file ours theirs
			done
		done <<-EOF
			-e task-clock,{faults,cs}|
			-e cpu-clock,faults -a -A|
			-e cpu-clock -a|--per-core
			-e cpu-clock -a|--per-node
		EOF
		perf stat record -o - -e faults echo text 2>/dev/null | peer $version stat -x, report -i - 2>counts
		assert_file_matches counts '^[1-9][0-9]*,,faults,'
		peer $version stat record -o - -e faults true | perf stat report -x, 2>counts
		assert_file_matches counts '^[1-9][0-9]*,,faults,'

		# The versions store different numbers for this.
		peer $version stat record -o theirs.data -C 0 --per-core -e cs true 2>/dev/null
		run perf stat report -x, -i theirs.data
		assert_output_matches '^S[0-9]+-D[0-9]+-C[0-9]+,1,'
	done
}

@test "recorded intervals come back as they were, and survive a kill" {
	perf stat record -x, -I 10 --interval-count 3 --summary -e faults "$COUNTS" touch=100 wait=never 2>live
	perf stat report -x, --summary 2>again
	assert_same_file again live
	background perf stat record -x, -I 10 -C 0 -e cs 2>live
	wait_until awk 'END { exit NR < 2 }' live
	kill -KILL "$PID"
	run perf stat report -x,
	assert_success
	assert_output_contains "$(head -n 2 live)"
}

@test "report says what a recording lacks" {
	perf record -q -e faults -c 1 true
	run perf stat report
	assert_failure
	assert_output_contains "holds samples, not counts"
	perf stat record -q true
	run perf stat report -o ./perf.data
	assert_status 129
	assert_output_contains "names the recording itself"
	run perf stat report --per-core
	assert_failure
	assert_output_contains "Record with -a or -C"
	craft 1000 cs=1:3:1 | head -c -24 >cut.data
	run perf stat report -i cut.data
	assert_failure
	assert_output_contains "holds no counts"
}

@test "-o replaces, --append adds, --log-fd writes to a descriptor, and a full disk is an error" {
	seq 1000 >text
	perf stat -o text -e faults true
	perf stat -o text --append -e cs true
	assert_equal "$(grep -c '^# started on ' text) $(grep -c '^999$' text) $(grep -cE ' (faults|cs) ' text)" "2 0 2"
	perf stat -j -o json -e faults true
	python3 -m json.tool json >/dev/null
	run perf stat --log-fd 7 -x '\t' -e faults true 7>counts
	assert_output ''
	assert_file_matches counts $'^[0-9]+\t\tfaults\t'
	run perf stat -o /dev/full true
	assert_failure
	assert_output_contains "No space left"
	run perf stat -q true
	assert_output ''
}

@test "the table groups digits as the locale does; CSV and JSON never do" {
	localedef -i de_DE -f ISO-8859-1 "$PWD/de_DE" 2>/dev/null || skip "needs localedef and the sources of locales"
	craft 2000000000 task-clock=1:1:1500000000 faults=1:2:1234567 >perf.data
	in_german() {
		# glibc's newlocale() leaks its copy of LOCPATH.
		env ASAN_OPTIONS="$ASAN_OPTIONS:detect_leaks=0" LOCPATH="$PWD" LC_ALL=de_DE perf stat report "$@"
	}
	run in_german
	assert_output_matches '^ {9}1\.234\.567 +faults +#  823,045 K/sec'
	run in_german --no-big-num
	assert_output_matches '^ {11}1234567 +faults'
	run in_german -x,
	assert_output_contains "1500.00,msec,task-clock,1000,100.00,0.750,"
}

@test "a command's own arguments are never taken for a subcommand" {
	run perf stat -q -i echo record
	assert_output record
}

@test "options that cannot work are refused before the command runs" {
	while IFS='|' read -r typed message; do
		read -r -a options <<<"$typed"
		run perf stat "${options[@]}" touch ran
		assert_failure
		assert_output_contains "$message"
	done <<-EOF
		-A|need -a or -C
		--per-thread|needs running threads
		-a -A --per-core|exclude each other
		-x, -j|exclude each other
		-x, -B|does not go with -x
		-j --table -r 2|do not go with -x or -j
		--table|needs -r
		--interval-count 2|need -I
		-D -1|needs --control
		-n -e cs|counts nothing
		--append|needs a file
		--log-fd 99|not open for writing
		-o missing/file|Choose another place
		--all-user --all-kernel|exclude each other
		-C 0 -p $$|does not go with -p
		-e cylces|Did you mean 'cycles'
		record -r 2|unknown option
	EOF
	[ ! -e ran ]
}
