# Runs on the host, after the guests.

load ../cli/helpers

# The program's own frames, for each distinct stack below leaf().
stacks_of() {
	perf script --no-inline -F ip,sym,dso -i "$GUEST_OUT/$1" --symfs "$GUEST_ROOT" |
		awk -v RS= -F '\n' '$1 ~ / leaf / {
			for (i = NF; i; i--)
				if (split($i, words, " ") && $i ~ /stacks(-framed)?\)/)
					printf "%s ", words[2]
			print ""
		}' | sort -u
}

@test "arm64 stacks are walked on the host" {
	require_guest_file arm64 raw.data
	assert_equal "$(stacks_of raw.data)" "_start main outer inner spin leaf "
	assert_equal "$(stacks_of unwound.data)" "_start main outer inner spin leaf "
}

@test "an arm64 frame-pointer chain gets its leaf's caller on the host too" {
	require_guest_file arm64 framed.data
	assert_equal "$(stacks_of framed.data)" "_start main outer inner spin leaf "
}

@test "libunwind refuses another machine's stacks" {
	require_guest_file arm64 raw.data
	run perf script -i "$GUEST_OUT/raw.data" --unwinder=libunwind
	assert_failure
	assert_output_contains "the recording is from aarch64. Use --unwinder=builtin."
}
