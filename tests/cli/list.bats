#!/usr/bin/env bats
# perf list, and libpfm4's names in -e. LIBPFM_FORCE_PMU makes the library encode for a CPU that is not there.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers

require_skylake_tables() {
	require_arch x86_64
	export LIBPFM_FORCE_PMU=skl
}

# The fields of the attr that an event is first opened with.
attr_of() {
	perf record -vv -e "$1" -o attr.data true 2>&1 |
		awk -v head="perf_event_attr of $1:" '$0 == head { on = 1; next } on && !/^  / { exit } on' |
		grep -E '^  (\{? ?.*config1?|type|exclude_(user|kernel)|precise_ip)\b' | tr -d '\n' | tr -s ' '
}

@test "the software events are upstream's" {
	require_peer 7.2

	# Upstream goes through the tracepoints for any list, and crashes if they change meanwhile.
	lock_tracepoints -x
	peer 7.2 list sw | sed -n '/^software:/,/^$/s/^  \([a-z]\)/\1/p' | sort >theirs
	perf list sw | sed -n 's/ *\[Software event\].*//p' | sed 's/^ *//; s/ OR /\n/g' | sort >ours
	assert_same_file ours theirs
}

@test "hardware events are left out, as by upstream, on a machine without counters" {
	require_arch x86_64
	! compgen -G '/sys/bus/event_source/devices/cpu*' >/dev/null || skip "needs a machine without hardware counters"
	require_peer 7.2
	lock_tracepoints -x
	assert_equal "$(perf list hw cache)" "$(peer 7.2 list hw cache)"
	run perf list
	refute_output_matches 'Hardware (cache )?event|Vendor event|Raw hardware'
	run perf list --unsupported hw cache raw
	assert_output_matches '^  cpu-cycles OR cycles +\[Hardware event\] \(not supported\)$'
	assert_output_matches '^  LLC-load-misses +\[Hardware cache event\] \(not supported\)$'
	assert_equal "$(perf list --raw-dump hw)" ''
}

@test "an ordinary user learns what needs privilege" {
	require_root
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" = 2 ] || skip "needs perf_event_paranoid of 2"
	run as_user perf list sw
	assert_output_matches '^  cpu-clock +\[Software event\] \(user mode only\)$'
	assert_output_matches '^  duration_time +\[Tool event\]$'
}

@test "tracepoints are those of tracefs, and globs and words select among all kinds" {
	require_tracepoint sched:sched_switch
	lock_tracepoints -x
	with_tracefs sh -c 'cd /sys/kernel/tracing/events && ls -d */*/id' | sed 's|/id$||; s|/|:|' | LC_ALL=C sort >expected
	with_tracefs perf list tracepoint | awk '{ print $1 }' >listed
	assert_same_file listed expected
	run with_tracefs perf list --raw-dump 'sched:sched_s?itch' MAJOR-f '*gration[s]'
	assert_output 'cpu-migrations migrations major-faults sched:sched_switch'
	run with_tracefs perf list no-such-event
	assert_success
	assert_output ''
}

@test "PMU events come from sysfs, and JSON keeps any name" {
	require_command python3
	pmu=sys/bus/event_source/devices/fake
	mkdir -p $pmu/{events,format}
	cat /sys/bus/event_source/devices/software/type >$pmu/type
	echo config:0-63 >$pmu/format/event
	echo event=2 >$pmu/events/faults
	echo 0.5 >$pmu/events/faults.scale
	echo 'pa"irs' >$pmu/events/faults.unit
	echo event=999 >$pmu/events/absent
	echo 'event=?' >$pmu/events/$'open\e'
	export SYSFS_PATH=$PWD/sys
	perf list --json --unit fake -o list.json pmu
	run python3 -c 'import json
for e in json.load(open("list.json")): print(ascii(e["EventName"]), e["Encoding"], e["CanOpen"], e.get("ScaleUnit"))'
	assert_output "'fake/absent/' fake/event=999/ False None
'fake/faults/' fake/event=2/ True 0.5pa\"irs
'fake/open\\x1b/' fake/event=?/ False None"
	run perf list --details --unit fake pmu
	assert_output_matches '^  fake/absent/ +\[Kernel PMU event\] \(not supported\)$'
	assert_output_matches '^  fake/open\\x1b/ .*\(needs more terms\)$'
	assert_output_matches '^ +fake/event=2/$'
}

# The codes are those of Intel's manual: event 0xd1 with mask 0x08, and 0x0e with 0x01.
@test "vendor events are listed with their descriptions and encodings" {
	require_skylake_tables
	perf list --unsupported --details vendor >listed
	run grep -A2 '^  mem_load_retired.l1_miss ' listed
	assert_output_matches '\[Vendor event\]'
	assert_output_matches '^       \[.*L1.*\]$'
	assert_output_matches 'config=0x8d1/$'
	run perf list --unsupported --no-desc vendor
	refute_output_matches '^   '
	assert_between "$(perf list --unsupported -v vendor | wc -l)" $((${#lines[@]} * 2 + 1)) $((${#lines[@]} * 3))
}

@test "-e takes vendor events in each spelling, with attributes, terms and modifiers" {
	require_skylake_tables
	assert_equal "$(attr_of mem_load_retired.l1_miss)" ' type 4 config 0x8d1'
	assert_equal "$(attr_of skl::MEM_LOAD_RETIRED:L1_MISS)" ' type 4 config 0x8d1'
	assert_equal "$(attr_of mem_load_retired.l1_miss:upp)" ' type 4 config 0x8d1 exclude_kernel 1 precise_ip 2'
	assert_equal "$(attr_of mem_load_retired.l1_miss/period=1000/k)" ' type 4 config 0x8d1 exclude_user 1'
	assert_equal "$(attr_of skl::UOPS_ISSUED:ANY:c=2:i=1)" ' type 4 config 0x280010e'
	assert_equal "$(attr_of skl::UOPS_ISSUED:ANY:u=1:c=2)" ' type 4 config 0x200010e exclude_kernel 1'
}

@test "mistakes are explained" {
	run perf list -o absent/file sw
	assert_status 1
	assert_output_contains 'cannot write absent/file'
	require_skylake_tables
	run perf record -e mem_load_retired.l9_miss true
	assert_failure
	assert_output_contains "libpfm4 cannot encode 'mem_load_retired.l9_miss'"
	run perf record -e mem_laod_retired.l1_miss true
	assert_output_contains "Did you mean 'mem_load_retired.l1_miss'?"
}
