# The commands on mocks of real PMUs. tests/programs/mock-pmu.c has the drivers' rules and the planted counts.

load helpers
load mock-pmu

setup() {
	common_setup
	require_mock_pmu
}

@test "a hybrid CPU is sampled on each kind of core" {
	on_machine intel-hybrid perf record -q "${ON_BOTH_CORES[@]}"
	run perf script -F comm,event
	assert_output_matches 'big +cpu_core/cycles/P'
	assert_output_matches 'little +cpu_atom/cycles/P'
}
