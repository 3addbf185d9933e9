# For tests on mocks of the PMUs that build machines lack: on_machine MACHINE [as_user] perf ARGUMENT...
# shellcheck disable=SC2034 # the tests use these

HYBRID_MACHINES=(intel-hybrid arm arm-before-6.6 apple)
MACHINES=("${HYBRID_MACHINES[@]}" sapphire-rapids amd)

# Also sets ON_BOTH_CORES, a command that spends 100 ms in heavy_loop and light_loop as `big` on CPU 0, and then as
# `little` on CPU 1.
require_mock_pmu() {
	require_command taskset
	{ taskset -c 0 true && taskset -c 1 true; } 2>/dev/null || skip "needs CPUs 0 and 1"
	MOCK_PMU=$(program mock-pmu.c -shared -fPIC)
	export MOCK_PMU
	cp "$(program two-loops.c)" big
	cp big little
	ON_BOTH_CORES=(sh -c 'taskset -c 0 ./big 100 && taskset -c 1 ./little 100')
}
