# Recordings come from other people, and so do the files that they name. Documentation/perf-limits.adoc has the rules.
# shellcheck disable=SC2154 # bats sets stderr

load helpers
load recordings

setup() {
	common_setup
	require_command python3
	# A sanitizer reserves terabytes. CPU time, unlike the clock, does not depend on the machine's load.
	[ "${VARIANT:-release}" != release ] || ulimit -v 4000000 -t 30
}

hostile() {
	python3 "$PROGRAMS/craft-hostile.py" "$@"
}

# survives COPIES RECORDING COMMAND...: see damage.py.
survives() {
	run python3 "$PROGRAMS/damage.py" 1 "$@"
	assert_success
	assert_output_matches '^[1-9][0-9]* answers'
}

# trap_at PATH: a FIFO whose writer leaves a mark once anybody has opened it for reading.
trap_at() {
	rm -f "$1"
	mkfifo "$1"
	# shellcheck disable=SC2016
	background sh -c 'exec 4>"$1" && echo "$1" >>opened' sh "$1"
	wait_until grep -qs 'S (sleeping)' "/proc/$PID/status"
}

assert_none_opened() {
	[ ! -e opened ] || fail "these were opened:" "$(cat opened)"
}

@test "damaged profiles give an answer or a refusal" {
	craft file.data every-field
	craft pipe.data every-field pipe
	for data in file.data pipe.data; do
		survives 8 $data 'report --stdio --header' 'script -D' script 'annotate --stdio' 'evlist -v' \
			'buildid-list -H' 'inject -b -o out.data' "diff $data {}" 'archive -o out.tar {}' \
			'data convert --to-pprof out.pb' 'data convert --to-firefox out.json' \
			'data convert --to-perfetto out.pb' 'data convert -f --all --to-ctf out.ctf' \
			'data convert -f --to-json out.json' 'flame -o out.html' 'flame -o -'
	done
}

@test "so do damaged schedules and counts" {
	python3 "$PROGRAMS/craft-schedule.py" >sched.data <<-EOF
		0 0 boss/8   waking alice/10
		1 0 boss/8   switch S alice/10
		2 0 alice/10 fork bob/20
		3 0 alice/10 migrate bob/20 0 1
		4 1 idle     switch R bob/20
		5 0 alice/10 runtime 3.9
		6 0 alice/10 switch Z idle
	EOF
	survives 12 sched.data 'sched latency' 'sched timehist -SVwM' 'sched map' timechart script
	python3 "$PROGRAMS/craft-counts.py" 1000000 cycles=0:0:5000 instructions=0:1:9000 >stat.data
	survives 12 stat.data 'stat report' script
}

@test "so do damaged allocations and system calls" {
	require_tracepoint kmem:kmalloc
	require_tracepoint raw_syscalls:sys_enter
	with_tracefs perf kmem --slab --page record --no-all-cpus -q -N -o kmem.data true
	survives 8 kmem.data 'kmem --slab --page --caller --alloc stat' script
	with_tracefs perf trace record -q -N -o trace.data true
	survives 8 trace.data 'trace -S'
}

@test "so do damaged waits for locks" {
	require_tracepoint lock:contention_begin
	with_tracefs perf lock record -q -N -o lock.data "$(program known-contention.c)" 4 1
	survives 8 lock.data 'lock contention -v' 'lock contention -t' 'lock contention -l'
}

@test "a decompression bomb is refused, around a recording, inside it, or both" {
	require_command zstd
	hostile file.data outer-bomb file
	hostile records.data outer-bomb records
	hostile inner.data inner-bomb 8000
	hostile nested.data nested-bomb
	for data in file records inner nested; do
		TMPDIR=$PWD run perf script -i $data.data
		assert_failure
		assert_output_contains "like a decompression bomb. If you trust it, pass -f."
	done
	hostile formats.data outer-bomb formats
	run perf script -i formats.data
	assert_failure
	assert_output_contains "its tracepoint formats claim to be 4294967288 bytes long"
}

@test "-f lifts the limit on unpacking" {
	require_command zstd
	hostile perf.data inner-bomb 640
	run perf script -F ip
	assert_failure
	run --separate-stderr perf script -f -F ip
	assert_success
	assert_equal "$(xargs <<<"$output")" "400010 400011 400012"
}

@test "an archive that is a bomb is refused before it fills the disk, unless -f is given" {
	craft perf.data plain
	truncate -s 1G perf.data
	tar --sparse -cf bomb.tar perf.data
	rm perf.data
	run perf archive --unpack bomb.tar
	assert_failure
	assert_output_contains "like a decompression bomb"
	assert_equal "$(find . "$HOME" -type f)" ./bomb.tar
	perf archive -f --unpack bomb.tar
	assert_equal "$(stat -c %s perf.data)" $((1 << 30))
}

