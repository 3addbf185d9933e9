#!/usr/bin/env bats
# perf inject. Upstream makes the recordings without build ids, and reads the results too.

load helpers

setup_file() {
	common_setup
	peer_path 7.2 >/dev/null || return 0
	cp "$(program two-loops.c)" "$BATS_FILE_TMPDIR/two-loops"
	record_bare "$BATS_FILE_TMPDIR/bare.data" "$BATS_FILE_TMPDIR/two-loops"
}

setup() {
	common_setup
	BARE=$BATS_FILE_TMPDIR/bare.data BINARY=$BATS_FILE_TMPDIR/two-loops
	[ ! -e "$BINARY.away" ] || mv "$BINARY.away" "$BINARY"
}

record_bare() {
	peer 7.2 record -q -B --no-buildid-mmap --no-bpf-event -e cpu-clock:u -F 2000 -o "$@"
}

id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

require_tiny_jit() {
	[[ $(uname -m) =~ ^(x86_64|aarch64)$ ]] || skip "tiny-jit generates only x86-64 and arm64 code"
}

@test "a copy of a sample recording reads the same, as a file and as a pipe" {
	require_samples
	local name
	for name in callgraph-3.8 fibo.compressed2.pipe group-read-lost hybrid_topology sleep.compressed \
		piped.no_attr_ids-4.14 tracepoints tracepoints.pipe v1-multievent; do
		perf script -f -i "$PERF_SAMPLES/$name.data" >expected.txt
		perf inject -f -i "$PERF_SAMPLES/$name.data" -o copy.data
		perf script -i copy.data >file.txt
		assert_same_file file.txt expected.txt

		# The reader of a pipe does not name the kernel after its vmlinux.
		sed -i 's|(/[^ ]*/vmlinux)$|([kernel.kallsyms])|' expected.txt
		perf inject -i copy.data | perf inject | perf script >pipe.txt
		assert_same_file pipe.txt expected.txt
	done
}

@test "the header survives a pipe and a file" {
	require_peer 7.2
	perf inject -i "$BARE" | perf inject -o copy.data
	peer 7.2 report --header-only -I -i "$BARE" | grep -Ev 'captured on|offset|data size' >expected.txt
	peer 7.2 report --header-only -I -i copy.data | grep -Ev 'captured on|offset|data size' >copy.txt

	# The zeros that end an attr are dropped, down to the size that upstream 6.1 knows.
	sed -i -E '/^# event :/s/, size = [0-9]+,/, size = 128,/' expected.txt
	assert_same_file copy.txt expected.txt
}

@test "-b lists the binaries with hits, and --buildid-all the others too" {
	require_peer 7.2
	cp /bin/true idle
	record_bare perf.data -F 20 sh -c "./idle; exec $BINARY"
	perf inject -b -i perf.data -o hit.data
	run peer 7.2 buildid-list -i hit.data
	assert_output_contains "$(id_of "$BINARY") $BINARY"
	refute_output_contains /idle
	perf inject --buildid-all -i perf.data -o all.data
	run peer 7.2 buildid-list -i all.data
	assert_output_contains "$(id_of idle) $PWD/idle"
}

@test "-b keeps names after the binary is gone, in a file and in a pipe, for us and for upstream" {
	require_peer 7.2
	local file
	perf inject -b -i "$BARE" -o file.data
	perf inject -i "$BARE" | perf inject -b >pipe.data
	mv "$BINARY" "$BINARY.away"
	run perf script -i "$BARE" -F ip,sym
	refute_output_contains heavy_loop
	for file in file.data pipe.data; do
		run perf script -i $file -F ip,sym
		assert_output_contains heavy_loop
		run peer 7.2 script -i $file -F ip,sym
		assert_output_contains heavy_loop
	done
}

