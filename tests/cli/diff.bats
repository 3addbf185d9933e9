#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings
load faults

# Shares of the three functions alone, which are exact.
OURS=(-S "alpha,beta,gamma_ray" --percentage relative)

setup_file() {
	common_setup
	build_faults app
	record_faults old ./app 750 250
	record_faults new ./app 400 450 150
	record_faults near ./app 740 260
	record_faults twice ./app 1500 500
}

setup() {
	common_setup
	cp "$BATS_FILE_TMPDIR"/work/{app,old,new,near,twice} .
}

# rows ARGUMENT...: the lines of the three functions, with commas.
rows() {
	perf diff -q -t , "${OURS[@]}" "$@"
}

@test "the default compares perf.data.old with perf.data, largest change first" {
	cp old perf.data.old
	cp new perf.data
	run perf diff "${OURS[@]}"
	assert_success
	assert_output "# Event 'page-faults:u'
#
# Baseline  Delta Abs  Shared Object  Symbol
# ........  .........  .............  .............
#
    75.00%  -35.00%    app            [.] alpha
    25.00%  +20.00%    app            [.] beta
            +15.00%    app            [.] gamma_ray
#
# ~ marks a difference within sampling noise (p >= 0.001)."
	assert_equal "$(rows near)" "$(rows old near)"
	assert_equal "$(rows old - <new)" "$(rows old new)"
}

@test "each method computes and orders by its own value" {
	assert_equal "$(rows -c delta old new)" "25.00,+20.00%,yes,app,[.] beta
,+15.00%,yes,app,[.] gamma_ray
75.00,-35.00%,yes,app,[.] alpha"
	assert_equal "$(rows -c ratio -p old new)" "25.00,250,1.800000,yes,450,app,[.] beta
75.00,750,0.533333,yes,400,app,[.] alpha
,0,N/A,yes,150,app,[.] gamma_ray"
	assert_equal "$(rows -c wdiff:2,3 old new)" "25.00,850,yes,app,[.] beta
,450,yes,app,[.] gamma_ray
75.00,-300,yes,app,[.] alpha"
	printf '[diff]\ncompute = ratio\norder = 0\n' >~/.perfconfig
	assert_equal "$(rows old new | cut -d , -f 2 | xargs)" "0.533333 1.800000 N/A"
}

@test "-b hides new rows, and a row that is gone shows its loss" {
	assert_equal "$(rows -b old new | cut -d , -f 5 | xargs)" "[.] alpha [.] beta"
	assert_equal "$(rows -b new old | tail -n 1)" "15.00,-15.00%,yes,app,[.] gamma_ray"
}

@test "three files get a column each, and -o picks the one that orders" {
	run perf diff -t , "${OURS[@]}" -s sym -c delta -o 2 old near new
	assert_output "# Event 'page-faults:u'
#
# Data files:
#  [0] old (Baseline)
#  [1] near
#  [2] new
#
# Baseline/0,Delta/1,Significant/1,Delta/2,Significant/2,Symbol
25.00,+1.00%,no,+20.00%,yes,[.] beta
,,no,+15.00%,yes,[.] gamma_ray
75.00,-1.00%,no,-35.00%,yes,[.] alpha"
	assert_equal "$(rows -c delta -o 0 old near new | cut -d , -f 1 | xargs)" "75.00 25.00"
}

@test "noise is marked, and a longer run changes ratios but not shares" {
	run perf diff "${OURS[@]}" old near
	assert_output_matches '^ +75\.00% +-1\.00% ~  app +\[\.\] alpha$'
	assert_equal "$(rows -s sym old twice | head -n 1)" "75.00,+0.00%,no,[.] alpha"
	assert_equal "$(rows -s sym -c ratio old twice | head -n 1)" "75.00,2.000000,yes,[.] alpha"
	assert_equal "$(rows -s sym -c wdiff:2,1 old twice | head -n 1)" "75.00,0,no,[.] alpha"
}

