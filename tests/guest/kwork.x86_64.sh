# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output

# The kernel's own count, for CPU 1. Only our pings raise it.
received() {
	awk '/NET_RX/ { print $3 }' /proc/softirqs
}

test_kwork_records_and_watches_all_CPUs() {
	mount_tracefs
	ip link set lo up
	before=$(received)
	perf kwork record --call-graph fp -o kwork.data sh -c 'taskset 2 ping -c 1 127.0.0.1; echo 1 >/proc/sys/vm/stat_refresh'
	count=$(($(received) - before))
	hand_back kwork.data
	run perf kwork report -i kwork.data
	assert_output_matches "^  \(s\)NET_RX:3 +\| 0001 \|.*\| +$count \|"
	assert_output_matches '^  \(w\)refresh_vm_stats +\| 0000 \|.*\| +1 \|'
	run perf kwork timehist -i kwork.data -n NET_RX --max-stack 20
	assert_equal "$(echo "$output" | grep -c 'NET_RX:3 .*softirq.* <- ')" "$count"
	before=$(received)
	run perf kwork latency -b -n NET_RX taskset 2 ping -c 1 127.0.0.1
	assert_output_matches "^  \(s\)NET_RX:3 +\| 0001 \|.*\| +$(($(received) - before)) \|"
}
