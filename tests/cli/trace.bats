#!/usr/bin/env bats
# perf trace, against strace and against programs whose calls are known.
# shellcheck disable=SC2030,SC2031 # output is set and read within one test
load helpers

setup() {
	common_setup
	require_tracepoint raw_syscalls:sys_enter
	SCENES=$(program syscalls.c -w -O0)
}

# trace ARGUMENT...: leaves the calls in $output, without their times, threads and padding, and the lines in "trace".
trace() {
	with_tracefs perf trace -o trace "$@" >stdout 2>stderr || echo $? >status
	output=$(sed -E 's/^[ 0-9.?]+\([ 0-9.ms]+\): [^ ]+ //; s/\) +(= |\.\.\.$)/) \1/' trace)
}

require_payloads() {
	with_tracefs perf trace --payloads "$1" -e execve true 2>reason || skip "needs $1 payloads: $(cat reason)"
}

# From either tool's lines: each call's name, its first string if that is a path, and its result if that is no address.
outline() {
	sed -E '/\[continued\]|^execve|^\+\+\+/d
		/^(open|access|newfstatat|stat|mkdir|unlink|rename|readlink|chdir)/!s/^(\w+)\(.*\) += /\1 = /
		s/^(\w+)\([^"]*("[^"]*").*\) += /\1 \2 = /
		s/= 0x[0-9a-f]{9,}/= address/; s/^fcntl = 0x([0-9]) /fcntl = \1 /; s/ \(.*//; s/^(set_tid_address|getpid|gettid) = .*/\1/'
}

@test "calls, paths and results are those that strace sees" {
	require_command strace
	require_payloads bpf
	mkdir -p tree/branch
	seq 5000 >tree/branch/leaf
	local command
	for command in 'cat tree/branch/leaf absent' 'ls -R tree' 'find tree -name leaf' 'sed -n 3p tree/branch/leaf'; do
		# shellcheck disable=SC2086 # a word list
		with_tracefs strace -o expected $command >stdout 2>stderr || true
		# shellcheck disable=SC2086
		trace $command
		assert_between "$(wc -l <expected)" 30 1000
		assert_equal "$(outline <<<"$output")" "$(outline <expected)"
	done
}

@test "lines have upstream's layout, go to stderr, and the command's status is kept" {
	run --separate-stderr with_tracefs perf trace -e close,exit_group sh -c 'echo out; exit 3'
	assert_status 3
	assert_output out
	# shellcheck disable=SC2154 # run sets it
	output=$stderr
	assert_output_matches '^ *0\.000 \([ 0-9]+\.[0-9]{3} ms\): sh/[0-9]+ close\(fd: [0-9].*\) += 0$'
	assert_output_matches '^[ 0-9.]{10} \( {9}\): sh/[0-9]+ exit_group\(error_code: 3\) {45}= \?$'
	trace -T --no-comm -e exit_group true
	assert_file_matches trace '^ *[1-9][0-9]{3,}\.[0-9]{3} \( +\): [0-9]+ exit_group'
}

# check_files SOURCE NAME: the name is how it shows that of the scene's file.
check_files() {
	require_payloads "$1"
	trace --payloads "$1" -e mkdirat,openat,write,linkat,dup3,close,lseek,kill "$SCENES" files
	local odd=$2
	assert_equal "$(sed -n '/^mkdirat/,/^kill/p' <<<"$output" | sed 's/pid: [0-9]*/pid: N/')" "$(
		cat <<END
mkdirat(dfd: CWD, pathname: "folder", mode: 0750) = 0
openat(dfd: CWD, filename: "folder", flags: RDONLY|DIRECTORY|NOFOLLOW) = 3
openat(dfd: 3<$PWD/folder>, filename: "$odd", flags: WRONLY|CREAT|TRUNC|CLOEXEC, mode: 0640) = 4
write(fd: 4<$PWD/folder/$odd>, buf: "one\ttwo\0003\n", count: 10) = 10
write(fd: 4<$PWD/folder/$odd>, buf: "0123456789abcdefghijklmnopqrstuv"..., count: 36) = 36
linkat(olddfd: 3<$PWD/folder>, oldname: "absent", newdfd: CWD, newname: "link", flags: SYMLINK_FOLLOW) = -1 ENOENT (No such file or directory)
dup3(oldfd: 4<$PWD/folder/$odd>, newfd: 40) = 40
close(fd: 4<$PWD/folder/$odd>) = 0
lseek(fd: 40<$PWD/folder/$odd>, offset: -2, whence: END) = 44
close(fd: 4) = -1 EBADF (Bad file descriptor)
kill(pid: N, sig: CONT) = 0
END
	)"
	trace --payloads "$1" -e openat,execve "$SCENES" untouched
	assert_output_contains 'openat(dfd: CWD, filename: "/absent/untouched", flags: RDONLY) = -1 ENOENT'
	assert_output_contains 'execve(filename: "/bin/true", argv: '
}

@test "BPF shows paths and buffers, escaped, even from pages that were not mapped" {
	check_files bpf 'odd \33[1m\"\n\377é' 3>&- 4>&-
	assert_output_contains 'argv: ["true", "untouched word", "last"], envp: '
}

@test "the kernel's fields show the same, with dots for control characters" {
	check_files kernel 'odd .[1m\".\377é' 3>&- 4>&-
}

@test "BPF shows socket addresses, vectors, times, long paths and a long argv" {
	require_payloads bpf
	trace "$SCENES" structures
	assert_output_contains 'umyaddr: { .family: INET, port: 8080, addr: 127.0.0.1 }, addrlen: 16) = -1 EBADF'
	assert_output_contains 'umyaddr: { .family: INET6, port: 53, addr: ::1 }, addrlen: 28)'
	assert_output_contains 'socket(family: LOCAL, type: STREAM|CLOEXEC)'
	assert_output_contains '<socket>, uservaddr: { .family: LOCAL, path: "absent.socket" }, addrlen: 110) = -1 ENOENT'
	assert_output_contains '<socket>, vec: ["first", ...], vlen: 2) = 11'
	assert_output_contains '<socket>, msg: { .iov[0]: "second" }, flags: NOSIGNAL) = 6'
	assert_output_contains 'nanosleep(rqtp: { .tv_sec: 0, .tv_nsec: 1234 }) = 0'
	local path
	path=$(seq -s / 900)
	trace -e openat,execve sh -c "cat $path; /bin/true $(seq -s ' ' 70)"
	assert_output_contains "filename: \"$path\", flags: RDONLY) = -1 ENOENT"
	assert_output_contains '"62", "63", ...], envp'
}

@test "without a source, pointers are addresses and one warning says why" {
	trace --payloads none -e openat cat /dev/null
	assert_output_matches '^openat\(dfd: CWD, filename: 0x[0-9a-f]{9,}, flags: RDONLY\) = '
	mkdir broken
	touch broken/libbpf.so.1
	LD_LIBRARY_PATH=broken trace -e execve,nanosleep "$SCENES" structures
	assert_output_matches '^nanosleep\(rqtp: 0x[0-9a-f]+\) = 0'
	assert_equal "$(grep -c 'shown as addresses.*install libbpf1' stderr)" 1
	LD_LIBRARY_PATH=broken run with_tracefs perf trace --payloads bpf touch ran
	assert_failure
	[ ! -e ran ]
}

@test "descriptors keep their names across fork and exec, under a filter too" {
	require_payloads bpf
	mkdir inner
	trace -e write sh -c 'cd inner; exec 7>log; /bin/echo child >&7; /bin/echo piped | cat >/dev/null'
	assert_equal "$(sort <<<"$output" | grep -v continued | sed 's/) .*//')" "$(sort <<END
write(fd: 1<$PWD/inner/log>, buf: "child\n", count: 6
write(fd: 1<pipe>, buf: "piped\n", count: 6
write(fd: 1</dev/null>, buf: "piped\n", count: 6
END
	)"
}

@test "children are followed into another pid namespace, and trace works inside one" {
	require_payloads bpf
	unshare -pf true || skip "needs the right to make a pid namespace"
	trace -e openat unshare -pf cat /absent/inside
	assert_output_contains 'filename: "/absent/inside"'
	run with_tracefs unshare -pf --mount-proc perf trace --payloads bpf -e openat sh -c 'cat /absent/nested; true'
	assert_output_contains 'filename: "/absent/nested"'
	trace --no-inherit -e openat sh -c 'cat /absent/child; true'
	assert_output_contains libc.so
	refute_output_contains /absent/child
}

@test "an interrupted call is continued" {
	trace -e readv,getppid "$SCENES" interrupted
	assert_equal "$(sed -E 's/\(fd.*\)/(fd)/; s/= [0-9]{2,}/= N/' <<<"$output")" \
		"$(printf '%s\n' 'readv(fd) ...' 'getppid() = N' ' ... [continued]: readv()) = 1')"
}

names() {
	grep -oE '^\w+' <<<"$output" | sort -u | xargs
}

@test "-e takes names, globs and !" {
	trace -e 'mkdir*,dup3' -e lseek "$SCENES" files
	assert_equal "$(names)" 'dup3 lseek mkdirat'
	trace -e 'l*,!lseek' "$SCENES" files
	assert_equal "$(names)" linkat
	trace -e '!mmap,close' "$SCENES" files
	refute_output_matches '^(mmap|close)\('
	assert_output_matches '^mprotect\('
}

@test "filters run in the kernel: a flood of other calls overflows no ring" {
	touch finish
	local choice
	for choice in '-e getuid' '-e !getgid' ; do
		# shellcheck disable=SC2086 # a word list
		trace -m 256K $choice "$SCENES" outrun
		assert_output_matches '^getuid\(\) = '
		refute_output_contains LOST
	done
}

@test "a loss is shown where it happened" {
	background with_tracefs perf trace -m 64K -o trace -e 'get*id' "$SCENES" outrun
	wait_until grep -qs getegid trace
	touch finish
	wait "$PID"
	assert_equal "$(grep -oE 'getuid|LOST|getegid' trace | uniq | sed -n '1,3p' | xargs)" 'getuid LOST getegid'
	assert_equal "$(grep -B 1 -m 1 LOST trace | grep -c getgid)" 1
	local lost shown
	lost=$(awk '/^LOST [0-9]+ events!$/ { sum += $2 } END { print sum }' trace)
	shown=$(grep -c getgid trace)
	assert_between $((lost + 2 * shown)) 199990 201000
}

@test "--failure, --duration and --max-events choose lines" {
	trace --failure -e 'close,linkat,lseek' "$SCENES" files
	assert_equal "$(grep -oE '^\w+|= .*' <<<"$output" | xargs)" \
		'linkat = -1 ENOENT (No such file or directory) close = -1 EBADF (Bad file descriptor)'
	trace --duration 200 sleep 0.3
	assert_output_matches '^clock_nanosleep\('
	assert_between "$(sed -E 's/^[^(]*\(([ 0-9.]+) ms.*/\1/' trace | sort -n | head -n 1 | xargs)" 200 1000000
	trace --max-events 5 "$SCENES" idle
	assert_equal "$(wc -l <trace)" 5
	[ ! -e status ]
}

@test "summaries count calls and errors as strace does" {
	require_command strace
	with_tracefs strace -c -U name,calls,errors -o expected cat absent /dev/null >stdout 2>stderr || true
	trace -s cat absent /dev/null
	assert_equal "$(awk 'NF == 8 && $2 ~ /^[0-9]+$/ { print $1, $2, $3 }' trace | sort)" \
		"$(awk '$2 ~ /^[0-9]+$/ && $1 != "total" { print $1, $2, $3 + 0 }' expected | sort)"
	refute_file_matches trace ' = |ENOENT'
	trace -S --errno-summary -e close,linkat "$SCENES" files
	assert_output_matches '^linkat\('
	assert_file_matches trace '^ syscalls \([0-9]+\), [0-9]+ events, 100\.0%$'
	assert_equal "$(grep -P '^\t' trace | sort | xargs)" 'EBADF: 1 ENOENT: 1'
}

@test "page faults and tracepoints stand between the calls" {
	trace -F min "$SCENES" faults
	assert_equal "$(grep -cE '^minfault \[touch_pages\+0x[0-9a-f]+\] => //anon@0x[0-9a-f]+ \(d\.\)$' <<<"$output")" 7
	assert_equal "$(names)" minfault
	require_tracepoint signal:signal_generate
	trace -e kill,signal:signal_generate --filter 'sig == 18' "$SCENES" files
	assert_equal "$(sed -E 's/pid: [0-9]+/pid: N/; s/, group.*//' <<<"$output")" "$(printf '%s\n' \
		'kill(pid: N, sig: CONT) ...' 'signal:signal_generate(sig: 18, errno: 0, code: 0, comm: "syscalls", pid: N' \
		' ... [continued]: kill()) = 0')"
}

@test "stacks are taken at the exit, and limited at both ends" {
	require_arch x86_64
	local mode
	for mode in fp dwarf; do
		trace --call-graph $mode -e getppid "$SCENES" stacks
		assert_equal "$(grep -oE 'getppid|^ +(descend|main) ' trace | uniq -c | xargs)" \
			'1 getppid 1 descend 1 main 1 getppid 21 descend 1 main'
	done
	trace --min-stack 15 --max-stack 3 -e getppid "$SCENES" stacks
	assert_equal "$(grep -oE 'getppid|^ +[a-z_]+ ' trace | uniq -c | xargs)" '1 getppid 3 descend'
	with_tracefs perf trace record --call-graph dwarf "$SCENES" stacks
	run perf evlist -v
	assert_output_matches '^raw_syscalls:sys_enter: .*sample_type: IP\|TID\|TIME\|CPU\|PERIOD\|RAW\|IDENTIFIER,'
	assert_output_matches '^raw_syscalls:sys_exit: .*CALLCHAIN.*IDENTIFIER'
	trace -i perf.data -e getppid
	assert_equal "$(grep -c ' descend ' trace)" 22
}

@test "32-bit tasks have their own names and arguments" {
	require_arch x86_64
	require_payloads bpf
	local narrow
	narrow=$(program syscalls-32.c -m32 -nostdlib -static -fno-pie -fno-stack-protector)
	"$narrow" || [ $? = 7 ] || skip "needs a kernel that runs 32-bit programs"
	trace env "$narrow" 3>&-
	assert_equal "$(tail -n 5 <<<"$output")" 'open(filename: "/dev/null", flags: WRONLY) = 3
write(fd: 3</dev/null>, buf: "narrow", count: 6) = 6
nanosleep(rqtp: { .tv_sec: 0, .tv_nsec: 4321 }) = 0
close(fd: 3</dev/null>) = 0
exit(error_code: 7) = ?'
	assert_output_matches '^execve\(filename: ".*syscalls-32".* = 0$'
	trace -e nanosleep,stat "$narrow"
	assert_equal "$(names)" nanosleep
	with_tracefs perf trace record "$narrow" || true
	trace -i perf.data
	assert_equal "$(names)" 'close exit nanosleep open write'
}

@test "-p and -t attach, name open descriptors, and end with the task or on Ctrl-C" {
	require_payloads bpf
	touch input
	background sh -c "exec $SCENES idle <input"
	local target=$PID
	wait_until grep -qx syscalls "/proc/$target/comm"
	background with_tracefs perf trace -t "$target" -o by-thread
	wait_until grep -qs 'filename: "finish"' by-thread
	kill -INT "$PID"
	wait "$PID"
	background with_tracefs perf trace -p "$target" -S -o by-process
	wait_until grep -qs "syscalls/$target lseek(fd: 0<$PWD/input>, whence: CUR)" by-process
	touch finish
	wait "$PID"
	assert_file_matches by-process 'exit_group\(error_code: 0\)'
	assert_file_matches by-process 'Summary of events'
}

@test "a terminal shows a call that blocks" {
	require_command tmux
	terminal new-session -d -x 200 -y 20 with_tracefs perf trace -e clock_nanosleep sleep 1000
	shown() { terminal capture-pane -p | grep -q 'clock_nanosleep(.*\.\.\.$'; }
	wait_until shown
}

@test "upstream reads our recordings, and we read upstream's" {
	require_peer 6.1
	require_peer 7.2
	calls() { sed -E '/^ *[0-9?.]+ \(/!d; s/^[^:]*: [^ ]+ +(\.\.\. \[continued\]: )?(\w+)\(.*= (\S+).*/\2 \3/' "$1"; }
	with_tracefs perf trace record -o ours.data "$SCENES" files
	peer 6.1 trace record -o 6.1.data "$SCENES" files
	local file
	for file in ours.data 6.1.data; do
		peer 6.1 trace -i $file -o expected
		trace -i $file
		assert_between "$(wc -l <trace)" 30 100
		assert_equal "$(calls trace)" "$(calls expected)"
		assert_equal "$(grep -c 'only the addresses' stderr)" 1
	done
	assert_equal "$(peer 7.2 script -i ours.data -F event | sort | uniq -c)" "$(perf script -i ours.data -F event | sort | uniq -c)"
	peer 7.2 trace record -o 7.2.data "$SCENES" files
	trace -i 7.2.data --failure -e linkat
	assert_output_matches '^linkat\(.*flags: SYMLINK_FOLLOW\) = -1 ENOENT'
}

@test "-i reads a pipe, and the contents that recorded tracepoints carry" {
	require_payloads kernel
	with_tracefs perf trace record -e syscalls:sys_enter_linkat -o - "$SCENES" files | perf trace -i - -e linkat -o - >lines
	assert_file_matches lines 'oldname: "absent", newdfd: CWD, newname: "link"'
	assert_equal "$(wc -l <lines)" 1
}

@test "mistakes are explained before the command runs, and nothing is lost" {
	refused() {
		run with_tracefs perf trace "${@:2}"
		assert_failure
		assert_output_contains "$1"
	}
	echo precious >log
	refused "Did you mean 'openat'?" -o log -e opnat touch ran
	refused 'lacks a name' -e 'read,,write' touch ran
	refused 'no_such' -e sched:no_such touch ran
	refused 'Put it after -e' -e read --filter 'fd == 1' touch ran
	refused 'maj, min or all' -F touch ran
	refused 'nothing to trace' --no-syscalls touch ran
	refused 'need -S' -s --failure touch ran
	refused 'cannot create absent/log: No such file or directory' -o absent/log touch ran
	refused 'takes no command' -i perf.data touch ran
	refused 'No space left' -o /dev/full true
	[ ! -e ran ]
	perf record -e cpu-clock:u true
	refused 'holds no system calls' -i perf.data -o log
	assert_equal "$(cat log)" precious
	with_tracefs perf trace -o log true
	assert_equal "$(cat log.old)" precious
	run -127 with_tracefs perf trace ./absent
}

@test "the summary is sorted and printed as CSV" {
	with_tracefs perf trace -o table --errno-summary -x , --sort calls -e read,write \
		dd if=/dev/zero of=/dev/null count=50 status=none
	assert_equal "$(head -n 1 table)" comm,tid,syscall,calls,errors,total,min,avg,max,stddev,errnos
	assert_equal "$(cut -d , -f 3 table | xargs)" "syscall read write"
	assert_file_matches table '^dd,[0-9]+,write,50,0,'
	run perf trace -s --sort age true
	assert_status 129
	assert_output_contains "The keys are: comm, tid, syscall"
}

@test "a futex that is a variable has its name, live and from a recording" {
	locks=$(program known-locks.c)
	trace -e futex "$locks"
	assert_equal "$(grep -c '^futex(uaddr: 0x[0-9a-f]*<table_lock>, op: WAIT|' <<<"$output")" 4
	assert_output_matches '^futex\(uaddr: 0x[0-9a-f]+<registry\+0x18>, '
	assert_output_matches '^futex\(uaddr: 0x[0-9a-f]+, op: WAIT\|PRIVATE_FLAG, val: 2'
	with_tracefs perf trace record -q "$locks"
	trace -i perf.data -e futex
	assert_equal "$(grep -c '<table_lock>, op: WAIT|' <<<"$output")" 4
}

# filtered EVENT FILTER: the lines of `true`, without addresses.
filtered() {
	trace -e "$1" --filter "$2" true
	sed -E 's/0x[0-9a-f]{9,}/address/g' <<<"$output"
}

@test "--filter takes the names of values" {
	require_tracepoint syscalls:sys_enter_mmap
	assert_between "$(filtered syscalls:sys_enter_mmap 'prot == 3 && flags == 34' | grep -c mmap)" 1 20
	for filter in 'prot==READ|WRITE&&flags==PRIVATE|ANONYMOUS' '(prot == PROT_READ | 2 || len == 1) && flags == MAP_ANONYMOUS|MAP_PRIVATE'; do
		assert_equal "$(filtered syscalls:sys_enter_mmap "$filter")" "$(filtered syscalls:sys_enter_mmap 'prot == 3 && flags == 34')"
	done
	assert_equal "$(filtered raw_syscalls:sys_enter 'id == exit_group && COMM != "id == x"' | wc -w)" 9
	trace -e syscalls:sys_exit_openat --filter 'ret == -ENOENT' cat absent
	assert_output_contains 'ret: -2)'
	refute_output_contains 'ret: 3'
	run with_tracefs perf trace -v -e irq:softirq_raise --filter 'vec != NET_RX' true
	assert_output_contains 'is vec != 3'
	run with_tracefs perf trace -e syscalls:sys_enter_mmap --filter 'prot == REED' touch ran
	assert_failure
	assert_output_contains "no value named 'REED'. Did you mean 'READ'?"
	[ ! -e ran ]

	require_peer 7.2
	assert_equal "$(peer 7.2 trace -e syscalls:sys_enter_mmap --filter 'flags==PRIVATE|ANONYMOUS' true 2>&1 | grep -o 'len: [0-9]*')" \
		"$(filtered syscalls:sys_enter_mmap 'flags==PRIVATE|ANONYMOUS' | grep -o 'len: [0-9]*')"
}

@test "--delay leaves the start out, but knows the files that it opened" {
	require_payloads bpf
	trace -D 100000 true
	assert_output ''
	trace -D 100 -e write sh -c 'exec >late; sleep 0.1; echo second'
	assert_output_matches '^write\(fd: 1<(.*/)?late>, buf: "second'
}

@test "--switch-on and --switch-off show what lies between two events" {
	require_tracepoint syscalls:sys_enter_getppid
	options=(-e "write,syscalls:sys_enter_getppid,syscalls:sys_enter_getuid" --switch-on syscalls:sys_enter_getppid
		--switch-off syscalls:sys_enter_getuid)
	trace "${options[@]}" "$(program known-writes.c -O0)"
	assert_equal "$(grep -c '^write(.*count: 100) = 100$' <<<"$output") $(wc -l <trace)" '14 14'
	trace "${options[@]}" --show-on-off-events "$(program known-writes.c -O0)"
	assert_equal "$(cut -d '(' -f 1 <<<"$output" | sed 's/.*_//' | uniq -c | xargs)" '1 getppid 7 write 1 getuid 1 getppid 7 write 1 getuid'
	run with_tracefs perf trace --switch-on sched:sched_switch true
	assert_failure
	assert_output_contains 'Add it with -e'
}

last_cpu() {
	sed -n 's/^Cpus_allowed_list:.*[^0-9]\([0-9]*\)$/\1/p' /proc/self/status
}

@test "--summary-mode total, --max-summary and --sched" {
	writes=$(program known-writes.c -O0)
	taskset -c "$(last_cpu)" with_tracefs perf trace record -q -e sched:sched_stat_runtime sh -c "$writes; $writes"
	trace -i perf.data -s -e write --summary-mode total
	assert_equal "$(grep -E '^ total|^   write' trace | awk '{ print $1, $2 }' | xargs)" 'total, 484 write 242'
	trace -i perf.data -s --summary-mode total --max-summary 1 --sort calls -x ,
	assert_equal "$(tail -n +2 trace | cut -d , -f 1,3,4)" total,write,242
	trace -i perf.data -s --sched --summary-mode total
	# A wake-up can also charge the stranger that runs on another CPU.
	ours=$(perf script -F tid | sort -u | xargs | tr ' ' '|')
	assert_equal "$(sed -n 's/^ total, .* events, \(.*\) msec$/\1/p' trace)" \
		"$(perf script -F trace | grep -E " pid=($ours) " | awk -F runtime= '{ sum += $2 } END { printf "%.3f", sum / 1e6 }')"
	trace -s --sched -e write "$(program known-writes.c -O0)"
	assert_file_matches trace '^ known-writes \([0-9]+\), 242 events, 100.0%, [0-9]+\.[0-9]{3} msec$'

	require_peer 7.2
	options=(trace -s --summary-mode total -e "write,getppid" sh -c "$writes; $writes")
	assert_equal "$(with_tracefs perf "${options[@]}" 2>&1 | grep '^   [a-z-]' | cut -c 1-35 | sort)" \
		"$(peer 7.2 "${options[@]}" 2>&1 | grep '^   [a-z-]' | cut -c 1-35 | sort)"
}

@test "--show-cpu, --print-sample and --libtraceevent_print" {
	cpu=$(last_cpu)
	taskset -c "$cpu" with_tracefs perf trace -o trace --show-cpu --print-sample --libtraceevent_print \
		-e exit_group,sched:sched_process_exit true
	assert_file_matches trace "^raw_syscalls:sys_enter +[0-9.]+ true [0-9]+/[0-9]+ \[$cpu\]$"
	assert_file_matches trace "^ +0.000 \[0*$cpu\] \( +\): true/[0-9]+ exit_group\("
	assert_file_matches trace 'sched:sched_process_exit\(comm=true pid=[0-9]+ prio='
}
