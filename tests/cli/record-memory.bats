#!/usr/bin/env bats
# No process memory reaches a recording unless it is asked for.
load helpers

setup() {
	common_setup
	export SECRET=xYzZy042
	SECRETS=$(program secrets.c -fomit-frame-pointer -fno-asynchronous-unwind-tables -g0 -s)
}

# inject undoes compression.
assert_clean() {
	assert_between "$(perf script -G -F tid -i "$1" | wc -l)" 20 1e6
	assert_equal "$(perf inject -i "$1" | grep -ac "$SECRET")" 0
	assert_equal "$(perf report --header-only -i "$1" | grep -c 'process memory')" 0
}

# Without addresses: as in upstream, a caller that is unwound on reading is printed one lower.
stacks_of() {
	perf script -F tid,time,ip,sym,dso -i "$1" | sed -E 's/^\t *[0-9a-f]+//'
}

assert_holds_memory() {
	grep -aq "$SECRET" "$1"
	perf report --header-only -i "$1" | grep -q '^# contains process memory'
}

@test "code without unwind information leaves only addresses, in every kind of recording" {
	for options in '--call-graph dwarf' -g '--call-graph dwarf -z' '--call-graph dwarf --overwrite' \
		'-e cpu-clock/call-graph=dwarf/'; do
		# shellcheck disable=SC2086 # several options
		run perf record $options -o perf.data "$SECRETS" 60
		assert_success
		refute_output_contains 'process memory'
		assert_clean perf.data
	done
	perf record --call-graph dwarf -o - "$SECRETS" 60 >pipe.data
	assert_clean pipe.data
	perf flame --keep kept.data "$SECRETS" 60
	assert_clean kept.data
}

@test "neither do waits and system calls leave any" {
	require_root
	perf record --off-cpu --call-graph dwarf -o perf.data sh -c "sleep 0.1; $SECRETS 60"
	assert_clean perf.data
	require_tracefs
	with_tracefs perf trace record --call-graph dwarf -o perf.data "$SECRETS" 60

	# A call's six arguments are what was asked for, and one of them may hold a word of it. A stack would hold runs.
	SECRET=$SECRET$SECRET$SECRET assert_clean perf.data
}

@test "a recorder that is behind keeps the samples, with cut stacks" {
	require_root
	perf record -e cpu-clock -F 5000 --call-graph dwarf -o - sh -c "$SECRETS 1100; touch ended" 2>summary |
		{ wait_until test -e ended && cat; } >pipe.data
	assert_file_matches summary 'The rest are cut, mostly for lack of a stack copy'
	assert_clean pipe.data
	assert_between "$(perf script -G -F tid -i pipe.data | wc -l)" 4500 6500
}

@test "a recording that holds memory says so, and --convert-callchain takes it out" {
	require_arch x86_64
	for options in '--call-graph dwarf --no-unwind' --user-regs '--call-graph dwarf,4096 -I'; do
		# shellcheck disable=SC2086 # several options
		run perf record $options -o perf.data "$SECRETS" 60
		assert_output_contains 'The recording holds process memory'
		assert_holds_memory perf.data
		perf inject --convert-callchain -i perf.data -o safe.data
		assert_clean safe.data
		assert_equal "$(stacks_of safe.data)" "$(stacks_of perf.data)"
	done
}

@test "--convert-callchain gives upstream's recordings chains that upstream reads" {
	require_peer 7.2
	stacks=$(program stacks.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)

	# The environment alone may not be copied: the kernel stops at an untouched page of the random gap below it.
	peer 7.2 record -e cpu-clock:u -F 1000 --call-graph dwarf,32768 -o perf.data sh -c "$stacks plain 100; $SECRETS 20"
	assert_holds_memory perf.data
	perf inject --convert-callchain -i perf.data -o safe.data
	assert_clean safe.data
	assert_equal "$(stacks_of safe.data)" "$(stacks_of perf.data)"
	assert_between "$(peer 7.2 script --no-inline -F ip,sym -i safe.data | grep -c ' outer$')" 50 150
}