@test "the mark changes where Fisher's test in exact arithmetic says" {
	local least
	least=$(command -p python3 -S -c '
from bisect import bisect
from math import comb
ways = [comb(1000, k) for k in range(1001)]
print(bisect(range(500), False, lo=251,
             key=lambda b: 2000 * sum(ways[k] * ways[250 + b - k] for k in range(251)) < comb(2000, 250 + b)))')
	record_faults below ./app $((1001 - least)) $((least - 1))
	record_faults above ./app $((1000 - least)) "$least"
	assert_equal "$(rows old below above | cut -d , -f 3,5 | xargs)" "no,yes no,yes"

	# One sample of a short recording proves nothing, though the normal approximation says it does.
	record_faults short ./app 15 4 1
	assert_equal "$(rows twice short | grep gamma)" ",+5.00%,no,app,[.] gamma_ray"
}

@test "--fail-above names each significant rise, even of a new or hidden function" {
	run --separate-stderr perf diff -q -b "${OURS[@]}" --fail-above 10 old new
	assert_status 2
	assert_equal "$stderr" "Regression: app [.] beta rose by 20.00 points, from 25.00% to 45.00% of 'page-faults:u' in new.
Regression: app [.] gamma_ray rose by 15.00 points, from 0.00% to 15.00% of 'page-faults:u' in new."
	run -2 rows -c ratio --fail-above 19.9% old near new
	run -0 rows --fail-above 20 old new
	run -0 perf diff --fail-above 0 old old
	run -0 rows --fail-above 0 old near
	run -1 rows --fail-above 0 old absent
}

@test "a binary that was rebuilt in place pairs by function" {
	record_faults before ./app 750 250
	build_faults app -DSHIFTED
	record_faults after ./app 400 450 150
	assert_equal "$(rows before after)" "$(rows old new)"
}

@test "a renamed and rebuilt binary pairs, under any of its names in -d" {
	build_faults app-2 -DSHIFTED
	build_faults app-3 -O2
	record_faults second ./app-2 400 450 150
	record_faults third ./app-3 740 260
	for name in app app-2 "$PWD/app-3"; do
		assert_equal "$(rows -d "$name" old second third)" "$(rows old new near)"
	done
	run perf diff old second
	assert_output_contains "# app-2 is compared as app."
}

@test "a compiler's suffixes do not make a function new" {
	build_faults app-2 -DCLONED
	record_faults cloned ./app-2 740 260
	run -0 perf diff -q -t , -p --fail-above 0 old cloned
	assert_output_matches ',750,.*,740,app,\[\.\] alpha$'
	assert_output_matches ',250,.*,260,app,\[\.\] beta$'
}

@test "unrelated binaries stay apart, though both are busy in main" {
	build_faults other -DUNRELATED
	record_faults ours ./app 200 100 0 700
	record_faults theirs ./other 200 100 0 700
	run perf diff -t , -p ours theirs
	assert_output_matches '^,0,.*,200,other,\[\.\] north$'
	assert_output_matches ',0,app,\[\.\] main$'
	refute_output_contains "compared as"
}

@test "a binary that both sides run is not taken for a renamed one" {
	cp app copy
	record_faults both sh -c './app 750 250; ./copy 750 250'
	assert_equal "$(rows -s dso old both)" "100.00,-50.00%,yes,app
,+50.00%,yes,copy"
}

@test "bare addresses pair only within a build" {
	build_faults one/bare -s -Wl,--build-id=0x1111111111111111
	build_faults two/bare -s -Wl,--build-id=0x2222222222222222
	cp one/bare renamed
	record_faults first one/bare 700 0
	record_faults rebuilt two/bare 600 0
	record_faults moved ./renamed 500 0
	run perf diff -t , -p first moved
	assert_output_matches ',700,.*,500,bare,\[\.\] 0x'
	run perf diff -t , -p first rebuilt
	assert_output_matches ',700,.*,0,bare,\[\.\] 0x'
	assert_output_matches '^,0,.*,600,bare,\[\.\] 0x'
}

@test "events pair by name, then without modifiers, then as the only ones" {
	EVENTS=minor-faults:u,page-faults:u record_faults both ./app 400 450 150
	EVENTS=page-faults:uH,minor-faults:u record_faults modified ./app 400 450 150
	EVENTS=minor-faults:u record_faults minor ./app 400 450 150
	for file in both modified minor; do
		assert_equal "$(rows old $file)" "$(rows old new)"
	done
	run perf diff old both
	assert_output_contains "the event 'minor-faults:u' of both is left out"
	run perf diff both modified
	assert_output_contains "comparing the event 'page-faults:u' of both with 'page-faults:uH' of modified"
	assert_equal "$(grep '^# Event' <<<"$output" | xargs)" "# Event minor-faults:u # Event page-faults:u"
	run perf diff old minor
	assert_output_contains "comparing the event 'page-faults:u' of old with 'minor-faults:u' of minor"
	craft crafted plain
	run -1 perf diff both crafted
	assert_output_contains "no sampled event in common"
}

@test "filters select rows, and absolute shares ignore them" {
	cp app copy
	record_faults both sh -c './app 750 250; ./copy 100 900'
	assert_equal "$(rows -C app -s comm,sym old both)" "75.00,+0.00%,no,app,[.] alpha
25.00,+0.00%,no,app,[.] beta"
	assert_equal "$(perf diff -q -t , -S beta old new)" "$(perf diff -q -t , old new | grep beta)"
	assert_equal "$(rows -s pid --pid "$(perf script -i new -F pid | awk 'NR == 1 { print $1 }')" old new |
		cut -d , -f 1-2)" ",+100.00%"
	run perf diff -S absent old new
	assert_output_contains "no sample of the event 'page-faults:u' passes the filters"
	run -1 perf diff --time 0,0.001 old new
	assert_output_contains "old has no samples to compare. Widen --time"
}

