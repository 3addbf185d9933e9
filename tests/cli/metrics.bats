#!/usr/bin/env bats
# stat's metrics, on mocks of the PMUs. MOCK_COUNTS plants exact counts, and makes the mock watch nothing but perf.
# shellcheck disable=SC2030,SC2031 # each test sets the machine for the functions that it calls

load helpers
load mock-pmu

# Of 6e9 slots, 40% retire, 10% are wasted, 20% wait for the front end and 30% for the back end. 1% are dropped.
SAPPHIRE_RAPIDS='400=6e9 8000=24e8 8100=6e8 8200=12e8 8300=18e8 8400=6e8 8500=45e7 8600=9e8 8700=12e8 10ad=6e7
	3c=1e9 c0=2e9'
LEVEL_1='tma_backend_bound=30.0 tma_bad_speculation=11.0 tma_frontend_bound=19.0 tma_retiring=40.0'
TITLES='%  tma_frontend_bound,%  tma_bad_speculation,%  tma_backend_bound,%  tma_retiring,'

setup() {
	common_setup
	require_mock_pmu
	MACHINE=intel-server
	export PERF_CPUID=GenuineIntel-6-8F-8 MOCK_COUNTS=$SAPPHIRE_RAPIDS
}

mocked() {
	on_machine "$MACHINE" "${AS:-env}" perf "$@"
}

# NAME=VALUE for each metric in the CSV on stdin, sorted.
pairs() {
	awk -F, '$NF != "" { n = split($NF, words, " "); print words[n] "=" $(NF - 1) }' | LC_ALL=C sort | xargs
}

# values ARGUMENT...: those of `stat ARGUMENT... true`, whose rows stay in the file `counts`.
values() {
	mocked stat -x, "$@" true 2>counts || fail "$(cat counts)"
	pairs <counts
}

# refused TEXT ARGUMENT...: stat fails with that text, and does not run its command.
refused() {
	run mocked stat "${@:2}" touch ran
	assert_failure
	assert_output_contains "$1"
	[ ! -e ran ] || fail "the command ran"
}

# The groups that `stat ARGUMENT... true` counts, one a line.
groups() {
	mocked stat record -q -o groups.data "$@" true
	perf evlist -g -i groups.data
}

# define NAME=FORMULA...: makes those the metrics of the configured folder, in the group `mine`.
define() {
	mkdir -p mine
	python3 -c 'import json, sys
print(json.dumps([dict(zip(("MetricName", "MetricExpr"), each.split("=", 1)), MetricGroup="mine")
                  for each in sys.argv[1:]]))' "$@" >mine/metrics.json
	perf config metrics.dir="$PWD/mine"
}

oracle() {
	python3 "$PROGRAMS/upstream-metrics.py" "$@"
}

@test "Intel's top-down levels and ratios on known counts, as root and as a user" {
	assert_equal "$(values -M TopdownL1)" "$LEVEL_1"
	assert_equal "$(values -M topdownl2)" "tma_branch_mispredicts=7.5 tma_core_bound=10.0 tma_fetch_bandwidth=5.0 \
tma_fetch_latency=14.0 tma_heavy_operations=10.0 tma_light_operations=30.0 tma_machine_clears=3.5 tma_memory_bound=20.0"
	assert_equal "$(values -M tma_backend_bound_group)" 'tma_core_bound=10.0 tma_memory_bound=20.0'

	MOCK_COUNTS+=' c4=4e8 c5=8e6 81d0=5e8 8d1=2e7 10d1=5e6 20d1=1e6 e424=6e6 412e=3e6 4f2e=12e6 e12=3e5 e13=1e5 e11=1e3'
	assert_equal "$(values -M Branch,Cache -M TLB)" "branch_misprediction_ratio=2.0 branch_mpki=4.00 dtlb_mpki=0.200 \
itlb_mpki=0.000500 l1d_cache_miss_ratio=4.0 l1d_cache_mpki=10.00 l1i_cache_mpki=3.00 l2_cache_miss_ratio=25.0 \
l2_cache_mpki=2.50 ll_cache_read_miss_ratio=25.0 ll_cache_read_mpki=0.500"

	require_unprivileged_profiling
	assert_equal "$(AS=as_user values -M TopdownL1)" "$LEVEL_1"
}

@test "AMD's top-down levels and ratios on known counts" {
	MACHINE=amd-server PERF_CPUID=AuthenticAMD-26-2-1
	MOCK_COUNTS='76=1e9 c0=2e9 1000001a0=16e8 1080001a0=15e7 100001ea0=24e8 1000060a0=4e8 7aa=36e8 c1=32e8 1000000c2=8e8
		2d6=4e8 a2d6=3e8 c3=9e6 19f=1e6 c2=3e8 e060=4e7 1060=2e6 964=1e7 f664=3e7 f045=2e6 f85=2e5'
	assert_equal "$(values -M PipelineL1)" \
		'backend_bound=30.0 bad_speculation=5.0 frontend_bound=20.0 retiring=40.0 smt_contention=5.0'
	assert_equal "$(values --topdown --td-level 2 --no-metric-only)" "backend_bound_by_cpu=7.5 \
backend_bound_by_memory=22.5 bad_speculation_from_mispredicts=4.5 bad_speculation_from_pipeline_restarts=0.5 \
frontend_bound_by_bandwidth=5.0 frontend_bound_by_latency=15.0 retiring_from_fastpath=30.0 retiring_from_microcode=10.0"
	assert_equal "$(values -M Branch,Cache,TLB)" "branch_misprediction_ratio=3.0 branch_mpki=4.50 dtlb_mpki=1.00 \
itlb_mpki=0.100 l1d_cache_mpki=20.00 l1i_cache_mpki=1.00 l2_cache_miss_ratio=25.0 l2_cache_mpki=5.00"

	PERF_CPUID=AuthenticAMD-25-1-1
	assert_equal "$(values -M branch_mpki)" branch_mpki=4.50
	refused 'no top-down level 1 for this CPU, AuthenticAMD-25-1-1' --topdown
}

