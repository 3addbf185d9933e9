# shellcheck shell=dash disable=SC2154 # run sets output
# program: counted-loop counted-loop.c
# The emulator takes one cycle and one nanosecond for each instruction, and has a cycle counter and six others.

SIX=instructions,instructions,instructions,instructions,instructions,instructions

# field EVENT COLUMN: of its first row in the file counts.
field() {
	awk -F, -v event="$1" -v column="$2" '$3 == event { print $column; exit }' counts
}

test_a_loop_of_known_length() {
	perf stat -x, -o counts -e task-clock,cycles,instructions,instructions:u,instructions:k counted-loop 100
	# Loading the program takes the rest.
	assert_between "$(field instructions:u 1)" 100000000 100500000
	assert_between "$(field instructions:k 1)" 1000 20000000
	assert_equal "$(field instructions:u 5)" 100.00
	assert_equal "$(field instructions 7)" "insn per cycle"
	assert_between "$(field instructions 6)" 0.99 1.01
	assert_equal "$(field cycles 7)" GHz
	assert_between "$(field cycles 6)" 0.97 1.03
}

test_multiplexed_counts_are_scaled() {
	perf stat record -x, --all-user -e "$SIX,$SIX" counted-loop 300 2>counts
	assert_equal "$(wc -l <counts)" 12
	while IFS=, read -r count _ _ _ share _; do
		assert_between "$count" 285000000 315000000
		assert_between "$share" 35 65
	done <counts
	perf stat report -x, --no-scale 2>counts
	assert_between "$(awk -F, '{ sum += $1 } END { printf "%d", sum / 6 }' counts)" 299000000 301000000
	run perf stat report
	assert_output_matches 'instructions +\([3-6][0-9]\.[0-9][0-9]%\)$'
}

test_a_group_takes_its_turns_together() {
	perf stat -x, -o counts --all-user -e "{instructions/name=a/,instructions/name=b/},$SIX" counted-loop 100
	assert_between "$(field a 5)" 10 95
	assert_equal "$(field a 4) $(field a 1)" "$(field b 4) $(field b 1)"
}

test_a_group_too_large_is_explained_unless_it_is_weak() {
	run perf stat -e "{$SIX,instructions}" counted-loop 1
	assert_success
	assert_equal "$(printf '%s\n' "$output" | grep -c '<not supported>')" 1
	assert_output_contains "does not fit in the group of instructions"
	run perf stat -e "{$SIX,instructions}:W" counted-loop 100
	assert_equal "$(printf '%s\n' "$output" | grep -Ec '^ +1[0-9]{8} +instructions .*%\)$')" 7
}

test_the_default_events_for_an_ordinary_user() {
	run as_user perf stat -d counted-loop 20
	assert_success
	assert_output_matches '^ +20[0-9]{6} +instructions:u +# +1\.00  insn per cycle'
	assert_output_matches 'cycles:u +# +[01]\.[0-9]{3} GHz'
	assert_output_matches '<not supported> +LLC-loads:u'
	assert_output_contains "this CPU or kernel does not support it"
}

test_an_event_of_the_pmu_by_its_own_name() {
	perf stat -x, -o counts -e inst_retired:u counted-loop 20
	assert_between "$(field inst_retired:u 1)" 20000000 20500000
}

test_sampling_cycles_takes_a_sample_for_each_period() {
	perf record -e cycles:u -c 1000000 counted-loop 100
	assert_between "$(perf script -F ip,sym | grep -c counted_loop)" 98 101
}

# The emulator's CPU has no built-in metrics, but its driver takes the events of any other.
test_metrics_in_groups_that_the_driver_runs() {
	perf stat -x, -o counts -M insn_per_cycle,cycles_frequency --metric-only counted-loop 50
	assert_between "$(tail -n 1 counts | cut -d, -f 1)" 0.99 1.01
	assert_between "$(tail -n 1 counts | cut -d, -f 2)" 0.97 1.03
	PERF_CPUID=0x410fd4f0 perf stat record -x, -a -M TopdownL1,Cache,Branch,TLB counted-loop 100 2>counts
	assert_equal "$(grep -c '<not' counts)" 0
	assert_between "$(perf evlist -g | grep -c '^{')" 3 6
}
