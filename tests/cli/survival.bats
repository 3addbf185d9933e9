# Recordings that outlive their recorder or their disk, and long ones in pieces.
# shellcheck disable=SC2154 # bats' run sets stderr
load helpers
load readers

LSEEK=(-e syscalls:sys_enter_lseek --filter 'fd == 999')

setup() {
	common_setup
	TICKS=$(program ticks.c)
}

# ticks_in READER FILE...: the numbers of the ticks, from the tracepoint's field.
ticks_in() {
	local file
	for file in "${@:2}"; do
		read_with "$1" script -G -F comm,event,trace -i "$file" 2>>read.log >script.txt || echo "cannot read $file"
		sed -nE 's/^ *ticks +syscalls:sys_enter_lseek: fd: 0x0*3e7, offset: (0x[0-9a-f]+).*/\1/p' script.txt |
			xargs -r printf '%d\n'
	done
}

# assert_ticks_from_start READER FILE LEAST MOST
assert_ticks_from_start() {
	ticks_in "$1" "$2" >ticks.txt
	assert_between "$(wc -l <ticks.txt)" "$3" "$4"
	assert_equal "$(cat ticks.txt)" "$(seq "$(wc -l <ticks.txt)")"
}

# The workload kills the recorder after 700 ms of CPU time, which is at least as long by the clock.
survives_kill() {
	local reader
	run perf record -F 1000 -e cpu-clock "$@" -o killed.data "$TICKS" 700 1000 9 700
	assert_status 137
	for reader in $(readers); do
		assert_hot "$reader" killed.data work 100
	done
	run --separate-stderr perf report --stdio -i killed.data
	assert_success
	assert_stderr_contains "killed.data is unfinished"
	require_both_peers
}

@test "a killed recording has names" {
	survives_kill
}

@test "a killed recording with -z and unwound stacks has them whole" {
	survives_kill -z --call-graph dwarf
	for reader in $(readers); do
		assert_between "$(read_with "$reader" script -F ip,sym -i killed.data 2>&1 | grep -c ' _start$')" 100 10000
	done
}

@test "a killed recording has all tracepoints but the last half second's, with their fields" {
	require_tracepoint syscalls:sys_enter_lseek
	for level in 0 1; do
		run with_tracefs perf record "${LSEEK[@]}" -z$level -o $level.data "$TICKS" 700 1000 9 700
		assert_status 137
		for reader in $(readers); do
			assert_ticks_from_start "$reader" $level.data 200 700
		done
	done
	require_both_peers
}

@test "whenever the kill comes, every reader finds the same unbroken run of events" {
	require_tracepoint syscalls:sys_enter_lseek
	for count in 1500 4000 7000 11000 16000 23000; do
		run with_tracefs perf record "${LSEEK[@]}" -z$((count % 3)) -o $count.data "$TICKS" $count 10 9 $count
		assert_status 137
		ours=$(ticks_in ours $count.data)
		assert_equal "$ours" "$(seq "$(grep -c . <<<"$ours")")"
		for reader in $(readers | grep -v ours); do
			assert_equal "$(ticks_in "$reader" $count.data)" "$ours"
		done
	done
	require_both_peers
}

@test "a full disk stops record with its cause, and what was written opens" {
	require_tracepoint syscalls:sys_enter_lseek
	mkdir disk
	# shellcheck disable=SC2016
	run with_tracefs sh -c 'mount -t tmpfs -o size=200k none disk && "$@"; status=$?; cp disk/perf.data .; exit $status' \
		sh perf record "${LSEEK[@]}" -o disk/perf.data "$TICKS" 1000000 200
	assert_status 1
	assert_output_contains "cannot write the recording: No space left on device"
	assert_output_contains "What was written until then can be read. Free some space"
	for reader in $(readers); do
		assert_ticks_from_start "$reader" perf.data 1 2500
	done
	require_both_peers
}

@test "a disk that is full at the start costs neither the earlier recording nor a run of the command" {
	require_mount_namespace
	mkdir disk
	run unshare -m sh -c 'mount -t tmpfs -o size=4k none disk && cd disk && echo earlier >perf.data &&
		! perf record touch ../ran && ls && cat perf.data'
	assert_success
	assert_output_contains "No space left on device. Free some space, or choose another place with -o."$'\nperf.data\nearlier'
	[ ! -e ran ]
}

@test "a limit on the file's size is an error too, and the binaries are still cached" {
	cp "$TICKS" ticks
	run prlimit --fsize=60000 perf record -e cpu-clock:u -F 2000 ./ticks 100000 1000
	assert_status 1
	assert_output_contains "File too large"
	rm ticks
	assert_hot ours perf.data work 1
}

