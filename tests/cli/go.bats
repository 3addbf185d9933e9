# Go programs, from Debian's compiler and from the newest. The stacks are planted in tests/programs/go.

load helpers

MAIN='runtime.goexit;runtime.main;main.main;main.repeat'
LEAF='main.leaf;main.inlined;main.innermost'

# use debian|newest
use() {
	require_arch x86_64
	if [ "$1" = debian ]; then
		require_command go
		GO=go
	else
		GO=$PERF_DEV_CACHE/go-newest/bin/go
		[ -e "$PERF_DEV_CACHE/go-newest/complete" ] || skip "needs the newest Go, which scripts/fetch-conda gets with micromamba"
	fi
}

# build [OPTION...] stacks.go|.: makes ./app. The whole folder has C in it.
build() {
	local app=$PWD/app
	rm -f app
	(cd "$PROGRAMS/go" && GOCACHE=$PERF_DEV_CACHE/go-cache GOTOOLCHAIN=local GOFLAGS=-buildvcs=false CC=gcc \
		CGO_ENABLED=1 "$GO" build -o "$app" "$@")
}

# sample MODE [MILLISECONDS]: the file "stacks" gets a line for each sample, from the outermost function on.
sample() {
	rm -f perf.data
	${WHO:-} perf record -q -N -e cpu-clock:u -F "${HERTZ:-2000}" --call-graph dwarf ./app "$@"
	perf flame -f -q -o - | sed -E 's/^[^;]*;//; s/\.abi0//g' |
		awk -v hertz="${HERTZ:-2000}" '{ count = $NF * hertz / 1e9; sub(/ [0-9]+$/, ""); while (count-- > 0) print }' >stacks
}

# assert_stacks PART PATTERN [PERCENT]: many stacks have the part, and all, or that share, start with the pattern.
assert_stacks() {
	grep -E "$1" stacks >chosen || true
	assert_between "$(wc -l <chosen)" 10 100000 || fail "too few stacks with $1"
	grep -Ev "^$2" chosen >others || true
	assert_between $((100 * ($(wc -l <chosen) - $(wc -l <others)) / $(wc -l <chosen))) "${3:-100}" 100 ||
		fail "these do not start with $2" "$(sort others | uniq -c | sort -rn | head)"
}

# A signal's handler, which runs on a stack of its own, is left out by the $ of these patterns.
check_go_stacks() {
	sample plain
	assert_stacks 'main.innermost$' "$MAIN;$LEAF\$"
	sample deep
	assert_stacks 'main.innermost$' "$MAIN;main.main.func1(;main.deep){51};$LEAF\$"
	sample clock
	assert_stacks 'time.now;.' "$MAIN;main.clock;time.Now;(time.runtimeNow;)?time.now;"
	sample trace
	assert_stacks 'runtime.Stack.func1' "$MAIN;main.trace;runtime.Stack;runtime.systemstack;runtime.Stack.func1"
	sample allocate
	assert_stacks . 'runtime.(goexit|mstart|rt0_go|mcall|morestack|sigtramp)' 97
}

# overwrites_frame_pointer FUNCTION: newer runtimes do as they leave the goroutine, and its callers go with it.
overwrites_frame_pointer() {
	objdump -d --disassemble="$1" app | grep -E 'mov +(.0x0|0x[0-9a-f]+\(%r..\)),%rbp' >/dev/null
}

check_scheduler() {
	local yielding='' growing=''
	overwrites_frame_pointer runtime.mcall || yielding="$MAIN;main.main.func2;main.yield;(runtime.Gosched;)?"
	overwrites_frame_pointer runtime.morestack.abi0 || growing='runtime.goexit;.*;main.shallow;'
	sample yield
	assert_stacks 'runtime.mcall;runtime.gosched_m' "($yielding)?runtime.mcall;runtime.gosched_m"
	assert_stacks 'runtime.mcall;runtime.gosched_m' "${yielding}runtime.mcall;" 30
	sample grow
	assert_stacks 'runtime.copystack' "${growing}runtime.morestack;runtime.newstack;" 30
	assert_stacks 'runtime.newstack' 'runtime.(goexit|morestack);'
}

check_c_stacks() {
	local in_c='runtime.cgocall;runtime.asmcgocall'
	build .
	sample c
	assert_stacks 'c_leaf$' "$MAIN;main.callC;main._Cfunc_c_entry;$in_c;c_entry;c_leaf\$"
	sample callback
	assert_stacks 'main.innermost$' "$MAIN;main.callBack;main._Cfunc_c_calls_back;runtime.cgocall;.*;main.calledBack;$LEAF\$"

	CGO_CFLAGS='-O2 -g -fno-omit-frame-pointer' build .
	sample callback
	assert_stacks 'main.innermost$' "$MAIN;main.callBack;main._Cfunc_c_calls_back;$in_c;c_calls_back;calledBack;.*;$LEAF\$"
}