@test "a build id that comes in the middle of a pipe is used" {
	require_peer 7.2
	local library
	library=$(program two-loops.c -shared -fPIC -Dheavy_loop=early_loop -Dargc=0 -Dargv='((char **)0)' \
		-D'main(count, words)=__attribute__((constructor)) early(void)')

	# The library runs first, and large samples put many rounds between the binary's mapping and its first hit.
	record_bare perf.data --call-graph dwarf env LD_PRELOAD="$library" "$BINARY" 400
	perf inject -b -i perf.data >pipe.data
	mv "$BINARY" "$BINARY.away"
	run perf script -i pipe.data -G -F ip,sym
	assert_output_contains early_loop
	assert_output_contains heavy_loop
}

@test "-b gives no id to a binary that changed, and tells two binaries at one path apart" {
	require_peer 7.2
	local other
	other=$(program two-loops.c -Dheavy_loop=other_loop)
	cp "$BINARY" app
	cp "$other" next
	record_bare perf.data sh -c './app; mv next app; ./app'
	run --separate-stderr perf inject -b -i perf.data -o out.data
	assert_success
	assert_stderr_contains "$PWD/app: it has changed"
	rm app
	perf script -i out.data -F pid,ip,sym,dso | grep '/app)' >script.txt
	assert_equal "$(awk '$3 != "[unknown]" { print $1 }' script.txt | sort -u)" "$(awk 'END { print $1 }' script.txt)"
	assert_file_matches script.txt other_loop
	assert_file_matches script.txt '\[unknown\]'
}

@test "-j names reused, moved and inherited code for us and for upstream" {
	require_peer 6.1
	require_peer 6.12
	require_peer 7.2
	require_tiny_jit
	local reader
	record_bare perf.data -k 1 "$(program tiny-jit.c)" dump one :fork two :move
	perf inject -j -i perf.data -o jit.data
	rm jit-*.dump
	for reader in perf 'peer 6.1' 'peer 6.12' 'peer 7.2'; do
		assert_equal "$($reader script -i jit.data -F comm,ip,sym,dso |
			awk '/jitted-|\.map\)/ { print $1 "=" $3 }' | sort -u | xargs)" "one=one two=two"
	done
	assert_equal "$(addr2line -f -e jitted-*-2.so 0x82 | xargs)" "two two.src:7"

	run perf inject -j -i perf.data -o jit.data
	assert_failure
	assert_output_contains "cannot read the jitdump $PWD/jit-"
	[ ! -e jit.data.old ]
}

@test "what cannot be copied is refused, and no output is left" {
	require_samples
	require_peer 7.2
	run perf inject -f -i "$PERF_SAMPLES/intel_pt-4.14.data" -o out.data
	assert_failure
	assert_output_contains "AUX area trace"
	run perf inject -f -i "$PERF_SAMPLES/piped.intel_pt-4.14.data" -o out.data
	assert_failure
	assert_output_contains "AUX area trace"
	run perf inject -f -i "$PERF_SAMPLES/piped.powerpc.data" -o out.data
	assert_failure
	assert_output_contains "other byte order"
	run perf inject -j -i "$BARE" -o out.data
	assert_failure
	assert_output_contains "Record with -k 1"
	run perf inject -i "$BARE" -o /dev/full
	assert_failure
	assert_output_contains "No space left"
	assert_equal "$(ls)" ""
}

# mapped_ids FILE: the name and build id of each mapped file. Upstream 7.2 leaves the ids empty, and gives a
# sampled vDSO the path of a temporary copy.
mapped_ids() {
	perf script -i "$1" --show-mmap-events | sed -nE 's/.*MMAP2 [0-9].*<([0-9a-f]*)>.* (\/.*)/\2 \1/p' |
		sed '/\/perf-vdso\.so-/d' | sort -u
}

