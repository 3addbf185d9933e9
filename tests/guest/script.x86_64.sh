# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# The bundled scripts, on the whole system.

test_bundled_scripts_record_the_whole_system() {
	mount_tracefs
	mkfifo turn
	(read -r _ <turn; cd /absent 2>/dev/null || true; echo >turn) &
	other=$!
	run perf script -a failed-syscalls-by-pid sh -c 'echo >turn; read -r _ <turn'
	assert_success
	assert_output_matches "\[$other\]"
	assert_output_matches 'syscall: chdir'

	# Without a command it is the default.
	perf script record syscall-counts &
	until perf script report syscall-counts-by-pid 2>/dev/null | grep -q '^sleep \['; do sleep 0.1; done
	kill $!
	wait
}