# The expected values come from the formulas as Arm's files spell them.
@test "Arm's top-down levels and ratios on known counts" {
	MACHINE=arm-server
	MOCK_COUNTS='11=1e9 8=2e9 10=1e7 3a=18e8 3b=2e9 3d=2e9 3e=16e8 3f=36e8 23=2e8 24=4e8 8158=15e7 8160=5e7 8162=3e7
		8164=1e8 816a=3e8 21=4e8 22=8e6 3=2e7 4=8e8 1=4e6 16=4e7 17=1e7 36=1e7 37=2e6 34=1e6 35=2e5 25=5e8 26=2e8'
	local midr expected
	while read -r midr expected; do
		# shellcheck disable=SC2059,SC2086 # four numbers
		assert_equal "$(PERF_CPUID=$midr values -M TopdownL1)" \
			"$(printf 'backend_bound=%s bad_speculation=%s frontend_bound=%s retiring=%s' $expected)"
	done <<-END
		0x411fd401 25.0 9.5 16.0 49.5
		0x410fd492 37.0 8.8 11.0 43.2
		0x410fd493 37.0 6.8 31.0 25.2
		0x410fd841 20.0 9.4 13.0 57.6
		0x410fd8e0 40.0 5.8 29.0 25.2
	END
	assert_equal "$(PERF_CPUID=0x413fd0c1 values -M TopdownL1)" 'backend_stalled_cycles=40.0 frontend_stalled_cycles=20.0'
	assert_equal "$(PERF_CPUID=0x410fd841 values -M TopdownL2)" \
		'backend_core_bound=75.0 backend_mem_bound=25.0 frontend_core_bound=25.0 frontend_mem_bound=75.0'

	# The mock's sysfs names a Neoverse V2.
	unset PERF_CPUID
	assert_equal "$(values -M Topdown_L1)" 'backend_bound=22.0 bad_speculation=9.5 frontend_bound=19.0 retiring=49.5'
	assert_equal "$(values -M Branch,Cache,TLB)" "branch_misprediction_ratio=2.0 branch_mpki=4.00 dtlb_mpki=0.500 \
dtlb_walk_ratio=0.2 itlb_mpki=0.100 itlb_walk_ratio=0.1 l1d_cache_miss_ratio=2.5 l1d_cache_mpki=10.00 l1i_cache_mpki=2.00 \
l2_cache_miss_ratio=25.0 l2_cache_mpki=5.00 ll_cache_read_miss_ratio=20.0 ll_cache_read_mpki=1.00"
	refused 'no top-down level 2' --topdown --td-level 2
}

# Unplanted counts follow from an event's code, so a wrong code gives another value.
@test "the built-in top-down of each x86 core equals upstream's" {
	require_peer 7.2
	require_arch x86_64
	MOCK_COUNTS='400=9e7 3c=8e6 76=8e6 8000=3e7 8100=1e7 8200=2e7 8300=3e7 400019c=2e5 500019c=2e6 2c2=9e6 10e=1e7 4c2=4e6
		c0=6e6 13c=1e5 23c=1e5'

	# Upstream takes two of Skymont's events from fixed counters, which count the same.
	MOCK_COUNTS+=' 19c=5e6 600=5e6 700=9e6'
	local count groups
	while read -r MACHINE PERF_CPUID count groups; do
		echo "$PERF_CPUID"
		mocked stat -j -M "${groups:=TopdownL1,TopdownL2}" true 2>ours
		on_machine "$MACHINE" peer 7.2 stat -j -M "$groups" true 2>theirs
		assert_equal "$(oracle compare ours theirs)" "$count"
	done <<-END
		intel-server GenuineIntel-6-55-7 12
		intel-server GenuineIntel-6-6A-6 12
		intel-server GenuineIntel-6-8F-8 12
		intel-server GenuineIntel-6-AD-1 12
		intel-server GenuineIntel-6-AF-3 10
		intel-hybrid GenuineIntel-6-97-2 22
		intel-hybrid GenuineIntel-6-AA-4 22
		intel-hybrid GenuineIntel-6-BD-1 22
		amd-server AuthenticAMD-25-11-1 13 PipelineL1,PipelineL2
		amd-server AuthenticAMD-26-2-1 13 PipelineL1,PipelineL2
		amd-server AuthenticAMD-26-50-0 13 PipelineL1,PipelineL2
	END

	# With SMT, Skylake has other formulas for a task and for whole cores.
	MACHINE=intel-server PERF_CPUID=GenuineIntel-6-55-7
	MOCK_COUNTS="23c=3e4 $MOCK_COUNTS"
	echo 1 >"$TEST_DIR/machines/$MACHINE/devices/system/cpu/smt/active"
	for target in --no-inherit -a; do
		mocked stat -j $target -M TopdownL1 true 2>ours
		on_machine $MACHINE peer 7.2 stat -j $target -M TopdownL1 true 2>theirs
		assert_equal "$(oracle compare ours theirs)" 4
	done
}

