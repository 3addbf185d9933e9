# Runs on the host, after the guests.
# shellcheck disable=SC2154 # bats sets stderr

load ../cli/helpers

@test "another machine's call sites are never named from this machine's kernel" {
	require_guest_file x86_64 kmem.data
	run --separate-stderr perf kmem stat --caller -i "$GUEST_OUT/kmem.data"
	assert_success
	refute_output_matches '^ [a-z_].*\+[0-9a-f]+ '
	assert_stderr_contains "--kallsyms FILE"
	run perf kmem stat --caller -i "$GUEST_OUT/kmem.data" --kallsyms "$GUEST_OUT/kmem.kallsyms"
	assert_output_matches '^ do_eventfd\+[0-9a-f]+ +\|[^|]+\|[^|]+\| +40 \|'
}

@test "upstream finds the same allocations in a system-wide recording" {
	require_peer 7.2
	require_guest_file x86_64 kmem.data
	allocations() {
		"$@" kmem -i "$GUEST_OUT/kmem.data" --caller --raw-ip stat | grep '^ 0x' | cut -d '|' -f 1-4,6
	}
	allocations peer 7.2 >expected
	allocations perf >actual
	assert_same_file actual expected
}
