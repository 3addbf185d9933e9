#!/usr/bin/env bats
# The options that all readers share. known-writes.c has the planted numbers.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load recordings

WRITE=syscalls:sys_enter_write ON=syscalls:sys_enter_getppid OFF=syscalls:sys_enter_getuid

teardown() {
	[ -z "${GROUP:-}" ] || with_tracefs perf probe -q -d "$GROUP:*"
	common_teardown
}

# record_writes FILE SCALE [OPTION...]
record_writes() {
	require_tracepoint $WRITE
	with_tracefs perf record -q -o "$1" -e $WRITE "${@:3}" "$(program known-writes.c -O0)" "$2"
}

events() {
	"${READER[@]:-perf}" script -F event "$@" | sed 's/.*_//; s/: *$//' | uniq -c | squeeze | paste -sd ,
}

@test "--switch-on and --switch-off keep the samples between two events" {
	record_writes perf.data 1 -e $ON -e $OFF
	assert_equal "$(events --switch-on $ON --switch-off $OFF)" '14 write'
	assert_equal "$(events --switch-on $ON --switch-off $OFF --show-on-off-events)" \
		'1 getppid,7 write,1 getuid,1 getppid,7 write,1 getuid'
	assert_equal "$(events --switch-on $OFF)" '2 write,1 getppid,7 write,1 getuid,5 write'
	assert_equal "$(events --switch-off $ON)" '100 write'
	assert_equal "$(perf inject -i perf.data -o - | events -i - --switch-on $ON --switch-off $OFF)" '14 write'
	assert_equal "$(perf report -q -F samples --switch-on $ON --switch-off $OFF | squeeze)" 14

	run --separate-stderr perf report --switch-on syscalls
	assert_failure
	assert_output ''
	assert_stderr_contains "--switch-on names 'syscalls', which is not sampled. Add it with -e, or choose from: $WRITE, $ON"
	run perf script --show-on-off-events
	assert_failure
	assert_output_contains 'needs --switch-on or --switch-off'

	require_peer 7.2
	for options in "--switch-on $OFF" "--switch-on $ON --switch-off $OFF"{,' --show-on-off-events'}; do
		# shellcheck disable=SC2086 # word lists
		assert_equal "$(events $options)" "$(READER=(peer 7.2) && events $options)"
	done
}

callers() {
	grep -E ' (often|seldom|marked|nothing)$' | awk '{ print $1, $NF }' | paste -sd ,
}

@test "--weight counts a tracepoint's field, in report, diff, flame and the exports" {
	record_writes perf.data 1 -g
	record_writes double 2 -g
	assert_equal "$(perf report -g none -s sym | callers)" '82.64% often,11.57% marked,3.31% nothing,2.48% seldom'
	perf report -g none --weight count >text
	assert_equal "$(callers <text)" '78.95% seldom,12.28% marked,8.77% often'
	assert_file_matches text "^# Samples: 117 +of event '$WRITE/weight=count/'"
	assert_file_matches text '^# Event count.*: 11400$'

	assert_equal "$(perf diff --weight count --children -s sym -c wdiff:1,1 -t ' ' perf.data double |
		cut -d ' ' -f 2- | tr -d '"' | callers)" '9000 seldom,0 marked,0 often'
	perf flame -q --weight count -o writes.folded
	assert_equal "$(sed -E 's/.*;main;([a-z]*);.* /\1 /' writes.folded | sort | paste -sd ,)" \
		'marked 1400,often 1000,seldom 9000'
	perf data convert -q --weight count --to-json writes.json
	assert_equal "$(jq '[.samples[].period] | add' writes.json)" 11400
	perf data convert -q --weight count --to-firefox firefox.json
	assert_equal "$(gzip -cdf firefox.json | jq '[.threads[].samples.weight[]] | add')" 11400

	run perf report --weight cuont
	assert_failure
	assert_output_contains "has a numeric field 'cuont' for --weight. Choose from: fd, buf, count."
	require_command go
	perf data convert -q --weight count --to-pprof writes.pb
	run go tool pprof -top -cum -symbolize=none writes.pb
	assert_output_matches ' 9000 +78.95% +seldom$'
}

@test "--weight takes a probe's argument, and scales for hits that were not sampled" {
	require_uprobes
	cp "$(program known-writes.c -O2)" app
	GROUP=test_$(tr -d - </proc/sys/kernel/random/uuid | cut -c 1-12)
	with_tracefs perf probe -q -x ./app "$GROUP:put=put count raw=count:x64"
	with_tracefs perf record -q -e "$GROUP:put" -e cpu-clock ./app
	for field in count raw; do
		perf report --weight $field -F period,sym >text
		assert_file_matches text '^ +11400 +\[\.\] put$'
	done

	# Every tenth hit stands for ten: ten that write 10 bytes, then one with 100 and one with 3,000.
	with_tracefs taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" \
		perf record -q -e "$GROUP:put" -c 10 ./app
	assert_equal "$(perf report -q --weight count -F period | squeeze)" 32000
}

@test "--full-source-path names files with their folders" {
	record_writes perf.data 1 -g
	assert_equal "$(perf report -q -g none -s srcfile -S often --full-source-path | awk '{ print $NF }')" \
		"$PROGRAMS/known-writes.c"
	run perf report -q -g none -s srcline -S often --full-source-path
	assert_output_matches " $PROGRAMS/known-writes.c:[0-9]+\$"
	perf record -q -o loops "$(program two-loops.c)" 20
	run perf annotate --stdio -l -i loops --full-source-path heavy_loop
	assert_output_matches " $PROGRAMS/two-loops.c:[0-9]+"
	run perf script -F ip,srcline --full-source-path
	assert_output_matches "^  $PROGRAMS/known-writes.c:[0-9]+\$"
}

@test "options for what is built in change nothing, and those that are lacking say so" {
	craft perf.data plain
	for command in report script; do
		assert_equal "$(perf $command --demangle-kernel --modules --addr2line /none --unwind-style libdw)" \
			"$(perf $command)"
		for option in --itrace --itrace=i100 --stitch-lbr; do
			run perf $command $option
			assert_failure
			assert_output_contains "this perf lacks ${option%=*}."
			assert_equal "${#lines[@]}" 1
		done
	done
}

@test "a reader whose pipe holds no recording names record -o -" {
	for command in report 'report -i -' script 'inject -b'; do
		run sh -c "true | perf $command"
		assert_failure
		assert_output_contains "make it with 'perf record -o -'."
	done
	run perf report </dev/null
	refute_output_contains 'record -o -'
}
