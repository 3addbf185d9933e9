#!/usr/bin/env bats
# mem and c2c: reports on planted accesses and on a real recording, and recording on mocks of the PMUs.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings
load mock-pmu
load terminal

# accesses CASE [stacks]: see tests/programs/craft-accesses.py.
accesses() {
	require_command nm readelf
	command -p python3 -SB "$PROGRAMS/craft-accesses.py" perf.data "$(program shared-counters.c -no-pie)" "$@"
	COUNTERS=0x$(nm "$(program shared-counters.c -no-pie)" | awk '$3 == "counters" { sub(/^0+/, "", $1); print $1 }')
}

rows() {
	grep -v '^#' | squeeze
}

# Without the widths, and with a line's `PA cnt` blanked: upstream counts each change of the address there.
c2c_words() {
	sed -E 's/-nan%/0.0%/; s/-+/-/g; s/\.\.+/./g' | awk '$2 ~ /^0x/ && NF > 20 { $4 = "" } 1' | squeeze
}

# section TITLE: the rows of c2c's table or statistics with that title.
section() {
	awk -v title="$1" 'index($0, title) { getline; inside = 1; next } /^====/ { inside = 0 } inside && !/^(#| +---)/' | squeeze
}

@test "c2c finds the planted false sharing" {
	accesses false-sharing
	run perf c2c report
	assert_equal "$(section 'Line Table' <<<"$output" | cut -d ' ' -f 1-11)" "0 $COUNTERS 1 1 80.00% 80 60 20 134 94 40
1 0x7f0000000000 0 1 15.00% 15 15 0 21 21 0
2 0x7f0000000040 0 1 5.00% 5 0 5 5 5 0"
	assert_equal "$(section Pareto <<<"$output" | head -n 3 | sed -E 's/ 0x40[0-9a-f]+ / IP /; s/:[0-9]+//')" "0 20 60 30 9 1 $COUNTERS
100.00% 100.00% 0.00% 0.00% 0.00% 0x0 1 1 IP 300 100 20 94 2 [.] read_counter shared-counters shared-counters.c 0 1
0.00% 0.00% 100.00% 100.00% 100.00% 0x8 1 1 IP 0 0 0 40 1 [.] write_counter shared-counters shared-counters.c 0"
	assert_equal "$(perf c2c report --jobs 1)" "$(perf c2c report --jobs 4)"
	run perf c2c report --stats
	assert_output_matches 'Load Remote HITM +: +25$'
	refute_output_contains Pareto
}

@test "c2c prints what upstream prints" {
	require_peer 7.2
	local options
	accesses false-sharing stacks
	for options in '' '-N -d rmt -g none' '-NN -c pid,tid,iaddr,dso -d lcl' '-c pid --double-cl -g none' --no-source --stats; do
		echo "$options"
		# shellcheck disable=SC2086 # several words
		perf c2c report --stdio $options | c2c_words >ours
		# shellcheck disable=SC2086
		peer 7.2 c2c report --stdio $options | c2c_words >theirs
		assert_same_file ours theirs
	done
}

@test "c2c counts a real recording as upstream does" {
	require_peer 7.2
	require_samples
	local options=(c2c report --stats -f -i "$PERF_SAMPLES/weight_struct.data")
	# Upstream also counts the kernel's data, which has no maps.
	perf "${options[@]}" | c2c_words | grep -v 'Map Rejects' >ours
	peer 7.2 "${options[@]}" | c2c_words | grep -v 'Map Rejects' >theirs
	assert_same_file ours theirs
	assert_file_matches ours 'Load Operations : 14'
}

@test "processes share the lines of a shared file, and no others" {
	accesses processes
	assert_equal "$(perf c2c report | section 'Line Table' | cut -d ' ' -f 2,6 | xargs)" \
		"0x7e0000000040 15 $COUNTERS 4 $COUNTERS 3 0x7f0000000000 2 0x7f0000000000 1"
}

@test "each load of each driver counts for one place" {
	accesses drivers
	run perf c2c report -d peer
	assert_equal "$(grep -E 'Load (L2D|Local|Remote|HIT )' <<<"$output" | squeeze)" 'Load L2D hit : 16
Load Local HITM : 4
Load Remote HITM : 9
Load Remote HIT : 34
Load Local DRAM : 0
Load Remote DRAM : 0
Load HIT Local Peer : 16
Load HIT Remote Peer : 32'
	assert_equal "$(section 'Line Table' <<<"$output" | cut -d ' ' -f 5-9)" '100.00% 48 16 32 63'
}

@test "--show-all adds the lines that are hardly contended, and the rows that only read" {
	accesses long-tail
	assert_equal "$(perf c2c report | section 'Line Table' | wc -l)" 1
	assert_equal "$(perf c2c report --show-all | section 'Line Table' | wc -l)" 100
	accesses false-sharing
	assert_equal "$(perf c2c report --show-all | section Pareto | grep -c ' 0x18 ')" 2
}