@test "Intel's whole set, in the kernel's form, gives upstream's values" {
	require_peer 7.2
	require_arch x86_64
	MOCK_COUNTS='400=9e7 3c=8e6 8000=3e7 8100=1e7 8200=2e7 8300=3e7'
	lock_tracepoints -x
	on_machine $MACHINE peer 7.2 list -j pmu metric | oracle folder theirs.d
	perf config metrics.dir="$PWD/theirs.d"
	assert_equal "$(mocked list -v metric | grep -E 'Correct the definition|has no value')" ''

	local names
	names=$(mocked list --raw-dump metric | xargs -n 1 | grep ^tma_ | paste -sd,)
	mocked stat -a -j -M "$names" true 2>first
	mocked stat -a -j -M "$names" sleep 0.1 2>second
	names=$(oracle steady first second)
	mocked stat -a -j -M "$names" true 2>ours
	on_machine $MACHINE peer 7.2 stat -a -j --metric-no-threshold -M "$names" true 2>theirs
	oracle compare ours theirs >count
	assert_between "$(cat count)" 170 1000
}

@test "metrics stand beside their counts in text, CSV and JSON, and -e keeps its own figures" {
	run mocked stat -e cycles,instructions -M tma_retiring,tma_backend_bound,tma_core_bound true
	assert_success
	assert_output_matches '^ +2000000000 +instructions +# +2\.00 +insn per cycle'
	assert_output_matches '^ +2400000000 +topdown-retiring +# +40\.0 %  tma_retiring'
	assert_output_matches '^ +6000000000 +slots +$'
	values -M tma_retiring >/dev/null
	grep -qx '2400000000,,topdown-retiring,1000000000,100.00,40.0,%  tma_retiring' counts
	mocked stat -j -M TopdownL1,TopdownL2 true 2>rows
	assert_equal "$(python3 -c 'import json
rows = {row["metric-unit"]: row["metric-value"] for row in map(json.loads, open("rows"))}
print(len(rows), rows["%  tma_machine_clears"], rows["%  tma_heavy_operations"])')" '12 3.500000 10.000000'
}

@test "--metric-only has a column for each metric, in each form and aggregation" {
	run mocked stat --topdown true
	assert_output_matches '^ %  tma_frontend_bound %  tma_bad_speculation %  tma_backend_bound +%  tma_retiring$'
	assert_output_matches '^ +19\.0 +11\.0 +30\.0 +40\.0$'
	assert_equal "$(mocked stat --topdown -x, true 2>&1)" "$TITLES"$'\n19.0,11.0,30.0,40.0,'
	assert_equal "$(mocked stat -M tma_retiring --metric-only -j -r 2 true 2>&1)" '{"%  tma_retiring" : "40.0"}'

	# CPU 1 retires nothing, so its other fields make up the whole. A sum has the ratio of the sums.
	MOCK_COUNTS="8000@1=0 8300@1=42e8 $MOCK_COUNTS"
	local option expected
	while read -r option expected; do
		assert_equal "$(mocked stat -M tma_retiring --metric-only -x, -C 0,1 "$option" true 2>&1 | sed 1d | xargs)" "$expected"
	done <<-END
		--no-inherit 20.0,
		-A CPU0,40.0, CPU1,0.0,
		--per-core S0-D0-C0,1,40.0, S0-D0-C1,1,0.0,
		--per-cluster S0-D0-CLS8,1,40.0, S0-D0-CLS16,1,0.0,
		--per-cache=l2 S0-D0-L2-ID0,1,40.0, S0-D0-L2-ID1,1,0.0,
		--per-cache S0-D0-L3-ID0,2,20.0,
		--per-socket S0,2,20.0,
	END
	assert_equal "$(values -M tma_retiring -C 0,1 -A)" 'tma_retiring=0.0 tma_retiring=40.0'
	refused 'no such cache' -a --per-cache=L4
	refused 'takes a level' -a --per-cache=3
}

@test "--per-cache and --per-cluster have upstream's rows" {
	require_peer 7.2
	for option in --per-cluster --per-cache --per-cache=L2; do
		assert_equal "$(mocked stat -x, -e cycles -C 0,1 $option true 2>&1)" \
			"$(on_machine $MACHINE peer 7.2 stat -x, -e cycles -C 0,1 $option true 2>&1)"
	done
}

@test "intervals have their own metrics, under one heading" {
	run mocked stat --topdown -x, -C 0 -A -I 10 --interval-count 3 --summary
	assert_equal "${lines[0]}" "time,cpu,$TITLES"
	assert_equal "$(grep -cE '^0?[0-9]+\.[0-9]{9},CPU0,19.0,11.0,30.0,40.0,$' <<<"$output")" 3
	assert_equal "${lines[4]}" summary,CPU0,19.0,11.0,30.0,40.0,
	run mocked stat --topdown -I 10 --interval-count 2 sleep 20
	assert_equal "${#lines[@]}" 3
	assert_output_matches '^# +time +%  tma_frontend_bound'

	# Each read of the mock finds 2e9 more instructions. duration_time is the interval's own length.
	define 'count=instructions' 'seconds=duration_time + 0 * instructions'
	mocked stat -M mine --metric-only -j -I 20 --interval-count 3 sleep 20 2>rows
	python3 -c 'import json
before = 0
for row in map(json.loads, open("rows")):
    assert float(row["count"]) == 2e9 and abs(float(row["seconds"]) - (row["interval"] - before)) < 0.006, row
    before = row["interval"]
assert before'
}

