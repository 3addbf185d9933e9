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
# Total of perf.data.old: 1000
# Total of perf.data: 1000 (+0.00%)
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
# Total of old: 1000
# Total of near: 1000 (+0.00%)
# Total of new: 1000 (+0.00%)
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

@test "--fail-above --shares names each significant rise, even of a new or hidden function" {
	run --separate-stderr perf diff -q -b "${OURS[@]}" --shares --fail-above 10 old new
	assert_status 2
	assert_equal "$stderr" "Regression: app [.] beta rose by 20.00 points, from 25.00% to 45.00% of 'page-faults:u' in new.
Regression: app [.] gamma_ray rose by 15.00 points, from 0.00% to 15.00% of 'page-faults:u' in new."
	run -2 rows -c ratio --fail-above 19.9% old near new
	run -0 rows --fail-above 20 old new
	run -0 perf diff --fail-above 0 old old
	run -0 rows --fail-above 0 old near
	run -0 rows --shares --fail-above 20 old new
	run -0 rows --shares --fail-above 0 old near twice
	run -1 rows --fail-above 0 old absent
}

@test "--fail-above fails a run that costs twice as much, and passes one that got cheaper" {
	run -2 --separate-stderr perf diff "${OURS[@]}" --fail-above 25 old twice
	assert_output_contains $'# Total of old: 1000\n# Total of twice: 2000 (+100.00%)\n'
	assert_equal "$stderr" "\
Regression: the total rose by 100.00% of the baseline's total, from 1000 to 2000 of 'page-faults:u' in twice.
Regression: app [.] alpha rose by 75.00% of the baseline's total, from 750 to 1500 of 'page-faults:u' in twice."
	run -0 rows --fail-above 100 old twice
	run -0 rows --fail-above 150 old twice
	run -2 perf diff --fail-above 5 old twice

	# Only alpha changes, but beta's share grows.
	record_faults cheaper ./app 350 250
	run -0 perf diff --fail-above 5 old cheaper
	run -2 perf diff --fail-above 5 --shares old cheaper

	# A function fails though the total stays, and what the filters leave out does not count.
	run -2 --separate-stderr perf diff --fail-above 5 old new
	assert_equal "$(cut -d ' ' -f 4 <<<"$stderr" | xargs)" "beta gamma_ray"
	record_faults elsewhere ./app 750 250 0 1000
	run -2 perf diff --fail-above 5 old elsewhere
	run -0 perf diff --fail-above 5 -S alpha,beta old elsewhere
}

@test "--fail-above weighs samples by their period, and refuses costs in different units" {
	perf record -q -e page-faults:u -c 5 -o sparse ./app 1500 500
	run -2 perf diff --fail-above 5 old sparse
	run -0 perf diff --fail-above 5 sparse twice
	EVENTS=page-faults:uH record_faults modified ./app 750 250
	run -0 perf diff --fail-above 5 old modified
	EVENTS=minor-faults:u record_faults minor ./app 750 250
	run -1 perf diff --fail-above 5 old minor
	assert_output_contains "costs in 'page-faults:u' and in 'minor-faults:u' cannot be compared"
	run -0 perf diff --fail-above 5 --shares old minor
}

@test "--fail-above does not pass a recording whose cost was lost" {
	craft whole plain
	craft holey lost
	run -1 perf diff --fail-above 5 whole holey
	assert_output_contains "holey lost 75.0% of its samples, so its cost is unknown"
	run -0 perf diff --fail-above 5 --shares whole holey
}

# stacks FILE 'SAMPLES OUTER|...|INNER'...
stacks() {
	printf '%s\n' "${@:2}" | sed -E 's/^([0-9]+) /1 \1 7 app|/' | command -p python3 -B "$PROGRAMS/craft-stacks.py" "$1"
}

@test "the total fails when no function does, but not within sampling noise" {
	stacks base '2000 f'{1..10}
	stacks slower '2200 f'{1..10}
	run -2 --separate-stderr perf diff --fail-above 5 base slower
	assert_equal "$(cut -d , -f 1 <<<"$stderr")" "Regression: the total rose by 10.00% of the baseline's total"
	stacks base '20 f'{1..10}
	stacks slower '22 f'{1..10}
	run -0 perf diff --fail-above 5 base slower
}

@test "the spread of several baselines is the noise" {
	local samples
	for samples in 9000 9990 10000 10010 11000 13460 13470; do
		stacks $samples "$samples work"
	done
	run -2 perf diff --fail-above 5 10000 11000
	run -2 perf diff --fail-above 5 --baselines 3 9990 10000 10010 11000

	# The deviation is 1000, so the noise ends 3 * 1000 * sqrt(1 + 1/3) = 3464 above the mean.
	run -0 perf diff --fail-above 5 -c ratio -p --baselines 3 9000 10000 11000 13460
	assert_output_matches '^ +100\.00% +10000000 +1\.346000 ~ +13460000 .* work$'
	assert_output_contains $'[2] 11000 (Baseline)\n#  [3] 13460\n'
	run -2 perf diff --fail-above 5 --baselines 3 9000 10000 11000 13460 13470
	assert_output_matches "^Regression: the total rose by 34.70% .* in 13470\.$"
	refute_output_matches '^Regression.* in 13460'

	stacks low '4000 a' '6000 b'
	stacks high '6000 a' '4000 b'
	stacks higher '7000 a' '3000 b'
	run -2 perf diff --fail-above 5 --shares --baselines 2 high high higher
	run -0 perf diff --fail-above 5 --shares --baselines 2 low high higher
}

