# perf kwork on a crafted story. The guests record a real one.

load helpers
load schedules

setup() {
	common_setup
	craft <<-EOF
		0     0 a/10 irq:softirq_raise 1
		1     0 a/10 irq:softirq_entry 1
		1.5   0 a/10 irq:irq_handler_entry 24 eth0
		1.6   0 a/10 irq:softirq_raise 3
		1.75  0 a/10 irq:irq_handler_exit 24 1
		3     0 a/10 irq:softirq_exit 1
		3     0 a/10 irq:softirq_entry 3
		4     0 a/10 irq:softirq_exit 3
		5     1 k/20 workqueue:workqueue_execute_start 0x1000 0x8000
		9     1 k/20 workqueue:workqueue_execute_end 0x1000 0x8000
		10    1 k/20 workqueue:workqueue_activate_work 0x2000
		12    1 k/20 workqueue:workqueue_execute_start 0x2000 0x8000
		13    1 k/20 workqueue:workqueue_execute_end 0x2000 0x8000
		14    1 k/20 workqueue:workqueue_activate_work 0x2000
		17    1 k/20 workqueue:workqueue_execute_start 0x2000 0x8000
		18.5  1 k/20 workqueue:workqueue_execute_end 0x2000 0x8000
		20    1 k/20 irq:softirq_exit 9
		21    1 k/20 irq:softirq_entry 1
		21.25 1 k/20 irq:softirq_exit 1
		22    0 a/10 irq:softirq_raise 1
		22.5  0 a/10 irq:softirq_entry 1
		23    0 a/10 irq:softirq_exit 1
		24    0 a/10 irq:softirq_entry 9
	EOF
}

rows() {
	perf kwork "$@" -x , | tail -n +2 | cut -d , -f 1-5
}

@test "run times and delays are the planted ones" {
	assert_equal "$(rows report)" '(w)0x1000,1,4000000,1,4000000
(s)TIMER:1,0,2500000,2,2000000
(w)0x2000,1,2500000,2,1500000
(s)NET_RX:3,0,1000000,1,1000000
eth0:24,0,250000,1,250000
(s)TIMER:1,1,250000,1,250000'
	assert_equal "$(rows latency)" '(w)0x2000,1,2500000.00,2,3000000
(s)NET_RX:3,0,1400000.00,1,1400000
(s)TIMER:1,0,750000.00,2,1000000'
	assert_equal "$(rows report -n TIMER -C 1)" '(s)TIMER:1,1,250000,1,250000'
	assert_equal "$(rows -k irq report)" 'eth0:24,0,250000,1,250000'
	run perf kwork report -S
	assert_output_contains '10.500 (45.652% load average)'
	assert_output_contains '(2 including 1 entry, 1 exit)'
}

@test "upstream prints the same" {
	require_peer 7.2
	perf inject -i perf.data -o file.data
	for options in report "report -S" "report -s count" "report -s max -C 1" "report --time 100.002,100.015" \
		"-k softirq report -n TIMER" latency "latency -s count" timehist "timehist -C 1"; do
		# shellcheck disable=SC2086 # a word list
		assert_equal "$(perf kwork $options -i file.data | sed '/INFO/d; s/(.* load average)//')" \
			"$(peer 7.2 kwork $options -i file.data | sed '/INFO/d; s/(.* load average)//')"
	done
}

@test "a delay counts from the first raise, and work may move between CPUs" {
	craft <<-EOF
		0 0 a/10 irq:softirq_raise 3
		1 0 a/10 irq:softirq_raise 3
		2 0 a/10 irq:softirq_entry 3
		3 0 a/10 irq:softirq_exit 3
		4 0 a/10 workqueue:workqueue_activate_work 0x1000
		7 1 k/20 workqueue:workqueue_execute_start 0x1000 0x8000
		8 1 j/21 workqueue:workqueue_execute_start 0x2000 0x8000
		9 1 j/21 workqueue:workqueue_execute_end 0x2000 0x8000
		12 2 k/20 workqueue:workqueue_execute_end 0x1000 0x8000
	EOF
	assert_equal "$(perf kwork timehist | tail -n +4 | squeeze)" '100.002000 100.003000 [0000] (s)NET_RX:3 1.000 2.000
100.008000 100.009000 [0001] (w)0x2000 1.000
100.007000 100.012000 [0001] (w)0x1000 5.000 3.000'
}

@test "a recording of some tasks has run times, and no delays" {
	require_tracepoint irq:softirq_raise
	with_tracefs perf record -q -e 'irq:softirq_*' python3 -c 'from socket import *
own = socket(AF_INET, SOCK_DGRAM)
own.bind(("127.0.0.1", 0))
own.sendto(b"raises NET_RX", own.getsockname())'
	assert_equal "$(perf kwork timehist | awk '/\(s\)/ { print NF }' | sort -u)" 5
	run perf kwork latency
	assert_failure
	assert_output_contains 'follows only some tasks'
}

@test "mistakes name their fix" {
	for options in "report -k sched" "report -s age" "latency -k irq" "report -b -i perf.data" "report perf.data" top; do
		# shellcheck disable=SC2086 # a word list
		run perf kwork $options
		assert_status 129
	done
	perf record -q true
	run perf kwork report
	assert_failure
	assert_output_contains "Make it with 'perf kwork record'"
}