@test "--metric-only without -M shows the default metrics, or the figures of -e" {
	run mocked stat --metric-only -x, true
	assert_output_matches '^CPUs  CPUs_utilized,cs/sec  cs_per_second,.*,instructions  insn_per_cycle,'
	assert_equal "$(cut -d, -f6 <<<"${lines[1]}")" 2.00
	assert_equal "$(mocked stat --metric-only -x, -e cycles,instructions true 2>&1)" $'insn per cycle  instructions,\n2.00,'
}

@test "each kind of core has its own metrics, and --cputype picks one" {
	MACHINE=intel-hybrid PERF_CPUID=GenuineIntel-6-97-2
	MOCK_COUNTS="3c@1=4e8 71=2e8 74=1e9 c2=7e8 $MOCK_COUNTS"
	assert_equal "$(values -M TopdownL1 --cputype core)" "$LEVEL_1"
	assert_equal "$(values -M TopdownL1 --cputype cpu_atom)" \
		'tma_backend_bound=50.0 tma_bad_speculation=5.0 tma_frontend_bound=10.0 tma_retiring=35.0'
	assert_equal "$(mocked stat -M tma_retiring --metric-only -x, -C 0,1 -A true 2>&1)" \
		$'cpu,%  tma_retiring [cpu_atom],%  tma_retiring [cpu_core],\nCPU0,,40.0,\nCPU1,35.0,,'
	assert_equal "$(values -M CPUs_utilized | wc -w)" 1

	values -e '{cycles,page-faults},cpu_core/instructions/,cs' --cputype atom >/dev/null
	assert_equal "$(cut -d, -f3 counts | xargs)" 'cpu_atom/cycles/ page-faults cpu_core/instructions/ cs'
	refused "no kind of core or PMU 'big'" --cputype big

	# With counts that follow the real time on each kind: 3 GHz and 2 a cycle, or 1 GHz and 1.
	unset MOCK_COUNTS
	mocked stat -x, -M cycles_frequency,insn_per_cycle --metric-only "${ON_BOTH_CORES[@]}" 2>rows
	assert_equal "$(sed 1d rows | awk -F, '{ printf "%.1f %.1f %.1f %.1f", $1, $2, $3, $4 }')" '1.0 3.0 1.0 2.0'
}

@test "a metric's events form a group, and metrics share what fits the PMU" {
	assert_equal "$(groups -M TopdownL1,TopdownL2 | wc -l)" 1
	formed() { assert_equal "$(groups "${@:2}" | xargs)" "$1"; }
	define 'a=r1 / r2' 'b=r3 / r2' 'c=(r4 + r5 + r6 + r7) / r2' 'big=r1 + r2 + r3 + r4 + r5 + r6 + r7' 'soft=cs / r1' \
		'field=topdown\-retiring + r1 + r2 + r3 + r4 + r5 + r6 + r7'
	formed '{r1,r2,r3}' -M a,b
	formed '{r1,r2,r4,r5,r6,r7} {r2,r3}' -M a,b,c --metric-no-threshold
	formed '{r1,r2} {r2,r3}' -M a,b --metric-no-merge
	formed 'r1 r2 r3' -M a,b --metric-no-group
	formed '{r1,r2,r3,r4,r5,r6} r7' -M big
	formed 'cs r1' -M soft

	# The fields of PERF_METRICS open only behind slots, whatever else does not fit.
	formed '{slots,topdown-retiring,r1,r2,r3,r4,r5,r6} r7' -M field
	assert_equal "$(values -M TopdownL1 --metric-no-group)" "$LEVEL_1"

	# Counts that took turns are scaled first.
	MOCK_COUNTS='1=1e6%25 2=2e6%50 3=3e6 4=4e6 5=5e6 6=6e6%10 7=7e6'
	assert_equal "$(values -M big,a --metric-no-group)" 'a=0.500 big=28000000.00'
}