@test "c2c's browser goes from a line to its offsets, callers and code" {
	accesses false-sharing stacks
	WIDTH=230 on_terminal 'perf c2c report'
	see 'Cache Line Table: 3 lines'
	see_selected "$COUNTERS .* 80.00%"
	press i
	see 'Total records +: +188'
	press Escape
	see_no 'Total records'
	press Down
	see_selected '0x7f0000000000 .* 15.00%'
	press Up Enter
	see "Cacheline $COUNTERS: 134 records"
	see_selected ' 0x0 .*read_counter.* 0  1'
	press n n
	see_selected ' 0\{1\}  1\{2\}'
	press Enter
	see '55.22%--first_caller'
	press Escape
	see_no first_caller
	press Down a
	see 'counters.writes\+\+'
	press q
	see_selected 'write_counter'
	press q q
	see 'ended with 0'
}

@test "mem report weights accesses by latency, with the keys and columns for memory" {
	accesses false-sharing
	assert_equal "$(perf mem -t load report -q --sort mem,snoop 2>/dev/null | rows | head -n 2)" '46.60% 25 Any cache hit HitM
45.43% 75 L3 hit HitM'
	assert_equal "$(perf mem report -F sample,dcacheline,symbol_iaddr | rows | head -n 2)" '94 [.] counters+0x0 [.] read_counter+0x0
40 [.] counters+0x0 [.] write_counter+0x0'
	assert_equal "$(perf mem report -x , -s symbol_daddr -p --data-page-size | rows | head -n 1)" \
		"$(printf '71.52%%,94,[.] counters+0x0,[.] 0x%016x,4K' $((COUNTERS + (1 << 27))))"
	assert_equal "$(perf report -F weight,ins_lat,weight3,sym | rows)" $'118.1 123.1 3.0 [.] read_counter\n0.0 5.0 3.0 [.] write_counter'
	assert_equal "$(perf mem report -s weight | rows | grep '^34.95')" $'34.95% 60 6000\n34.95% 20 6000'
	assert_equal "$(perf report -F op,dtlb | rows)" '76.1% 22.9% 0.0% 0.0% 0.0% 1.1% 0.0% 0.0% 100.0% 0.0% 0.0%'
	run perf report -H -s sym,weight1
	assert_status 1
	run perf diff -s op perf.data perf.data
	assert_failure
	craft perf.data every-field
	assert_equal "$(perf report -g none --no-children --no-branch-stack -F code_page_size,data_addr,transaction | rows)" '2M 0xadd0 EL NEITHER'
}

@test "mem report has upstream's figures, on planted and on real accesses" {
	require_peer 7.2
	require_samples
	local file options
	accesses false-sharing
	for file in perf.data "$PERF_SAMPLES/weight_struct.data"; do
		for options in '-s mem,snoop,tlb,locked' '-s weight,ins_lat,retire_lat' '-F overhead,weight,weight2,p_stage_cyc,comm' '-D -x ,'; do
			echo "$file $options"
			# Upstream gives another kernel's addresses the names of this one.
			# shellcheck disable=SC2086 # several words
			perf mem report -f -i "$file" $options | rows | cut -d : -f 1 | sort >ours
			# shellcheck disable=SC2086
			peer 7.2 mem report -f -i "$file" $options 2>/dev/null | rows | cut -d : -f 1 | sort >theirs
			assert_same_file ours theirs
		done
	done

	# Upstream leaves out the columns that are empty.
	local shares=(mem report -f -i "$file" -F 'op,cache,memory,dtlb')
	assert_equal "$(perf "${shares[@]}" | rows | xargs -n 1 | grep -vx 0.0%)" "$(peer 7.2 "${shares[@]}" | rows | xargs -n 1)"
}

@test "a recording without memory data is refused" {
	craft perf.data plain
	local command
	for command in 'mem report' 'mem report -D' 'c2c report'; do
		# shellcheck disable=SC2086 # several words
		run perf $command
		assert_status 1
		assert_output_contains 'the samples have no memory data'
	done
	run perf mem report -T
	assert_output_contains 'this perf lacks --type-profile'
}

@test "the real kernel's page faults have their addresses, and c2c's recording has the memory's nodes" {
	perf c2c record -e page-faults:u -- -q -c 1 "$(program two-loops.c)" 1
	assert_between "$(perf mem report -D | grep -c two-loops:)" 1 1000
	perf mem report -s dso_daddr >listing
	assert_file_matches listing ' two-loops$'
	require_root
	[ -e /sys/devices/system/memory/block_size_bytes ] || skip "needs a kernel that lists its blocks of memory"
	require_peer 7.2
	perf script -I --header-only >ours
	assert_file_matches ours '^# node[0-9]+ memory +: 0x'
	upstream_record theirs.data -e page-faults true
	assert_equal "$(peer 7.2 report --header-only -I | grep -A 1 'memory nodes')" \
		"$(peer 7.2 report --header-only -I -i theirs.data | grep -A 1 'memory nodes')"
}