@test "the deepest stacks are read whole" {
	hostile perf.data deep
	assert_equal "$(perf script -F ip --max-stack 10000 2>/dev/null | grep -c .)" 16200
	perf report --stdio --no-children -s sym --max-stack 10000 -g folded,0,caller,address >report.txt 2>/dev/null
	assert_equal "$(awk -F ';' 'NF > 1 { print NF }' report.txt | xargs)" "8100 8100"
}

@test "a FIFO or a device in place of a binary, a JIT's file or a part of the recording is not opened" {
	mkdir -p root/tmp
	for path in root/program root/tmp/perf-100.map root/jit-100.dump; do
		trap_at $path
	done
	ln -s /dev/zero root/device
	hostile perf.data naming /program /program=0123456789abcdef //anon /jit-100.dump /device
	hostile direct.data naming "$PWD"/root/{program,program=0123456789abcdef,jit-100.dump,device}
	assert_equal "$(perf script --symfs root -F ip,sym 2>/dev/null | grep -c unknown)" 5
	for command in 'report --stdio -i' 'annotate --stdio -i' 'inject -b -o out.data -i' 'inject --jit -o out.data -i' \
		'buildid-list -H -i' archive 'diff direct.data' 'buildid-cache --missing'; do
		# shellcheck disable=SC2086
		run perf $command direct.data
		assert_between "$status" 0 1
	done

	mkdir folder
	cp perf.data folder/data
	trap_at folder/data.0
	run perf script -i folder
	assert_failure
	assert_output_contains "data.0 in it is not a regular file"
	assert_none_opened
}

@test "nor is one in place of a debug file, split DWARF or a source file" {
	cp "$PROGRAMS/short-stack.c" .
	gcc -O1 -g -gsplit-dwarf short-stack.c -o split
	gcc -O1 -g short-stack.c -o linked
	cp linked whole
	objcopy --only-keep-debug linked linked.debug
	objcopy -g --add-gnu-debuglink=linked.debug linked
	for name in split linked whole; do
		perf record -q -N -g -o $name.data ./$name
	done
	for path in ./*.dwo linked.debug short-stack.c; do
		trap_at "$path"
	done
	for name in split linked whole; do
		run perf report --stdio -s sym,srcline -i $name.data
		assert_output_contains inner
		run perf annotate --stdio -i $name.data inner
		assert_success
	done
	assert_output_contains "short-stack.c cannot be read"
	run perf probe -x whole -L inner
	assert_failure
	assert_none_opened
}

@test "a perf map without an end costs only the names after its last line" {
	mkdir -p root/tmp
	echo '400000 100 generated' >root/tmp/perf-100.map
	truncate -s 64G root/tmp/perf-100.map
	hostile perf.data naming //anon
	run --separate-stderr perf script --symfs root -F ip,sym
	assert_output_matches '400010 generated'
	assert_stderr_contains "perf-100.map is damaged: an entry in it has no end"
}

@test "no name leads a write outside the cache" {
	mkdir -p a/b/c/d
	build_workload program
	hostile perf.data naming "/../../../..$PWD/a/b/../../program=$(build_id program)"
	perf --buildid-dir a/b/c/d/first inject -b -i perf.data -o /dev/null
	perf --buildid-dir a/b/c/d/second buildid-cache -a a/b/../../program
	perf archive -q -o a/b/c/d/out.tar perf.data
	perf --buildid-dir a/b/c/d/third archive -q --unpack a/b/c/d/out.tar
	for cache in second third; do
		assert_same_file "$(find a/b/c/d/$cache -name elf)" program
	done
	assert_equal "$(find "$TEST_DIR" -name "$(build_id program)" -not -path "$PWD/a/b/c/d/*/*")" ""
}

@test "a report on 60,000 events takes seconds" {
	require_no_sanitizer "the limit on CPU time is the check"
	hostile perf.data events 60000
	perf report --stdio >text
	assert_equal "$(grep -c '^# Samples: 1 ' text)" 60000
}

@test "60,000 events of different names are drawn, merged and compared in seconds" {
	require_no_sanitizer "the limit on CPU time is the check"
	hostile perf.data events 60000 event-
	hostile other.data events 60000 other-
	assert_equal "$(perf flame -o - -e event-60099)" "$(perf flame -o - -e event-100)"
	perf flame --diff perf.data -o page.html
	assert_equal "$(perf diff perf.data perf.data | grep -c "^# Event 'event-")" 60000
	assert_equal "$(perf report --stdio -i perf.data -i other.data | grep -c '^# Samples: 1 ')" 120000
	run perf diff perf.data other.data
	assert_failure
	assert_output_contains "have no sampled event in common"
	run perf data convert --to-pprof out.pb
	assert_failure
	assert_output_contains "events are too many for pprof"
	[ ! -e out.pb ]
}

