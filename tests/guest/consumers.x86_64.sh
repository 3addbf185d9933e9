# shellcheck shell=dash
# program: known-counts known-counts.c

test_hotspot_records_all_cpus_on_command() {
	mount_tracefs
	mkfifo control ack
	exec 7<>control 8<>ack
	perf record -N -o out --call-graph dwarf,8192 --event syscalls:sys_enter_close --switch-events --aio -z \
		--sample-cpu --mmap-pages 8M --all-cpus -D -1 --control fifo:control,ack &
	recorder=$!
	echo ping >&7
	read -r _ <&8
	known-counts close=5
	echo enable >&7
	read -r _ <&8
	known-counts cpu=0 close=3 cpu=1 close=4
	echo stop >&7
	wait $recorder
	assert_equal "$(perf script -i out -G -F cpu,trace --comms known-counts | grep 'fd: 0x000003e' | cut -c 1-5 |
		uniq -c | xargs)" "3 [000] 4 [001]"
}