@test "--symfs finds binaries, and source lines are a key" {
	perf record -q -N -e page-faults:u -c 1 -o uncached ./app 400 450 150
	mkdir -p "root$PWD"
	mv app "root$PWD"
	assert_equal "$(rows --symfs root uncached uncached | head -n 1)" "45.00,+0.00%,no,app,[.] beta"
	assert_equal "$(rows -s srcfile old new)" "100.00,+0.00%,no,fault-shares.c"
}

@test "mistakes are refused by name" {
	refused() {
		run perf diff "${@:2}" old new
		assert_failure
		[ "$status" != 2 ]
		assert_output_contains "$1"
	}
	refused "not 'cycles'" -c cycles
	refused "two whole weights" -c wdiff:1
	refused "two whole weights" -c wdiff:0,1
	refused "numbered from 0 to 1" -o 2
	refused "cannot pair rows by 'overhead'" -s overhead
	refused "The recording is old" -s mem
	refused "from 0 to 100" --fail-above -1
	refused "from 0 to 100" --fail-above nan
	refused "cannot separate" -t .
	refused "does not read call stacks" --max-stack 3
	refused "to use --cpu" --cpu 0
}

@test "names stay text" {
	craft odd control-characters
	run -0 perf diff -s comm,dso odd odd
	assert_output_contains 'a\x1b[2J\x0ab'
	refute_output_contains $'\x1b'
}

@test "the numbers are upstream's on timed samples" {
	require_peer 7.2
	upstream_record a -e cpu-clock:u "$(program two-loops.c)" 100
	upstream_record b -e cpu-clock:u "$(program two-loops.c)" 150
	for method in delta delta-abs ratio wdiff:3,5; do
		peer 7.2 diff -p -c $method a b | grep _loop | sed 's/-0\.00%/+0.00%/' | squeeze | sort >theirs
		perf diff -p -c $method a b | grep _loop | sed 's/-0\.00%/+0.00%/; s/~//' | squeeze | sort >ours
		assert_same_file ours theirs
	done
}

@test "every sample recording equals itself, at any number of threads" {
	require_samples
	for file in "$PERF_SAMPLES"/*.data; do
		perf diff -f -q -t $'\t' --fail-above 0 "$file" "$file" >table
		assert_equal "$(grep . table | cut -f 2,3 | sort -u)" $'+0.00%\tno'
	done
	set -- -f "$PERF_SAMPLES"/{forkexit-3.8,systemwide.1-3.8,callgraph-3.8}.data
	perf diff --jobs 1 "$@" >serial
	perf diff --jobs 4 "$@" >parallel
	assert_same_file parallel serial
}

@test "the manual has every option" {
	for option in $(perf diff --list-opts); do
		assert_file_matches "$SOURCE_ROOT/Documentation/perf-diff.adoc" "^(-., )?${option}[ ,:].*:$"
	done
}
