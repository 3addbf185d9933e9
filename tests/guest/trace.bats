#!/usr/bin/env bats
load ../cli/helpers

@test "trace -i names the calls of an arm64 recording by arm64's table" {
	require_guest_file arm64 trace-aarch64.data
	run perf trace -f -i "$GUEST_OUT/trace-aarch64.data" --symfs "$GUEST_ROOT"
	assert_success
	assert_equal "$(grep -c 'getppid() ' <<<"$output")" 2
	assert_equal "$(grep -c ' descend ' <<<"$output")" 22
	assert_output_contains 'exit_group(error_code: 0)'
}
