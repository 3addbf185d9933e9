# Runs on the host, after the guests.

load ../cli/helpers

@test "an arm64 recording is analysed on the host" {
	require_guest_file arm64 smoke.data
	run perf report --stdio -i "$GUEST_OUT/smoke.data" --symfs "$GUEST_ROOT" --sort sym
	assert_success
	assert_between "$(awk '/heavy_loop/ { print $1 + 0 }' <<<"$output")" 65 80
}

@test "an arm64 recording names its processor, QEMU's own with the part number Q" {
	require_guest_file arm64 smoke.data
	run perf report --header-only -i "$GUEST_OUT/smoke.data"
	assert_output_matches '^# cpuid : 0x00000000000f0510$'
}