@test "runs that vary by chance seldom raise an alarm, and always when they cost twice as much" {
	local run alarms=0 lone_alarms=0 runs=() samples
	for samples in $(command -p python3 -c '
import random
random.seed(1)
print(*(round(random.gauss(5000, 400)) for _ in range(25)))'); do
		runs+=("run-${#runs[@]}")
		stacks "${runs[-1]}" "$((samples * 3 / 4)) a" "$((samples / 4)) b"
	done
	stacks doubled '7500 a' '2500 b'
	for run in {0..19}; do
		perf diff -q --fail-above 5 "${runs[@]:run+4:2}" &>/dev/null || lone_alarms=$((lone_alarms + 1))
		perf diff -q --fail-above 5 --baselines 5 "${runs[@]:run:6}" &>/dev/null || alarms=$((alarms + 1))
		run -2 perf diff -q --fail-above 5 --baselines 5 "${runs[@]:run:5}" doubled
	done
	assert_between $alarms 0 1
	assert_between $lone_alarms 3 20
}

@test "--children finds a caller whose cost is spread over its callees" {
	stacks base '1000 main|parse|parse|f'{1..5} '1000 main|emit|g'{1..5}
	stacks moved '1300 main|parse|parse|f'{1..5} '700 main|emit|g'{1..5}
	run -0 perf diff --fail-above 5 base moved
	run -2 --separate-stderr perf diff -q -t , -s sym -p --children --fail-above 5 base moved
	assert_output_matches '^50\.00,5000000,\+15\.00%,yes,6500000,\[k\] parse$'
	assert_output_matches '^100\.00,10000000,\+0\.00%,no,10000000,\[k\] main$'
	assert_equal "$(cut -d , -f 1 <<<"$stderr")" "Regression: [k] parse rose by 15.00% of the baseline's total"

	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 -m 4M -o first ./app 150 50
	build_faults app-2 -DSHIFTED
	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 -m 4M -o second ./app-2 300 100
	run -0 perf diff -t , -c ratio --children first second
	assert_between "$(awk -F , '$4 == "app" && $5 == "[.] main" { print $2 }' <<<"$output")" 1.9 2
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
	refused "not 'sum'" -c sum
	refused "two whole weights" -c wdiff:1
	refused "two whole weights" -c wdiff:0,1
	refused "numbered from 0 to 1" -o 2
	refused "cannot pair rows by 'overhead'" -s overhead
	refused "The recording is old" -s mem
	refused "of 0 or more" --fail-above -1
	refused "of 0 or more" --fail-above nan
	refused "of 0 or more" --fail-above inf
	refused "leaves nothing to compare" --baselines 2
	refused "baselines" --baselines 0
	refused "old has no call stacks" --children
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
		perf diff -f -q -t $'\t' --fail-above 0 --shares "$file" "$file" >table
		assert_equal "$(grep . table | cut -f 2,3 | sort -u)" $'+0.00%\tno'
	done
	set -- -f "$PERF_SAMPLES"/{forkexit-3.8,systemwide.1-3.8,callgraph-3.8}.data
	perf diff --jobs 1 "$@" >serial
	perf diff --jobs 4 "$@" >parallel
	assert_same_file parallel serial
}

@test "--formula shows the arithmetic, -D the records, and what is lacking says so" {
	craft old places
	craft new plain
	assert_equal "$(perf diff -q -F -s dso old new | squeeze)" '100.00% +0.00% ~ (3000 * 100 / 3000) - (15 * 100 / 15) demo'
	assert_equal "$(perf diff -q -F -s dso -c ratio -t , old new | cut -d , -f 2,4)" '200.000000,3000 / 15'
	assert_equal "$(perf diff -q -F -s dso -c wdiff:2,3 -t , old new | cut -d , -f 2,4)" '8970,(3000 * 3) - (15 * 2)'
	assert_equal "$(perf diff -D -m old new | grep -c 'PERF_RECORD_SAMPLE')" 18
	for option in --stream --cycles-hist '-c cycles'; do
		# shellcheck disable=SC2086 # an option and its value
		run perf diff $option old new
		assert_failure
		assert_output_contains "this perf lacks $option."
		assert_equal "${#lines[@]}" 1
	done
	require_peer 7.2
	for method in delta ratio wdiff:2,3; do
		assert_equal "$(perf diff -F -s dso -c $method old new | grep -oE '\(?3000 [*/].*[0-9]\)?')" \
			"$(peer 7.2 diff -F -s dso -c $method old new | grep -oE '\(?3000 [*/].*[0-9]\)?')"
	done
}