@test "a pipe that describes its events without end is refused" {
	require_no_sanitizer "the limit on CPU time is the check"
	for what in type groups formats; do
		hostile perf.data restated 60000 $what 100000
		run --separate-stderr perf script -F ip
		assert_failure
		assert_stderr_contains "it describes its events more than $((4096 * 4096 / 60000)) times"
	done
	hostile perf.data restated 2 type 4096
	assert_equal "$(perf script -F ip | wc -l)" 2
	hostile perf.data restated 2 type 4097
	run --separate-stderr perf script -F ip
	assert_failure
	assert_stderr_contains "it describes its events more than 4096 times"
}

@test "a pipe has no more events than a file may have" {
	hostile perf.data events 65536
	run perf script
	assert_failure
	assert_output_contains "it has more than 65536 events"
}

@test "small records far apart do not keep all that lies between them in memory" {
	require_command zstd
	require_no_sanitizer "the limit on address space is the check"
	hostile perf.data scattered 4500
	assert_equal "$(perf script -f -F ip 2>/dev/null | grep -c '42$')" 4500
}

@test "samples whose deferred chains never come cost no more than others" {
	require_no_sanitizer "the limit on CPU time is the check"
	hostile perf.data waiting 300000
	perf script -G --ns -F time >stamps
	assert_equal "$(grep -c . stamps)" 300000
	sort -c stamps
}

@test "a pipe whose first sample comes late is read whole" {
	hostile perf.data long-prelude
	assert_equal "$(perf script -F comm | xargs)" name-149999
}

@test "diff matches 60,000 renamed binaries in seconds" {
	require_no_sanitizer "the limit on CPU time is the check"
	hostile old.data many-binaries old 60000
	hostile new.data many-binaries new 60000
	perf diff -s dso old.data new.data >text 2>&1
	assert_equal "$(grep -c 'new-\([0-9]*\) .*old-\1\b' text)" 60000
}

@test "a jitdump's record of 300 MB costs only the names after it" {
	mkdir root
	python3 - >root/jit-100.dump <<-EOF
		import struct, sys
		load = struct.pack("=IIQQQQ", 100, 100, 0x800000, 0x800000, 256, 0) + b"generated\0" + bytes(256)
		sys.stdout.buffer.write(struct.pack("=6I2Q", 0x4A695444, 1, 40, 62, 0, 100, 0, 0) +
		                        struct.pack("=IIQ", 0, 16 + len(load), 0) + load + struct.pack("=IIQ", 0, 300 << 20, 0))
	EOF
	truncate -s 400M root/jit-100.dump
	hostile perf.data naming /jit-100.dump //anon
	run --separate-stderr perf script --symfs root -F ip,sym
	assert_output_matches '800010 generated'
	assert_stderr_contains "jit-100.dump is damaged"
}

@test "a recording that is truncated while it is read is an error" {
	hostile perf.data events 20000
	mkfifo text
	background sh -c 'perf script --jobs 1 >text 2>errors; echo $? >status'
	{
		read -r _
		truncate -s 100 perf.data
		cat >/dev/null
	} <text
	wait_until test -s status
	assert_equal "$(cat status)" 1
	assert_file_matches errors 'truncated while perf was reading it'
}

@test "carriage returns alone end the lines of a perf map, a list and a config file" {
	mkdir -p root/tmp
	printf '400000 8 first\r400008 100 second\r' >root/tmp/perf-100.map
	printf 'first\rsecond\r' >names
	printf '[report]\rchildren = false\r' >config
	hostile perf.data naming //anon
	assert_equal "$(perf script --symfs root -F ip,sym -S file://names | xargs)" "400010 second"
	assert_equal "$(PERF_CONFIG=config perf config --list)" report.children=false
}

@test "the spelling of a kallsyms file makes no difference, and one without addresses is named" {
	hostile perf.data kernel
	printf 'ffffffff81000000 T _text\nffffffff81000008 t first\nffffffff81000011 T second\n' >clean
	sed 's/$/\r/' clean >crlf
	tr '\n' '\r' <clean >cr
	printf '\xef\xbb\xbf' | cat - clean >bom
	sed 'G; s/ /\t/g' clean >spaced
	sed 's/^f*/\U&/' clean >upper
	tac clean | head -c -1 >unended
	for file in clean crlf cr bom spaced upper unended; do
		assert_equal "$(perf script -G -F ip,sym --kallsyms $file | awk '{ print $2 }' | xargs)" "first second second"
		perf kvm --guestkallsyms $file -o guest.data record -q -N -e cpu-clock true
		perf script --show-mmap-events -i guest.data | grep -q '0xffffffff81000000.*guest' || fail "$file gives no _text"
	done
	sed 's/^[0-9a-f]*/0000000000000000/' clean >restricted
	run perf script -G -F ip,sym --kallsyms restricted
	assert_output_contains "restricted has no kernel symbols with addresses"
}