@test "a truncated recording yields the events before the cut, with their fields" {
	require_tracepoint syscalls:sys_enter_lseek
	for level in 0 1; do
		with_tracefs perf record "${LSEEK[@]}" -z$level -o whole.data "$TICKS" 8000 10
		read -r start size < <(od -An -t u8 -j 40 -N 16 whole.data)
		head -c $((start + size * 9 / 10)) whole.data >cut.data
		assert_ticks_from_start ours cut.data 2500 7999
		assert_file_matches read.log "cut.data is truncated: it ends at byte $((start + size * 9 / 10)),"
		head -c $((start + size + 20)) whole.data >cut.data
		assert_ticks_from_start ours cut.data 8000 8000
		head -c $((start - 1)) whole.data >cut.data
		run perf script -i cut.data
		assert_failure
		assert_output_contains "before its records begin"
	done
}

# in_pieces LEAST RECORD-ARGUMENT...: 400 ticks, each in exactly one of at least LEAST pieces.
in_pieces() {
	local reader piece pieces
	require_tracepoint syscalls:sys_enter_lseek
	with_tracefs perf record -e cpu-clock:u "${LSEEK[@]}" "${@:2}"
	pieces=(perf.data.*)
	assert_equal "$(printf '%s\n' perf.data* | grep -Evc '^perf\.data\.[0-9]{16}$')" 0
	assert_between ${#pieces[@]} "$1" 400
	for reader in $(readers); do
		assert_equal "$(ticks_in "$reader" "${pieces[@]}")" "$(seq 400)"
		for piece in "${pieces[@]:1:2}"; do
			assert_equal "$(samples_in "$reader" "$piece" work)" "$(samples_in ours "$piece" work)"
		done
	done
	for piece in "${pieces[@]}"; do
		perf script -G -F comm,event,ip,sym -i "$piece" | grep cpu-clock || true
	done >all.txt
	assert_between "$(grep -c '^ *ticks .* work$' all.txt)" $(($(wc -l <all.txt) * 8 / 10)) 100000
	require_both_peers
}

@test "--switch-output by signal: each piece opens alone, and no event is lost or doubled" {
	in_pieces 3 --switch-output -z "$TICKS" 400 1000 "$(kill -l USR2)" 130
}

@test "--switch-output by size" {
	in_pieces 3 --switch-output=40K "$TICKS" 400 1000
}

@test "--switch-output by time, and --switch-max-files keeps the newest pieces" {
	run perf record -e cpu-clock -F 500 --switch-output=1s --switch-max-files 2 sh -c "sleep 2.3; exec $TICKS 200 1000"
	assert_success
	dumped=$(sed -n 's/.*Dump \(.*\) ]/\1/p' <<<"$output")
	assert_between "$(wc -l <<<"$dumped")" 3 100
	assert_equal "$(ls -d perf.data*)" "$(tail -n 2 <<<"$dumped")"
	for piece in perf.data.*; do samples_in ours "$piece" work; done >counts.txt
	assert_between "$(awk '{ n += $1 } END { print n }' counts.txt)" 10 150
}

@test "a later piece names the kernel, and a deleted binary without a build id" {
	require_root
	cp "$(program ticks.c -Wl,--build-id=none)" ticks
	perf record -e cpu-clock -g --switch-output ./ticks 300 1000 "$(kill -l USR2)" 160
	pieces=(perf.data.*)
	for reader in $(readers); do
		assert_hot "$reader" "${pieces[1]}" work
		read_with "$reader" script -F ip,sym,dso -i "${pieces[1]}" >script.txt
		assert_file_matches script.txt ' [a-z_0-9]+ \(\[kernel.kallsyms\]\)'
	done
	rm ticks
	assert_hot ours "${pieces[1]}" work
	require_both_peers
}

@test "each piece names generated code, also after the JIT has gone" {
	perf record -e cpu-clock:u -F 500 --switch-output=5K "$(program tiny-jit.c)" dump first second third
	pieces=(perf.data.*)
	rm jit-*.dump
	assert_between ${#pieces[@]} 3 100
	for piece in "${pieces[@]}"; do perf script -F comm,ip,sym,dso -i "$piece"; done | grep 'perf-.*map\|jit-.*dump' >all.txt
	assert_equal "$(awk '{ print $1, $3 }' all.txt | uniq | xargs)" "first first second second third third"
}

@test "--overwrite keeps the last events" {
	require_tracepoint syscalls:sys_enter_lseek
	with_tracefs perf record "${LSEEK[@]}" --overwrite -m 4 taskset -c "$(sed -n 's/^Cpus_allowed_list:\t\([0-9]*\).*/\1/p' /proc/self/status)" "$TICKS" 5000 0
	for reader in $(readers); do
		ticks=$(ticks_in "$reader" perf.data)
		assert_between "$(wc -l <<<"$ticks")" 100 4000
		assert_equal "$ticks" "$(seq "${ticks%%$'\n'*}" 5000)"
	done
	require_both_peers
}

@test "--overwrite with --switch-output dumps on a signal, and no event twice" {
	require_tracepoint syscalls:sys_enter_lseek
	with_tracefs perf record "${LSEEK[@]}" --overwrite --switch-output "$TICKS" 400 1000 "$(kill -l USR2)" 150
	pieces=(perf.data.*)
	assert_between ${#pieces[@]} 2 3
	for reader in $(readers); do
		ticks_in "$reader" "${pieces[@]}" >ticks.txt
		sort -cnu ticks.txt
		# The rings are paused while they are read.
		assert_between "$(wc -l <ticks.txt)" 300 400
	done
	require_both_peers
}

@test "--control enables, disables, dumps and stops" {
	require_tracepoint syscalls:sys_enter_lseek
	mkfifo ctl ack
	# send must not fork: the kernel passes over a task that is inheriting the events just then.
	cat >steer <<-EOF
		send() { printf "\$1" >ctl; read -rd '' reply <ack; echo "\$reply"; }
		$TICKS 1 0; send 'enable\n'; $TICKS 2 0; send snapshot; send 'ping\0'; $TICKS 3 0
		send 'disable\n'; $TICKS 4 0; echo bogus >ctl; send enable; $TICKS 5 0; echo stop >ctl; exec sleep 100
	EOF
	run with_tracefs perf record "${LSEEK[@]}" -D -1 --control fifo:ctl,ack --switch-output bash steer
	assert_success
	assert_equal "$(grep -cx ack <<<"$output")" 5
	assert_output_contains "unknown command 'bogus'"
	pieces=(perf.data.*)
	assert_equal "$(ticks_in ours "${pieces[0]}" | xargs)" "1 2"
	assert_equal "$(ticks_in ours "${pieces[@]:1}" | xargs)" "1 2 3 1 2 3 4 5"
}

@test "the recorder's memory stays flat through thousands of processes and many pieces" {
	require_no_sanitizer "it keeps freed memory"
	run --separate-stderr perf record -e cpu-clock -g --switch-output=64K --switch-max-files 2 \
		"$(program storm.c -static)" 2000
	assert_success
	assert_between "$(grep -c Dump <<<"$stderr")" 10 10000
	assert_between "${lines[1]}" 1 $((lines[0] + 3000))
}

id_of() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# listed FILE BINARY: how often the header that follows the records names it.
listed() {
	local start size
	read -r start size < <(od -An -t u8 -j 40 -N 16 "$1")
	tail -c +$((start + size + 1)) "$1" | tr '\0' '\n' | grep -acFx "$2"
}

@test "the cache gets what was hit, where upstream finds it" {
	cp "$TICKS" ticks
	id=$(id_of ticks)
	perf record -e cpu-clock:u ./ticks 100 1000
	assert_same_file "$HOME/.debug$PWD/ticks/$id/elf" ticks
	assert_equal "$(readlink "$HOME/.debug/.build-id/${id:0:2}/${id:2}")" "../..$PWD/ticks/$id"
	rm ticks
	for reader in $(readers); do
		assert_hot "$reader" perf.data work
	done
	require_both_peers
}

@test "--buildid-all adds what was not hit, -N fills no cache, and -B lists nothing either" {
	library=$(program named.c -DNAME=unused -DLIBRARY -shared -fPIC)
	workload=(-e cpu-clock:u -F 200 env "LD_PRELOAD=$library" "$TICKS" 100 1000)
	perf record -B -o B.data "${workload[@]}"
	perf record -N -o N.data "${workload[@]}"
	[ ! -e "$HOME/.debug" ]
	assert_hot ours B.data work 5
	perf record --buildid-all -o all.data "${workload[@]}"
	assert_same_file "$HOME/.debug$library/$(id_of "$library")/elf" "$library"
	assert_equal "$(listed all.data "$library") $(listed N.data "$TICKS") $(listed B.data "$TICKS")" "1 1 0"
}
