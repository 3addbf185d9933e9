#!/usr/bin/env bats
# The fuzz targets without a fuzzer. Some of these faults show only under the sanitizers, where CI also runs this.

load helpers
load recordings

setup() {
	common_setup
	[ -x "${FUZZ_REPLAY:-}" ] || skip "needs fuzz-replay, which make test builds from these sources"
	require_command python3
	mkdir root programs
	echo "ffffffff81000000 T _text" >kallsyms
	craft fixture.data every-field
}

# replay TARGET FILE...: a target aborts when one of its properties fails.
replay() {
	FUZZ_TARGET=$1 "$FUZZ_REPLAY" "${@:2}" >/dev/null 2>log || fail "target $1 failed" "$(tail -n 20 log)"
	assert_equal "$(grep -ac '^replaying ' log)" $(($# - 1))
}

@test "inputs that once made a target fail" {
	for folder in "$SOURCE_ROOT"/tests/fuzz/regressions/*; do
		replay "${folder##*/}" "$folder"/*
	done
}

@test "seeded damage to a recording's fields, in a file and in a stream" {
	for name in every-field deferred branch-calls ksymbol ids-in-records; do
		craft "$name.file" $name
		craft "$name.pipe" $name pipe
	done
	FUZZ_MUTATIONS=60 replay file ./*.file
	FUZZ_MUTATIONS=60 replay pipe ./*.pipe
}

@test "seeded damage to what simpleperf adds" {
	python3 "$PROGRAMS/craft-simpleperf.py" new
	python3 "$PROGRAMS/craft-simpleperf.py" old old
	FUZZ_MUTATIONS=40 replay file new old
}

@test "seeded damage to a schedule and to counts" {
	python3 "$PROGRAMS/craft-schedule.py" <"$SOURCE_ROOT/tests/fuzz/schedule.txt" >schedule
	python3 "$PROGRAMS/craft-counts.py" 1000000 task-clock=1:1:5000 cycles=0:0:900:10:5 >counts
	FUZZ_MUTATIONS=100 replay analyses schedule
	FUZZ_MUTATIONS=200 replay stat counts
}

@test "seeded damage to a Go function table" {
	require_arch x86_64
	FUZZ_MUTATIONS=1000 replay elf "$(program go-table.S -s -Wl,-z,noseparate-code)"
}

@test "the walkers replay the memory of a real Python and Java, and seeded damage to it" {
	require_unprivileged_profiling
	require_command javac /usr/bin/python3
	cp "${FUZZ_REPLAY%/*}/perf-capturing" "$PROGRAMS/planted.py" .
	javac -d . "$PROGRAMS/Planted.java"
	STOPPED=1 as_user ./perf-capturing record -q -g -F 997 /usr/bin/python3 planted.py 0.4 settles generators
	./perf-capturing record -q -g java Planted 0.4 shares
	run env FUZZ_TARGET=python "$FUZZ_REPLAY" python-*
	assert_output_contains $'spin\nproduce\ngenerators\nmain\n<module>:planted.py'
	run env FUZZ_TARGET=java "$FUZZ_REPLAY" java-*
	assert_output_contains $'Planted.spin\nPlanted.heavy\nPlanted.shares\nPlanted.main'
	assert_output_matches '^HotSpot [0-9]+$'
	FUZZ_MUTATIONS=200 replay python python-*
	FUZZ_MUTATIONS=100 replay java java-[0-9]*
}
