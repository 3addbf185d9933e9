# shellcheck shell=dash
# shellcheck disable=SC2154 # run sets output
# program: tiny-vm tiny-vm.c
# module: kvm-amd

# The name and count of each row that matches, over all tables in $output.
counts() {
	echo "$output" | awk -v name="^($1)\$" '$1 ~ name && /us \(/ { sum[$1] += $2 } END { for (n in sum) print n, sum[n] }' |
		sort | xargs
}

# tiny-vm spins at 0x1106, which is made to lie in a module.
describe_guest() {
	printf '%s\n' '0000000000001000 T _text' '0000000000001100 T in_the_kernel' '0000000000001200 T _etext' \
		'0000000000001104 t in_a_module	[spinner]' >guest.kallsyms
	echo 'spinner 16 0 - Live 0x0000000000001104' >guest.modules
}

test_exits_are_counted_exactly() {
	load_module kvm-amd
	VCPUS=2 perf kvm stat record tiny-vm 40 7 12 5 0
	run perf kvm stat report
	assert_equal "$(counts io)" "io 94"
	run perf kvm stat report --event ioport
	assert_equal "$(counts '.*')" "0x10:POUT 80 0x21:PIN 14"
	run perf kvm stat report --event mmio --vcpu 1
	assert_equal "$(counts '.*')" "0x8000:W 12 0x8010:R 5"
	run perf kvm stat report --event ioport --sort name -x ,
	assert_equal "$(echo "$output" | cut -d , -f 1-3 | xargs)" \
		"name,sample,percent_sample 0x10:POUT,80,85.11 0x21:PIN,14,14.89"
	run perf kvm stat report --vcpu 2
	assert_output_contains "Total Samples:0,"
	run perf kvm stat report -p 1
	assert_output_contains "Total Samples:0,"
	run perf kvm --host stat report -i perf.data.guest
	assert_output_contains "Warning: --host has no effect with -i"
	cp perf.data.guest kvm-exits.data
	hand_back kvm-exits.data
}

test_live_tables_add_up_to_all_exits() {
	load_module kvm-amd
	run perf kvm stat live -a --event ioport --duration 1 sh -c 'tiny-vm 30 0 0 0 0; sleep 1.1; tiny-vm 20 3 0 0 0'
	assert_success
	assert_equal "$(counts '.*')" "0x10:POUT 50 0x21:PIN 3"
	assert_between "$(echo "$output" | grep -c '^Total Samples')" 2 1000
	assert_output_matches '^[0-9]+ VM [0-9]+, vcpu 0: 0x10:POUT event took [0-9]+usec$'
}

# This kernel notes a guest's mode only when its thread is preempted, so two guests share a CPU.
test_guest_samples_are_named_from_the_guests_files() {
	load_module kvm-amd
	describe_guest
	perf kvm --host --guestkallsyms guest.kallsyms record -F 1000 -e cpu-clock \
		taskset 1 sh -c 'tiny-vm 0 0 0 0 700 & tiny-vm 0 0 0 0 700; wait'
	run perf kvm --guestkallsyms guest.kallsyms -i perf.data.kvm report --stdio --sort dso,sym
	assert_output_matches '% +\[guest.kernel.kallsyms\] +\[g\] in_the_kernel'
	refute_output_matches '\[[k.]\]'
	run perf kvm --host --guestkallsyms guest.kallsyms --guestmodules guest.modules report --stdio --sort dso,sym
	assert_output_matches '% +\[spinner\] +\[g\] in_a_module'
	assert_output_matches '\[k\]'
	cp perf.data.kvm kvm-samples.data
	hand_back kvm-samples.data guest.kallsyms
}

test_top_shows_only_the_guests() {
	load_module kvm-amd
	describe_guest
	taskset 1 tiny-vm 0 0 0 0 10000000 &
	first=$!
	taskset 1 tiny-vm 0 0 0 0 10000000 &
	second=$!
	trap 'kill $first $second' EXIT
	: >updates
	# shellcheck disable=SC2094 # the first part waits for what the second writes
	(
		for _ in $(seq 300); do
			grep -q in_the_kernel updates && break
			sleep 0.1
		done
		echo q
	) | perf kvm --guestkallsyms guest.kallsyms top -d 0.3 -F 200 -e cpu-clock -E 500 >updates 2>&1
	run cat updates
	assert_output_matches '% +\[guest.kernel.kallsyms\] +\[g\] in_the_kernel'
	refute_output_matches '\[[k.]\]'
}