@test "no group needs the counter of the NMI watchdog" {
	require_mount_namespace
	define 'six=r1 + r2 + r3 + r4 + r5 + r6'
	MOCK_COUNTS='1=1 2=2 3=3 4=4 5=5 6=6'
	# shellcheck disable=SC2016 # for the inner shell
	with_watchdog() { unshare -m sh -c 'mount -t tmpfs none /proc/sys/kernel && echo $0 >/proc/sys/kernel/nmi_watchdog &&
		MOCK_WATCHDOG=1 on_machine intel-server perf stat -x, -M six true' "$1" 2>&1 | pairs; }
	assert_equal "$(with_watchdog 0)" six=nan
	assert_equal "$(with_watchdog 1)" six=21.00
}

@test "stat report shows the recorded metrics anywhere, and upstream reads the counts" {
	MOCK_COUNTS="8000@1=0 8300@1=42e8 $MOCK_COUNTS"
	mocked stat record -x, -C 0,1 --per-cache -M TopdownL1,TopdownL2 true 2>live
	mocked stat record -o - -C 0 -I 10 --interval-count 2 --topdown >stream
	unset PERF_CPUID
	assert_equal "$(perf stat report -x, 2>&1)" "$(cat live)"
	assert_equal "$(perf stat report -x, -A --metric-only 2>&1 | cut -d, -f1,5 | xargs)" 'cpu,% tma_retiring CPU0,40.0 CPU1,0.0'
	assert_equal "$(perf stat report -x, --metric-only -i stream 2>&1 | sed 1d | cut -d, -f2- | xargs)" \
		'19.0,11.0,30.0,40.0, 19.0,11.0,30.0,40.0,'
	run perf stat report --per-cluster
	assert_failure
	assert_output_contains 'Record with the same --per-cluster'

	# The first step of the first formula gets an operation that does not exist.
	python3 -c 'import struct
data = bytearray(open("perf.data", "rb").read())
data[data.index(struct.pack("=Q", 0x101), struct.unpack_from("=Q", data, 40)[0]) + 24] = 99
open("damaged.data", "wb").write(data)'
	run perf stat report -i damaged.data
	assert_failure
	assert_output_contains 'damaged: the formula'

	for version in 7.2 6.1; do
		require_peer $version
		run peer $version stat report
		assert_output_matches '12,?000,?000,?000 +slots'
	done
}

@test "formulas: precedence, functions, conditions and constants" {
	MOCK_COUNTS='1=12 2=5 3=0 4=1%0'
	define 'a=r1 - r2 - 1 + 2 * -r2 / 4 % 2' 'b=min(r1, 7, 9) + max(r2, 1e1) + d_ratio(r1, r3) + .5' 'c=r1 / r3' \
		'd=1 if r1 < r2 else 2 if r1 > = 12 & r2 <= 5 else 3' 'e=(0 | r1) + (r1 ^ r2) + (1 || 0 && 0) * 10' \
		'f=a * b' 'g=none if has_event(none) else r2' 'h=r1 if r2 else r1 / r3' 'i=max(r4, 0)' \
		'j=#num_packages + #SMT_on + #num_dies * 10 + #target_cpu + #has_pmem + #core_wide * 100' \
		'k=cpu@event\=2@ + cpu@instructions\,event\=1@u' 'l=strcmp_cpuid_str(GenuineIntel\-6\-8F)'
	assert_equal "$(values -M mine)" 'a=6.00 b=17.50 c=nan d=2.00 e=11.00 f=105.00 g=5.00 h=12.00 i=nan j=111.00 k=17.00 l=1.00'

	# Only the branch that a constant picks is counted.
	define 'a=r1 if #smt_on else r2'
	assert_equal "$(groups -M a)" r2
}

@test "metrics of real events, for tasks and for each thread" {
	unset MOCK_COUNTS PERF_CPUID
	define 'touched=page\-faults:u' 'share=task\-clock / 1e9 / duration_time' 'user=user_time / duration_time'
	run perf stat -x, -e page-faults:u -M mine ./big 200
	assert_success
	assert_equal "$(grep touched <<<"$output" | cut -d, -f6)" "$(cut -d, -f1 <<<"${lines[0]}").00"
	assert_between "$(grep share <<<"$output" | cut -d, -f6)" 0.001 1.05
	assert_between "$(grep 'user$' <<<"$output" | cut -d, -f6)" 0 1.05

	background ./big 100000
	run perf stat -x, -M CPUs_utilized --metric-only --per-thread -p "$PID" let_run "$PID" 20
	assert_output_matches "^[a-z]+-$PID,[01]\.[0-9]+,$"
}

@test "the time stamp counter's frequency is that of the kernel's event" {
	[ -e /sys/bus/event_source/devices/msr/events/tsc ] || skip "needs the msr PMU"
	require_root
	unset MOCK_COUNTS PERF_CPUID
	define 'same=msr@tsc@ / task\-clock * 1e9 / #system_tsc_freq'
	assert_between "$(perf stat -x, -M same --metric-only ./big 50 2>&1 | sed -n 's/,$//; 2p')" 0.9 1.1
}

@test "-T and --smi-cost, which leaves the driver's switch as it was" {
	MOCK_COUNTS='3c=9e8 f13c=3e8 f23c=21e7 1c9=1e6 1=1e9 4=7'
	assert_equal "$(values -T)" 'tsx_aborted_cycles=10.0 tsx_cycles_per_transaction=300.00 tsx_transactional_cycles=33.3'
	local switch=$TEST_DIR/machines/$MACHINE/bus/event_source/devices/cpu/freeze_on_smi
	assert_equal "$(mocked stat --smi-cost -x, cp "$switch" during 2>&1 | sed 1d)" 10.0,7.00,
	assert_equal "$(cat during "$switch" | xargs)" '1 0'
	MACHINE=amd-server refused "no event 'cycles-t'" -T
}

# As the files of intel/perfmon have it.
write_intel_folder() {
	mkdir -p perfmon/SPR/{events,metrics} perfmon/ICX/metrics
	cat >perfmon/mapfile.csv <<-END
		Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name
		GenuineIntel-6-6A,V1,/ICX/metrics/other.json,metrics,,,
		GenuineIntel-6-8F,V1,/SPR/events/core.json,core,,,
		GenuineIntel-6-8F,V1,/SPR/events/uncore.json,uncore,,,
		GenuineIntel-6-8F,V1,/SPR/events/not-copied.json,uncore experimental,,,
		GenuineIntel-6-8F-[0-8],V1,/SPR/metrics/metrics.json,metrics,,,
		GenuineIntel-6-8F,V1,/SPR/metrics/latency.json,retire latency,,,
	END
	echo 'not for this CPU' >perfmon/ICX/metrics/other.json
	cat >perfmon/SPR/events/core.json <<-'END'
		{"Header": {}, "Events": [
		{"EventName": "INST_RETIRED.ANY", "EventCode": "0x00", "UMask": "0x01", "Counter": "Fixed counter 0"},
		{"EventName": "CPU_CLK_UNHALTED.THREAD", "EventCode": "0x00", "UMask": "0x02", "MSRIndex": "0x00"},
		{"EventName": "TOPDOWN.SLOTS", "EventCode": "0x00", "UMask": "0x04"},
		{"EventName": "UOPS_RETIRED.MS", "EventCode": "0xc2", "UMask": "0x04", "MSRIndex": "0x3F7", "MSRValue": "0x8"},
		{"EventName": "OCR.MISS", "EventCode": "0x2A,0x2B", "UMask": "0x01", "CounterMask": "12", "Invert": "1",
		 "MSRIndex": "0x1a6,0x1a7", "MSRValue": "0x3FBFC00001", "EdgeDetect": "0", "Errata": "null"}]}
	END
	cat >perfmon/SPR/events/uncore.json <<-'END'
		{"Events": [{"Unit": "iMC", "EventName": "UNC_M_CAS_COUNT.RD", "EventCode": "0x05", "UMask": "0xcf",
		             "UMaskExt": "0x00000000", "PortMask": "0x00", "Filter": "na"},
		            {"Unit": "iMC", "EventName": "UNC_M_CLOCKS", "EventCode": "0x00", "UMask": "0x01", "Counter": "FIXED"},
		            {"Unit": "UPI LL", "EventName": "UNC_UPI_FLITS", "EventCode": "0x02"}]}
	END
	echo '{"Data": {"OCR.MISS": {"MIN": 1, "MAX": 900, "MEAN": 2.5}}}' >perfmon/SPR/metrics/latency.json
	python3 - >perfmon/SPR/metrics/metrics.json <<-'END'
		import json
		def metric(name, formula, events, constants="", **more):
		    aliases = lambda text: [dict(zip(("Alias", "Name"), each.split("=", 1))) for each in text.split()]
		    return {"MetricName": name, "Level": 1, "Formula": formula, "Events": aliases(events),
		            "Constants": aliases(constants), "MetricGroup": "", **more}
		tma = {"Category": "TMA", "UnitOfMeasure": "percent"}
		print(json.dumps({"Metrics": [
		    metric("Retiring", "100 * ( a / b )", "a=PERF_METRICS.RETIRING b=TOPDOWN.SLOTS:perf_metrics", **tma),
		    metric("Microcode", "100 * a / ( b if smt_on else c * w )", "a=UOPS_RETIRED.MS:c1:e1 b=NONE c=CPU_CLK_UNHALTED.THREAD",
		           "smt_on=HYPERTHREADING_ON w=20", Level=3, ParentCategory="Heavy_Operations", **tma),
		    metric("Info_Cost", "a * b / c", "a=OCR.MISS b=OCR.MISS:retire_latency c=INST_RETIRED.ANY:SUP", Category="TMA"),
		    metric("read_bytes", "a * 64 / b[0] / sockets", "a=UNC_M_CAS_COUNT.RD b=UNC_M_CLOCKS", "sockets=SOCKET_COUNT",
		           MetricGroup="Mem"),
		    metric("reads", "a / b", "a=UNC_M_CAS_COUNT.RD b=INST_RETIRED.ANY", MetricGroup="Mem"),
		    metric("links", "a", "a=UNC_UPI_FLITS", MetricGroup="Mem")]}))
	END
	perf config metrics.dir="$PWD/perfmon"
}

@test "Intel's own files: the map, aliases, suffixes, latencies and the uncore" {
	write_intel_folder
	MOCK_COUNTS="10404c2=1e9 c80012a=4e9 cf05=1e6 ff=4e6 $MOCK_COUNTS"

	# The file's metric takes the place of the built-in one, which the other built-in formulas go on using.
	assert_equal "$(values -M TopdownL1)" "$LEVEL_1"
	assert_equal "$(mocked list --details metric | grep -A1 '^  tma_retiring ' | xargs)" 'tma_retiring [Metric] 100 * ( a / b )'
	assert_equal "$(values --topdown --td-level 3 --no-metric-only)" tma_microcode=5.0
	assert_equal "$(values -M tma_heavy_operations_group,tma_info_cost)" 'tma_info_cost=5.00 tma_microcode=5.0'
	assert_equal "$(values -M tma_info_cost --tpebs-mode max)" tma_info_cost=1800.00
	mocked stat record -q -M tma_info_cost true
	run perf evlist -v
	assert_output_matches '^OCR.MISS: .*config: 0xc80012a.*config1[ }]*: 0x3fbfc00001'
	assert_output_matches '^INST_RETIRED.ANY:SUP: .*config: 0xc0.*exclude_user: 1'

	# Two memory controllers count on CPU 0, and the core on two CPUs.
	assert_equal "$(values -M Mem -C 0,1)" 'read_bytes=32.00 reads=0.000500'
	assert_equal "$(grep -c UNC_M_CAS_COUNT.RD counts)" 1
	assert_equal "$(values -M Mem -C 0,1 --no-merge)" 'read_bytes=32.00 reads=0.000500'
	assert_equal "$(values -M Mem -C 0,1 -A)" 'read_bytes=32.00 reads=0.00100'
	mocked stat record -q -M Mem -C 0,1 true
	assert_equal "$(perf stat report -x, 2>&1 | pairs)" 'read_bytes=32.00 reads=0.000500'
	run mocked stat -M Mem true
	assert_success
	assert_output_contains "leaving out links: this machine has no PMU 'upi'"
	refused 'cannot compute reads: some of its events count for the whole machine. Add -a.' -M reads
	refused 'do not tell cgroups apart' -M read_bytes -G any

	rm perfmon/SPR/metrics/latency.json
	refused 'no file has the retirement latency' -M tma_info_cost
	PERF_CPUID=GenuineIntel-6-CF-2 run mocked stat -M tma_retiring true
	assert_success
	assert_output_contains 'has no events or metrics for this CPU, GenuineIntel-6-CF-2'
}

@test "Arm's own files, by their map and without it" {
	MACHINE=arm-server PERF_CPUID=0x410fd4f0 MOCK_COUNTS='11=1e9 4005=2e8 24=4e8'
	local folder=arm/data/pmu/cpu
	mkdir -p $folder/specifications/neoverse
	echo '{"0x410fd4f1": {"name": "neoverse/later"}, "0x41d4f": {"name": "neoverse/v2"}}' >$folder/mapping.json
	cat >$folder/specifications/neoverse/v2.json <<-'END'
		{"product_configuration": {"part_num": "0xd4f", "implementer": "0x41", "num_slots": 8},
		 "events": {"CPU_CYCLES": {"code": "0x0011"}, "STALL_BACKEND": {"code": "0x0024"}, "MEM": {"code": "0x4005"}},
		 "metrics": {"backend_bound": {"formula": "STALL_BACKEND / CPU_CYCLES * 100", "units": "percent of cycles"},
		             "on_memory": {"formula": "MEM / STALL_BACKEND * 100", "units": "percent of cycles"},
		             "stalls": {"formula": "MEM / CPU_CYCLES", "units": "per cycle", "description": "Of the mock."}},
		 "groups": {"metrics": {"General": {"metrics": ["stalls"]}}},
		 "methodologies": {"topdown_methodology": {"decision_tree": {"root_nodes": ["backend_bound"],
		     "metrics": [{"name": "backend_bound", "next_items": ["on_memory", "General"]}]}}}}
	END
	for each in arm $folder/specifications/neoverse; do
		perf config metrics.dir="$PWD/$each"
		assert_equal "$(values -M backend_bound,General,TopdownL2)" 'backend_bound=40.0 on_memory=50.0 stalls=0.200'
		PERF_CPUID=0x410fd400 refused "no metric or group 'General'" -M General
	done
}

@test "the kernel's tree: its map, standard entries and kinds of core" {
	local arch=linux/tools/perf/pmu-events/arch
	mkdir -p $arch/arm64/arm/v2 $arch/x86/{alderlake,other}
	printf '# MIDR,Version\n0x00000000410fd4f0,v1,arm/v2,core\n' >$arch/arm64/mapfile.csv
	echo '[{"EventName": "STALL_SLOT", "EventCode": "0x3F"}, {"EventName": "UNUSED", "EventCode": "0x1"},
	       {"MetricName": "stalled", "MetricExpr": "1", "MetricGroup": "Std", "ScaleUnit": "100%"}]' >$arch/arm64/common.json
	echo '[{"ArchStdEvent": "STALL_SLOT"}, {"ArchStdEvent": "stalled",
	        "MetricExpr": "stall_slot / (#slots * cpu_cycles) if strcmp_cpuid_str(0x410fd4f1) else 0"}]' >$arch/arm64/arm/v2/all.json
	echo '{"Std": "Words about a group"}' >$arch/arm64/arm/v2/metricgroups.json
	perf config metrics.dir="$PWD/linux"
	MACHINE=arm-server PERF_CPUID=0x410fd4f2 MOCK_COUNTS='11=1e9 3f=2e9'
	refused "no value for '#slots'" -M Std
	local caps=$TEST_DIR/machines/$MACHINE/bus/event_source/devices/armv8_pmuv3_0/caps
	mkdir "$caps"
	echo 0x00000008 >"$caps/slots"
	assert_equal "$(values -M Std)" stalled=25.0

	printf 'GenuineIntel-6-(97|9A),v1,alderlake,core\r\nGenuineIntel-6-[[:xdigit:]]+,v1,other,core\r\n' >$arch/x86/mapfile.csv
	printf %s '[{"EventName": "A.B", "EventCode": "0x1", "Unit": "cpu_core"}, {"EventName": "A.B", "EventCode": 2, "Unit": "cpu_atom"},
	       {"MetricName": "both", "MetricExpr": "A.B"},
	       {"MetricName": "one", "MetricExpr": "cpu_atom@A.B\\,cmask\\=1@", "Unit": "cpu_atom"}]' >$arch/x86/alderlake/all.json
	MACHINE=intel-hybrid PERF_CPUID=GenuineIntel-6-9A-3 MOCK_COUNTS='1=10 2=20 1000002=30'
	assert_equal "$(values -M both,one -C 0,1)" 'both=10.00 both=20.00 one=30.00'

	# An event of another PMU, on the CPUs of one kind of core.
	local msr=$TEST_DIR/machines/$MACHINE/bus/event_source/devices/msr
	mkdir "$msr"
	echo 20 >"$msr/type"
	define 'ticks=msr@config\=9\,cpu\=cpu_atom@'
	MOCK_COUNTS='9@0=100 9@1=7'
	assert_equal "$(values -M ticks -C 0,1)" ticks=7.00
	refused 'does not tell the kinds of core apart for a task. Add -a.' -M ticks
}

