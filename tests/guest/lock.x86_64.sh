# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# program: known-contention known-contention.c

mount_terminals() {
	mkdir -p /dev/pts
	[ -e /dev/pts/ptmx ] || mount -t devpts devpts /dev/pts
}

test_the_whole_system_is_recorded() {
	mount_terminals
	perf lock record -a known-contention 3 5
	run perf lock contention
	assert_success
	assert_output_matches '^ +3 .* mutex   n_tty_read\+0x'
}

test_the_whole_system_is_watched() {
	mount_terminals
	run perf lock contention -abt -Y mutex -S n_tty_read known-contention 3 5
	assert_success
	assert_equal "$(echo "$output" | grep -c ' waiter$')" 3
}