# machine NAME FILE=CONTENTS...: adds these to the PMUs of the mock, and removes those without contents.
machine() {
	local change devices=$TEST_DIR/machines/$1/bus/event_source/devices
	MACHINE=$1
	require_mock_pmu
	on_machine "$1" true
	for change in "${@:2}"; do
		mkdir -p "$devices/$(dirname "${change%%=*}")"
		if [ -n "${change#*=}" ]; then echo "${change#*=}" >"$devices/${change%%=*}"; else rm "$devices/${change%%=*}"; fi
	done
}

# records EVENTS [as_user] perf ARGUMENT...: EVENTS are those with samples.
records() {
	rm -f perf.data*
	on_machine "$MACHINE" "${@:2}" -qN "${ON_BOTH_CORES[@]}"
	assert_equal "$(perf script -f -F event | squeeze | grep -v aux | sort -u | xargs)" "$1"
}

@test "mem record and c2c record open Intel's events" {
	require_unprivileged_profiling
	machine sapphire-rapids cpu/events/mem-stores=event=0xcd,umask=0x2
	records 'cpu/mem-loads,ldlat=30/: cpu/mem-stores/P:' perf mem record
	perf evlist -v >attrs
	assert_file_matches attrs 'mem-loads,ldlat=30/.*config: 0x1cd,.*ADDR.*DATA_SRC.*WEIGHT_STRUCT.*precise_ip: 3.*config1.*: 0x1e'
	records 'cpu/mem-stores/P:' perf mem -t store record -U
	records 'cpu/mem-loads,ldlat=99/:' perf c2c record -l 99 -e ldlat-loads -- -g
	assert_file_matches <(perf evlist -v) 'CALLCHAIN.*CPU'
	on_machine "$MACHINE" as_user perf c2c record -qN -o user.data ./big 20
	assert_between "$(perf mem report -D -f -i user.data | grep -c big:)" 10 100000

	machine sapphire-rapids cpu/events/mem-loads-aux= cpu/events/mem-loads=event=0x0b,umask=0x10,ldlat=3 cpu/events/mem-stores=
	records 'cpu/mem-loads,ldlat=30/P:' perf mem record
	run on_machine "$MACHINE" perf mem record -t store true
	assert_status 1
	assert_output_contains 'this CPU has no event for ldlat-stores'
}

@test "on a hybrid CPU they open each kind of core's own" {
	machine intel-hybrid cpu_core/events/mem-stores=event=0xcd,umask=0x2 cpu_atom/events/mem-stores=event=0xd0,umask=0x6 \
		cpu_atom/events/mem-loads=event=0xd0,umask=0x5,ldlat=3
	records 'cpu_atom/mem-loads,ldlat=30/P: cpu_atom/mem-stores/P: cpu_core/mem-loads,ldlat=30/: cpu_core/mem-stores/P:' perf c2c record
	perf mem report -s comm >listing
	assert_file_matches listing ' big$'
	assert_file_matches listing ' little$'
	run on_machine "$MACHINE" perf mem record -e list
	assert_output_contains 'ldlat-stores : available, as cpu_atom/mem-stores/P,cpu_core/mem-stores/P'
}

@test "on AMD they open IBS, as far as its driver goes" {
	require_root
	require_unprivileged_profiling
	machine amd ibs_op/format/ldlat=
	records 'ibs_op//:' perf mem record
	local words
	for words in '-U:cannot sample one mode alone' '--ldlat 256:needs Zen 5' '-t load:loads and stores together'; do
		# shellcheck disable=SC2086 # several words
		run on_machine amd perf mem record ${words%:*} true
		assert_status 1
		assert_output_contains "${words#*:}"
	done
	machine amd ibs_op/format/ldlat=config1:0-11 ibs_op/format/swfilt=config2:0
	records 'ibs_op/swfilt=1,ldlat=256/:' perf c2c record -u --ldlat 256
	on_machine amd as_user perf mem record -qN -o user.data ./big 20
	assert_between "$(perf mem report -D -f -i user.data | grep -c big:)" 10 100000
	run on_machine amd perf mem record --ldlat 30 true
	assert_output_contains 'from 128 to 2048'
}

@test "Arm's SPE, and a machine without such events, are refused in one line" {
	machine arm
	run on_machine arm perf mem record true
	assert_status 1
	assert_output_matches '^Error: no PMU here samples memory accesses.*-e page-faults\.$'
	machine arm arm_spe_0/type=12
	run on_machine arm perf c2c record true
	assert_status 1
	assert_output_matches '^Error: this perf lacks Arm SPE.*-e page-faults\.$'
	assert_equal "${#lines[@]}" 1
}
