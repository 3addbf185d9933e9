# Exits and guest samples need a processor that can run guests, so tests/guest/kvm* has those.

load helpers

@test "--host and --guest choose the recording's name and the events' modes" {
	perf kvm record -q -e cpu-clock true
	perf kvm --host record -q -e cpu-clock true
	perf kvm record --host --no-guest -q -e cpu-clock true
	perf kvm -o named.data record -q -e cpu-clock:H true
	modes() {
		perf evlist -v -i "$1" | grep -oE 'exclude_(host|guest)' | xargs
	}
	assert_equal "$(modes perf.data.guest)/$(modes perf.data.kvm)/$(modes perf.data.host)/$(modes named.data)" \
		exclude_host//exclude_guest/exclude_guest
	[ ! -e perf.data ]
}

@test "a workload keeps the arguments that look like kvm's" {
	run perf kvm record -q -F 100 echo --host -o x
	assert_output '--host -o x'
	[ -e perf.data.guest ]
}

@test "report, diff and buildid-list read those names, and show the host only on request" {
	workload=$(program two-loops.c)
	perf kvm --host record -q -F 500 "$workload"
	cp perf.data.kvm perf.data.host
	cp perf.data.kvm perf.data.guest
	assert_equal "$(perf kvm --host report --stdio)" "$(perf report --stdio -i perf.data.kvm)"
	run perf kvm report --stdio
	refute_output_contains heavy_loop
	run perf kvm diff
	assert_success
	assert_output_contains heavy_loop
	run perf kvm --host diff perf.data.kvm perf.data.host
	assert_output_contains heavy_loop
	rm perf.data.guest
	run perf kvm --host buildid-list
	assert_output_contains " $workload"
	assert_equal "$(perf kvm buildid-list perf.data.host)" "$output"
}

@test "stat without a subcommand counts events" {
	run perf kvm stat -x , -e task-clock sh -c 'exit 3'
	assert_status 3
	assert_output_matches '^[0-9.]+,msec,task-clock'
	run perf kvm stat -h
	assert_output_matches '^ +live '
}

@test "stat live ends its command when it fails, and tells one that cannot be run" {
	require_tracepoint kvm:kvm_exit
	run -127 with_tracefs perf kvm stat live ./absent
	assert_output_contains "cannot run ./absent"
	mkfifo table
	# shellcheck disable=SC2016 # the inner shell expands it
	background with_tracefs sh -c 'exec perf kvm stat live sh -c "$0" >table' 'echo $$ >pid; exec sleep 170'
	wait_until test -s pid <table
	status=0
	wait "$PID" || status=$?
	assert_failure
	[ ! -e "/proc/$(cat pid)" ]
}

@test "upstream's recording of a guest opens" {
	# 7.2's kvm record aborts with a double free.
	require_peer 6.12
	printf '%s\n' '0000000000001000 T _text' '0000000000001100 T spin' >guest.kallsyms
	peer 6.12 kvm --host --guest --guestkallsyms guest.kallsyms record -q -F 500 "$(program two-loops.c)"
	run perf kvm --host --guest --guestkallsyms guest.kallsyms report --stdio
	assert_success
	assert_output_contains heavy_loop
}

@test "mistakes name their fix" {
	perf kvm record -q true
	run perf kvm stat report
	assert_failure
	assert_output_contains "Use 'perf kvm stat record'"
	run perf kvm --guestkallsyms absent report
	assert_failure
	assert_output_contains "cannot read the guest's symbols in absent"
	echo '0000000000000000 T _text' >hidden
	run perf kvm --guestkallsyms hidden report
	assert_failure
	assert_output_contains "as root"
	for words in "--no-guest report" "--guestmount . report" "stat report --event msr" "stat report -k age" "diff one"; do
		# shellcheck disable=SC2086 # a word list
		run perf kvm $words
		assert_status 129
	done
}