@test "list shows the metrics and groups that this machine can compute" {
	define 'good=instructions' 'bad=nothing'
	run mocked list -v metric
	assert_output_matches '^  tma_retiring +\[Metric\]$'
	assert_output_matches '^  bad +\[Metric\] \(not supported\)$'
	assert_output_contains "no event 'nothing', and no file defines it"
	assert_equal "$(mocked list metricgroup | grep -A1 '^  TLB' | xargs)" 'TLB [Metric group] [dtlb_mpki, itlb_mpki]'
	mocked list -j metric | python3 -c 'import json, sys
metric = next(each for each in json.load(sys.stdin) if each["MetricName"] == "tma_retiring")
assert (metric["MetricGroup"], metric["ScaleUnit"]) == ("TopdownL1", "100%") and "RETIRING" in metric["MetricExpr"]'

	# Whatever is listed, for any built-in core, has a value.
	rm "$HOME/.perfconfig"
	local names
	for each in intel-server:GenuineIntel-6-{55-4,6A-0,AF-0,BE-0} intel-hybrid:GenuineIntel-6-C6-2 \
		amd-server:AuthenticAMD-{23-31,25-21,25-61}-0 arm-server:0x410fd830; do
		MACHINE=${each%:*} PERF_CPUID=${each#*:}
		names=$(mocked list --raw-dump metric | xargs -n 1 | grep -v '^l1d_miss_rate')
		assert_between "$(wc -w <<<"$names")" 21 100
		values -C 0,1 -M "${names//$'\n'/,}" >found
		assert_equal "$(xargs -n 1 <found | sed '/=nan$/d; s/=.*//' | sort -u)" "$(sort -u <<<"$names")"
	done
	run env SYSFS_PATH="$PWD" perf list --raw-dump metric metricgroup
	assert_equal "$output" 'CPUs_utilized cs_per_second migrations_per_second page_faults_per_second Default'
}

@test "wrong names, options and formulas are refused with their cause" {
	refused "no metric or group 'tma_retirin'. Did you mean 'tma_retiring'?" -M tma_retirin
	refused '-M needs the name' -M ,
	refused 'metrics form their own groups' -g -M Cache
	refused '-n counts nothing' -n --topdown
	refused 'Use --for-each-cgroup' -M Cache -G a,b
	refused 'lacks --iostat' --iostat
	run env SYSFS_PATH="$PWD" perf stat --topdown true
	assert_failure
	assert_output_contains 'It has no hardware counters'

	define 'open=(1 + 2' 'loop=pool' 'pool=loop' 'call=sqrt(2)' "deep=$(printf '(%.0s' {1..5000})1" \
		"long=$(printf 'r1 * %d + ' {1..3000})1" 'term=cpu@event\=1\,absent\=1@' 'fine=r1'
	refused "expected ')' at the end of the formula. Correct the definition of 'open'." -M open
	refused "the formula of 'loop' depends on itself" -M loop
	refused "no function 'sqrt'" -M call
	refused 'nested more than 200 deep' -M deep
	refused 'more than 4000 steps' -M long
	refused "no term or event 'absent'" -M term
	assert_equal "$(MOCK_COUNTS=1=3 values -M mine)" fine=3.00
}

@test "files as people save them, broken ones, and names that stay text" {
	mkdir "$HOME/saved"
	printf '\xef\xbb\xbf[\r\n{"MetricName": "a,\\"b\\u001b[31m", "MetricExpr": "r1\\r\\n* 2", "MetricGroup": " x ; y"}]\r\n' >"$HOME/saved/a.json"
	# shellcheck disable=SC2088 # perf expands it
	perf config metrics.dir='~/saved'
	MOCK_COUNTS=1=21
	for only in --metric-only --no-metric-only; do
		mocked stat -M y $only true 2>text
		mocked stat -M y $only -x, true 2>csv
		mocked stat -M y $only -j true 2>json
		python3 -c 'import csv, json
assert all("\x1b" not in open(name).read() and "42.00" in open(name).read() for name in ("text", "csv", "json"))
assert any(field.startswith("a,\"b") for row in csv.reader(open("csv")) for field in row)
assert any("a,\"b\x1b[31m" in pair for pair in json.load(open("json")).items())'
	done

	local file=$HOME/saved/b.json
	printf '[\n{"MetricName": "a",}]' >"$file"
	refused 'b.json: line 2 is not valid JSON' -M y
	echo '[{"MetricName": "a", "MetricExpr": ["r1"]}]' >"$file"
	refused "b.json: the metric 'a' needs both" -M y
	echo '{"name": "a package"}' >"$file"
	refused 'b.json: it holds no events or metrics' -M y
	printf '\xff\xfe[\0]\0' >"$file"
	refused 'Save it as UTF-8' -M y
	truncate -s 65M "$file"
	refused 'larger than 64 MB' -M y
	rm -r "$HOME/saved"
	refused 'The config variable metrics.dir names that folder' -M y

	# Without metrics, the folder is not looked at.
	mocked stat -q true
}