@test "-B keeps the mappings that samples touch, as upstream does, and --mmap2-buildid-all keeps all" {
	require_peer 7.2
	perf script -i "$BARE" >expected.txt
	for option in -B --mmap2-buildid-all; do
		perf inject $option -i "$BARE" -o ours.data
		peer 7.2 inject $option -i "$BARE" -o theirs.data
		mapped_ids ours.data >"ids$option"
		assert_file_matches "ids$option" "^$BINARY $(id_of "$BINARY")$"
		assert_equal "$(cut -d ' ' -f 1 "ids$option")" "$(mapped_ids theirs.data | cut -d ' ' -f 1)"
		perf script -i ours.data >found.txt
		assert_same_file found.txt expected.txt
	done
	assert_file_matches ids--mmap2-buildid-all /libc
}

@test "-B follows forks and execs" {
	perf record -e page-faults:u -c 1 -g sh -c "$(program two-loops.c) 1; (echo | cat); true"
	perf inject -B -i perf.data -o used.data
	perf script >expected.txt
	perf script -i used.data >found.txt
	assert_same_file found.txt expected.txt
	assert_between "$(perf script -i used.data --show-mmap-events | grep -c MMAP2)" 5 $(($(perf script --show-mmap-events | grep -c MMAP2) - 10))
}

@test "--known-build-ids gives an id to a binary that is gone" {
	require_peer 7.2
	local id=0123456789abcdef0123456789abcdef01234567
	mv "$BINARY" "$BINARY.away"
	printf '%s %s\r\n\r\n' $id "$BINARY" >list
	for known in "$id $BINARY" file://list; do
		perf inject -b --known-build-ids "$known" -i "$BARE" -o ours.data
		run peer 7.2 buildid-list -i ours.data
		assert_output_matches "^$id +$BINARY$"
	done
	run perf inject -b --known-build-ids "$BINARY" -i "$BARE" -o ours.data
	assert_failure
	assert_output_contains "expects a build id"
}

# sched_stat_runtime takes the same way as the sleeps, and needs no sysctl.
@test "-s merges the scheduler's times into its switches as upstream does" {
	require_peer 7.2
	require_tracepoint sched:sched_stat_runtime
	peer 7.2 record -q -N --no-bpf-event -g -e sched:sched_stat_runtime,sched:sched_switch,sched:sched_process_exit \
		"$(program known-counts.c)" sleep=5 child=1 sleep=5
	perf inject -s -i perf.data -o ours.data
	peer 7.2 inject -s -i perf.data -o theirs.data
	for name in ours theirs; do
		perf script -i $name.data --ns -F tid,time,period,event,trace,ip >$name.txt
	done
	assert_file_matches ours.txt 'sched_switch: .*prev_comm=known-counts'
	assert_same_file ours.txt theirs.txt
}

@test "-s refuses a recording without the scheduler's events" {
	perf record -e page-faults true
	run perf inject -s -i perf.data -o copy.data
	assert_failure
	assert_output_contains "sched:sched_stat_sleep"
}

@test "upstream's inject takes our recordings, finished or not, and --jit names their code" {
	require_tiny_jit
	require_peer 6.1
	require_peer 7.2
	local version
	perf record -q -k 1 -e cpu-clock:u "$(program tiny-jit.c)" dump :brief one two
	# The recorder dies while it has no records to commit.
	# shellcheck disable=SC2016 # the inner shell expands it
	run perf record -q -D 100000 -e cpu-clock -o unfinished.data sh -c 'until [ -s unfinished.data ]; do :; done; kill -KILL $PPID'
	run perf report --stats -i unfinished.data
	assert_output_contains 'is unfinished'
	for version in 6.1 7.2; do
		peer $version inject --jit -i perf.data -o jit.data
		assert_equal "$(peer $version script -i jit.data -F ip,sym,dso | awk '/jitted-/ { print $2 }' | sort -u | xargs)" 'one two'
		peer $version inject -i unfinished.data -o copy.data
	done
	rm jit-*.dump jitted-*
	assert_equal "$(perf script -F ip,sym | awk '$2 ~ /^(one|two)$/ { print $2 }' | sort -u | xargs)" 'one two'
}
