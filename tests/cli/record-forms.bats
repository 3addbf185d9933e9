#!/usr/bin/env bats
# Each form of recording that we write, as each upstream perf reads it.
load helpers

setup() {
	common_setup
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	WORK=("$(program stacks.c)" plain 40)
}

assert_all_read() {
	local file version count
	for file in "$@"; do
		count=$(perf script -G -F tid,time -i "$file" | wc -l)
		assert_between "$count" 3 1e6
		for version in 6.1 6.12 7.2; do
			peer $version script -G -F tid,time -i "$file" >samples 2>errors || fail "$version fails on $file" "$(cat errors)"
			assert_equal "$version reads $(wc -l <samples) in $file" "$version reads $count in $file"
			refute_file_matches errors 'out of order'
		done
	done
}

@test "files and pipes, plain and compressed, with each kind of stack" {
	for options in -F4000 -z '-g -z' '--call-graph fp -z' \
		'--call-graph dwarf' '--call-graph dwarf -z' '--call-graph dwarf --no-unwind -z'; do
		# shellcheck disable=SC2086 # several options
		perf record $options -o "file$options" "${WORK[@]}"
		# shellcheck disable=SC2086
		perf record $options -o - "${WORK[@]}" >"pipe$options"
	done
	assert_all_read file* pipe*
}

@test "pieces, flight recordings and inject's copies" {
	perf record --switch-output -z -o piece "$(program ticks.c)" 140 1000 "$(kill -l USR2)" 50
	perf record --overwrite -o flight "${WORK[@]}"
	perf record --call-graph dwarf --no-unwind -o raw "${WORK[@]}"
	perf inject -b -i raw -o copy
	perf inject -b -i raw >copy-pipe
	perf inject --convert-callchain -i raw -o copy-chains
	assert_all_read piece.* flight raw copy*
}

@test "waits and tracepoints" {
	require_root
	require_tracepoint sched:sched_switch
	naps='for i in 1 2 3 4 5; do sleep 0.05; done'
	perf record --off-cpu -o waits sh -c "$naps"
	perf record --off-cpu --call-graph dwarf -z -o waits-z sh -c "$naps"
	with_tracefs perf record -e sched:sched_switch -z -o switches sh -c "$naps"
	with_tracefs perf record -e sched:sched_switch -o - sh -c "$naps" >switches-pipe
	assert_all_read waits* switches*
}

@test "stat record" {
	perf stat record -e page-faults -x , -o counts "${WORK[@]}" 2>counted
	for version in 6.1 6.12 7.2; do
		assert_equal "$(peer $version stat report -i counts 2>&1 | awk '/page-faults/ && !/stat record/ { gsub(",", ""); print $1 }')" \
			"$(cut -d , -f 1 counted)"
	done
}

@test "a compressed recording that states a buffer of no whole pages, as 0.1.0's do, opens" {
	require_command python3
	perf record -z -o new "${WORK[@]}"
	python3 - <<-'END'
		import struct
		new, old = (struct.pack("=5I", 0, 1, 1, 1, size) for size in (393216, 393200))
		data = open("new", "rb").read()
		assert new in data
		open("old", "wb").write(data.replace(new, old))
	END
	perf script -i old >actual
	perf script -i new >expected
	assert_same_file actual expected
}
