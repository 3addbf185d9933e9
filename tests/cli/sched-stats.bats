# perf sched stats on a mock of /proc/schedstat. The guests have the real one.

load helpers
load schedules

setup() {
	common_setup
	require_mount_namespace
	mkdir -p real proc/sys/kernel
	echo 0 >proc/sys/kernel/sched_schedstats
}

# schedstat VERSION ROUNDS: in each round, counter N grows by 100 * (CPU + 1) + 7 * N, and some by 1,000 more. The first
# is near the end of its 32 bits.
schedstat() {
	awk -v version="$1" -v rounds="$2" 'function counters(count, step,    i) {
		for (i = 0; i < count; i++)
			printf " %.0f", ((i ? 5 : 4294967290) + rounds * (100 * (cpu + 1) + 7 * i + 1000 * (i % step == 0 && i + count > 9))) % 2 ^ 32
		print ""
	}
	BEGIN {
		printf "version %d\ntimestamp %d\n", version, 1000 + 250 * rounds
		for (cpu = 0; cpu < 2; cpu++) {
			printf "cpu%d", cpu
			counters(9, 2)
			printf "domain0 %s00000000,00000003", version < 17 ? "" : "MC "
			counters(version < 17 ? 36 : 45, version < 17 ? 8 : 11)
		}
	}'
}

# mocked VERSION ROUNDS PROGRAM ARGUMENT...: its workload lets those rounds pass, and notes the sysctl.
mocked() {
	schedstat "$1" 0 >proc/schedstat
	schedstat "$1" "$2" >after
	# shellcheck disable=SC2016 # the inner shell expands it
	PROCFS_PATH=/proc unshare -m sh -c 'mount --rbind /proc real && cd real &&
		for name in self $$ [a-z]*info; do ln -sfn "$PWD/$name" ../proc; done && cd .. && mount --bind proc /proc && exec "$@"' - "${@:3}" -- \
		sh -c 'cp after proc/schedstat; cp proc/sys/kernel/sched_schedstats sysctl; exit ${STATUS:-0}'
}

# Upstream misnames one row of old kernels, and has a negative zero.
tables() {
	"$@" 2>&1 | sed -n '/^Time elapsed/,$ { s/avg_count /avg_pulled/; s/-0\.00%/ 0.00%/; p }'
}

@test "it prints what was counted while the command ran, and leaves the counters as they were" {
	STATUS=3 run mocked 17 1 perf sched stats -C 1
	assert_status 3
	assert_equal "$(cat sysctl proc/sys/kernel/sched_schedstats)" 10
	assert_equal "$(sed -n '/^CPU: 1$/,$p' <<<"$output" | squeeze | grep -E '^(CPU|yld|sched_|\*?idle_lb_(count|succ|avg))')" 'CPU: 1
yld_count : 200
sched_count : 1214
sched_goidle : 221 ( 18.20% )
CPU: 1 | DOMAIN: MC | DOMAIN_CPUS: 0-1
idle_lb_count : 1277 $ 0.20 $
*idle_lb_success_count : 702
*idle_lb_avg_pulled : 0.46'
	refute_output_contains 'CPU: 0'
	[ ! -e perf.data ]
}

@test "upstream prints the same from its recordings and from ours, for each version" {
	require_peer 7.2
	for version in 15 16 17; do
		mocked $version 1 perf sched stats record -o ours.data
		mocked $version 1 peer 7.2 sched stats record -o theirs.data
		tables peer 7.2 sched stats report -i theirs.data >expected
		for file in ours.data theirs.data; do
			tables perf sched stats report -i $file >actual
			assert_same_file actual expected
		done
		assert_equal "$(tables peer 7.2 sched stats report -i ours.data)" "$(tables peer 7.2 sched stats report -i theirs.data)"
	done
	mocked 17 2 perf sched stats record -o later.data
	assert_equal "$(tables perf sched stats diff ours.data later.data)" "$(tables peer 7.2 sched stats diff ours.data later.data)"
	run perf script -i theirs.data
	assert_success
}

@test "mistakes name their fix" {
	run mocked 18 1 perf sched stats
	assert_failure
	assert_output_contains 'has version 18'
	[ ! -e sysctl ]
	assert_equal "$(cat proc/sys/kernel/sched_schedstats)" 0
	run mocked 17 1 perf sched stats record -C 5
	assert_output_contains 'CPU 5, which is not online'
	[ ! -e perf.data ]
	perf record -q true
	run perf sched stats report
	assert_failure
	assert_output_contains "Make it with 'perf sched stats record'"
}
