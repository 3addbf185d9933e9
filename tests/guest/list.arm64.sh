# shellcheck shell=dash
# library: libpfm.so.4

test_list_marks_the_counters_that_the_cpu_has() {
	run perf list hw pmu
	assert_success
	assert_output_matches '^  cpu-cycles OR cycles +\[Hardware event\]$'
	refute_output_contains ref-cycles
	assert_output_matches '/inst_retired/ +\[Kernel PMU event\]$'
}

# The library does not know the emulated processor, whose architectural events are those of the Cortex-A57.
test_a_vendor_event_is_sampled() {
	export LIBPFM_FORCE_PMU=arm_ac57
	run perf list vendor
	assert_output_matches '^  inst_retired +\[Vendor event\]$'
	perf record -e arm_ac57::INST_RETIRED:u -c 100000 -o vendor.data perf bench mem memcpy -l 20
	run perf script -i vendor.data -F event
	assert_output_contains arm_ac57::INST_RETIRED:u
}

test_bench_counts_cycles() {
	assert_between "$(perf bench -f simple mem memset --cycles -l 4 | tail -n 1)" 0.001 10
}