# The first stacks are cut, which is how perf learns of the need. A busy machine makes that take longer.
check_stacks_past_frame_pointers() {
	local in_c='runtime.cgocall;runtime.asmcgocall' HERTZ=500
	build "$@" .
	sample hidden-c 1000
	assert_stacks 'c_leaf$' "$MAIN;main.callHiddenC;main._Cfunc_c_hides_entry;$in_c;c_hides_entry;with_data_in_rbp;c_leaf\$" 50
	assert_stacks 'c_leaf$' "($MAIN;.*|.cut stack.;)runtime.asmcgocall;c_hides_entry;"
	sample hidden-callback 1000
	assert_stacks 'main.innermost$' "$MAIN;main.callBackHidden;main._Cfunc_c_hides_callback;runtime.cgocall;"
	assert_stacks 'main.innermost$' "$MAIN;.*;$in_c;c_hides_callback;with_data_in_rbp;calledBack;crosscall2;.*;$LEAF\$" 50
	sample abyss 1000
	assert_stacks 'main.innermost$' "$MAIN;main.main.func[0-9](;main.deep){201};$LEAF\$" 50
}

line_of() {
	echo "stacks.go:$(grep -n "// $1\$" "$PROGRAMS/go/stacks.go" | cut -d : -f 1)"
}

# check_stripped BUILD-OPTION...
check_stripped() {
	build "$@"
	assert_equal "$(readelf -SW app | grep -Ec '\.symtab|debug_')" 0
	sample plain
	assert_stacks 'main.innermost$' "$MAIN;$LEAF\$"
	run perf report --stdio --no-children -S main.leaf -g folded,0,callee,srcline
	assert_output_contains "main.innermost $(line_of 'the loop') (inlined);main.inlined $(line_of 'the inner call') (inlined);main.leaf $(line_of 'the outer call');"
}

check_every_link() {
	check_stripped -ldflags='-s -w' stacks.go
	run perf annotate --stdio main.leaf
	assert_output_contains 'sink += i * sink'
	check_stripped -ldflags='-s -w' -buildmode=pie stacks.go
	check_stripped -ldflags='-s -w' .
	check_stripped -ldflags='-s -w' -buildmode=pie .
}

# The same samples, read by DWARF and then by the table. Only DWARF knows that a function is an assembly one.
check_against_dwarf() {
	local source
	build -ldflags='-B 0x0123456789abcdef0123456789abcdef01234567' stacks.go
	perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf ./app allocate
	for source in dwarf table; do
		perf script -F ip,sym,srcline | sed 's/\.abi0//' >$source
		strip app
	done
	assert_file_matches table 'malloc.go:[0-9]+'
	assert_equal "$(wc -l <table)" "$(wc -l <dwarf)"
	assert_between "$(paste dwarf table | awk -F '\t' '{ half = length($0) / 2 }
		substr($0, 1, half - .5) == substr($0, half + 1.5) { same++ } END { print 100 * same / NR }')" 99 100
}

@test "Debian's Go: stacks are whole, also past the copy, in the vDSO and on the system stack" {
	use debian
	build stacks.go
	check_go_stacks
	check_scheduler
}

@test "the newest Go: stacks are whole, and end where the runtime clears the frame pointer" {
	use newest
	build stacks.go
	check_go_stacks
	check_scheduler
}

@test "Debian's Go: a stripped program has the same stacks" {
	use debian
	build -ldflags='-s -w' stacks.go
	check_go_stacks
}

@test "the newest Go: a stripped program has the same stacks" {
	use newest
	build -ldflags='-s -w' stacks.go
	check_go_stacks
}

@test "Debian's Go: callers are kept through C, in both directions" {
	use debian
	check_c_stacks
}

@test "the newest Go: callers are kept through C, in both directions" {
	use newest
	check_c_stacks
}

@test "Debian's Go: stacks are whole where frame pointers do not lead on, for a user too" {
	use debian
	check_stacks_past_frame_pointers
	require_unprivileged_profiling
	WHO=as_user check_stacks_past_frame_pointers -buildmode=pie
}

@test "the newest Go: stacks are whole where frame pointers do not lead on, for a user too" {
	use newest
	check_stacks_past_frame_pointers -buildmode=pie
	require_unprivileged_profiling
	WHO=as_user check_stacks_past_frame_pointers
}

@test "Debian's Go: functions, inlined calls and lines outlast stripping, with each linker" {
	use debian
	check_every_link
	check_against_dwarf
}

@test "the newest Go: functions, inlined calls and lines outlast stripping, with each linker" {
	use newest
	check_every_link
	check_against_dwarf
}

@test "a table whose pointers are only in relocations is read" {
	require_arch x86_64
	cp "$(program go-table.S -s -Wl,-z,noseparate-code)" app
	python3 - <<-'END'
		import re, subprocess
		sections = subprocess.check_output(["readelf", "-SW", "app"], text=True)
		offset, size = (int(word, 16) for word in re.search(r"\.noptrdata +\w+ +\w+ (\w+) (\w+)", sections).groups())
		with open("app", "r+b") as app:
		    app.seek(offset)
		    app.write(bytes(size))
	END
	perf record -q -N -e cpu-clock:u --call-graph dwarf ./app
	run perf report --stdio --no-children -S main.outer -g folded,0,callee,srcline
	assert_output_contains 'main.inner planted.go:20 (inlined);main.outer planted.go:10;'
}
