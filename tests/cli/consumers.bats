#!/usr/bin/env bats
# Programs that drive perf or read what it writes: first their command lines, then the programs themselves.
# shellcheck disable=SC2016,SC2154 # inner shells expand their scripts; bats sets stderr
# shellcheck disable=SC2030,SC2031 # each test has its own WORKLOAD

load helpers
load recordings

CONSUMERS=$SOURCE_ROOT/tests/consumers
FAULTS=(300 200 100 0)
# The ring holds every sample of a test, so none is lost on a busy machine.
ROOMY_DWARF=(--call-graph 'dwarf,8192' --mmap-pages 8M)
HOTSPOT_OPTIONS=("${ROOMY_DWARF[@]}" --switch-events --aio --sample-cpu)

setup() {
	common_setup
	# AutoFDO reads no DWARF 5.
	WORKLOAD=$(program fault-shares.c -gdwarf-4)
}

teardown() {
	[ ! -e sudo.log ] || sed -n 's/^perf record .* -o \(\/tmp\/perf-[^ ]*\) .*/\1/p' sudo.log | xargs -r rm -f
	[ ! -s node.pid ] || rm -f "/tmp/perf-$(cat node.pid).map"
	common_teardown
}

# record_faults OPTION...: 300 samples in alpha(), 200 in beta() and 100 in gamma_ray(), and a few before main().
record_faults() {
	perf record -q -e page-faults:u -c 1 "$@" "$WORKLOAD" "${FAULTS[@]}"
}

# The jump that closes the loop of each of those functions, as FROM:TO.
loops() {
	objdump -d --no-show-raw-insn "$WORKLOAD" | awk '$2 == "jne" && $4 ~ /^<(alpha|beta|gamma_ray)\+/ { print $1 $3 }'
}

# The same samples in perf.data, each with 16 branch records of its loop.
record_branches() {
	require_arch x86_64
	mapfile -t LOOPS < <(loops)
	assert_equal "${#LOOPS[@]}" 3
	record_faults -o - | command -p python3 -S "$CONSUMERS/add-branches.py" 16 "${LOOPS[@]}" >piped
	perf inject -i piped -o perf.data
}

# Counts the lines that name one of the three functions.
shares() {
	grep -E 'alpha|beta|gamma_ray' | sort | uniq -c | xargs
}

# find_program NAME PATH...: sets $PROGRAM to the last of the paths that exists.
find_program() {
	local path
	for path in "${@:2}"; do
		[ ! -x "$path" ] || PROGRAM=$path
	done
	[ -n "${PROGRAM:-}" ] || skip "needs $1"
}

require_npm_packages() {
	require_command node
	MODULES=$(consumers_folder)/node_modules
	[ -d "$MODULES" ] || skip "needs the npm packages that scripts/fetch-consumers installs"
}

# same_as_upstream COMMAND ARGUMENT...: leaves our text in the file `ours`.
same_as_upstream() {
	peer 7.2 "$@" >theirs
	perf "$@" >ours
	assert_same_samples ours theirs
}

# --- Command lines

@test "cargo-flamegraph's command line" {
	perf record -F 997 --call-graph dwarf,64000 -g -z=3 -o out "$(program two-loops.c -fomit-frame-pointer)" 100 -g
	for option in --no-inline ''; do
		perf script --force $option -i out >text
		assert_file_matches text heavy_loop
		assert_equal "$(grep -A 1 heavy_loop text | grep -c ' main+')" "$(grep -c heavy_loop text)"
	done
	run perf evlist -v -i out
	assert_output_matches '997.*sample_stack_user: 64000'
	run perf report --header-only -i out
	assert_output_matches 'compressed : Zstd, level = 3'
}

@test "options after the command belong to the command" {
	run --separate-stderr perf record -F 997 -o out echo -g -o other --help
	assert_success
	assert_output '-g -o other --help'
	assert_equal "$(echo *)" out
}

@test "what hotspot looks for before it records" {
	run --separate-stderr perf version --build-options
	assert_output_contains 'zstd: [ on  ]'
	assert_output_contains 'libtraceevent: [ on  ]'
	run --separate-stderr perf record --help
	for option in --switch-events --sample-cpu --aio; do
		assert_output_contains "$option"
	done
}

@test "hotspot's command line" {
	mkfifo control ack
	exec 7<>control 8<>ack
	background "$(program known-counts.c)" say=ready wait=early write=5 say=skipped wait=go write=12 say=written wait=never
	wait_until test -e ready
	background perf record -o out "${HOTSPOT_OPTIONS[@]}" --event mem:store -z --pid "$PID" -D -1 \
		--control fifo:control,ack
	echo ping >&7
	read -r -t 30 <&8
	touch early
	wait_until test -e skipped
	echo enable >&7
	read -r -t 30 <&8
	touch go
	wait_until test -e written
	echo stop >&7
	wait "$PID"
	assert_equal "$(perf script -i out -F ip,sym | grep -c ' main$')" 12
}

@test "0x's command line" {
	background perf record -q '-F 99' -g -o out -- sh -c '"$0" 200; touch ready; exec sleep 60' "$(program two-loops.c)"
	wait_until test -e ready
	kill -INT "$PID"
	wait "$PID"
	assert_between "$(perf script -G -F tid -i out | wc -l)" 10 60
	run perf evlist -F -i out
	assert_output_contains sample_freq=99
}

@test "BOLT's command lines" {
	require_peer 7.2
	upstream_record faults.data -e page-faults:u -c 1 -d -- sh -c '"$0" 10; true' "$WORKLOAD"
	same_as_upstream script -f -i faults.data -F pid,event,ip
	same_as_upstream script -f -i faults.data -F pid,event,addr,ip
	same_as_upstream script -f -i faults.data --show-mmap-events --no-itrace
	same_as_upstream script -f -i faults.data --show-task-events
	assert_file_matches ours 'PERF_RECORD_FORK'
	assert_file_matches ours 'PERF_RECORD_COMM exec: fault-shares:'
	run perf buildid-list -f -i faults.data
	assert_output_matches "^$(build_id "$WORKLOAD") $WORKLOAD\$"
	require_samples
	same_as_upstream script -f -i "$PERF_SAMPLES/branch-4.14.data" -F pid,brstack
}

@test "BOLT recognises the complaint about a missing field" {
	record_faults
	run --separate-stderr perf script -F pid,event,addr,ip -f -i perf.data
	assert_failure
	assert_stderr_contains "Samples for 'page-faults:u' event do not have ADDR attribute set. Cannot print 'addr' field."
}

@test "llvm-profgen's command lines" {
	require_peer 7.2
	for option in --buildid-mmap --no-buildid-mmap; do
		record_faults $option
		same_as_upstream script --show-mmap-events -F comm,pid -i perf.data
		assert_file_matches ours \
			"PERF_RECORD_MMAP2 [0-9]+/[0-9]+: \[0x[0-9a-f]+\(0x[0-9a-f]+\) @ (0x[0-9a-f]+|0) .*\]: r-xp $WORKLOAD\$"
	done
	require_samples
	local file=$PERF_SAMPLES/raw_callgraph_branch-3.4.data
	same_as_upstream script -f -i "$file" --no-inline -F ip,brstack \
		--pid "$(perf script -f -i "$file" -F pid | sort -u | tail -2 | xargs | tr ' ' ,)"
	assert_file_matches ours ' 0x[0-9a-f]+/0x[0-9a-f]+/P/-/-/0'
}

@test "the recipe for node: record -k 1, inject -j, report" {
	require_peer 7.2
	require_command node

	# hotSpot is compiled once, before it gets hot, and then takes three times as long as node's start did.
	perf record -q -k 1 -e cpu-clock:u -o perf.data node --perf-prof --allow-natives-syntax --no-turbo-inlining -e \
		'function hotSpot(n) { let s = 0; while (n--) s = (s * 31 + n) | 0; return s; }
		%PrepareFunctionForOptimization(hotSpot); hotSpot(50); hotSpot(50); %OptimizeFunctionOnNextCall(hotSpot); hotSpot(50);
		const end = 4 * process.cpuUsage().user + 300000;
		while (process.cpuUsage().user < end) hotSpot(1000000);'
	perf inject -j -i perf.data -o jit.data
	for reader in perf 'peer 7.2'; do
		run $reader report --stdio -i jit.data
		assert_output_matches '^ +[4-9][0-9]\.[0-9]+% .*jitted-[0-9]+-[0-9]+\.so .*hotSpot'
	done
}

# --- The text that flame graph tools parse

# Prints `comm;root;...;leaf` for each sample, and fails at the first line that breaks the layout.
fold_strictly() {
	awk 'function refuse() { print "line " NR " breaks the layout: " $0 >"/dev/stderr"; exit bad = 1 }
	     !comm {
		if (!match($0, / +[0-9]+ +[0-9]+\.[0-9]+: +[0-9]+ +[^ ]+: ?$/) || /^[ \t]/) refuse()
		comm = substr($0, 1, RSTART - 1); stack = ""; next
	     }
	     $0 == "" { print comm stack; comm = ""; next }
	     {
		if (!/^\t *[0-9a-f]+ ([^ ].*\+0x[0-9a-f]+|\[unknown\]) \([^ ]+\)$/) refuse()
		sub(/^\t *[0-9a-f]+ /, ""); sub(/(\+0x[0-9a-f]+)? \([^ ]+\)$/, ""); stack = ";" $0 stack
	     }
	     END { if (comm && !bad) refuse() }' "$1"
}

@test "script's text has the layout that flame graph tools parse" {
	ln -s "$WORKLOAD" 'two words'
	WORKLOAD='./two words'
	record_faults "${ROOMY_DWARF[@]}"
	perf script >inlined
	perf script --no-inline >plain
	fold_strictly inlined >folded
	assert_equal "$(sed 's/;_start;.*;main;/ main;/' folded | shares)" \
		'300 two words main;alpha;touch 200 two words main;beta;touch 100 two words main;gamma_ray;touch'
	fold_strictly plain >folded
	assert_equal "$(sed 's/;_start;.*;main;/ main;/' folded | shares)" \
		'300 two words main;alpha 200 two words main;beta 100 two words main;gamma_ray'
}

@test "the layout holds for kernel frames, C++ names, threads and stripped code" {
	perf record -q -g -e cpu-clock -e page-faults -F 2000 \
		sh -c '"$0"; dd if=/dev/zero of=/dev/null count=50000 2>/dev/null' "$(program thread-pool.cc)" >/dev/null
	perf script >text
	fold_strictly text >folded
	assert_equal "$(wc -l <folded)" "$(perf script -G -F tid | wc -l)"
	assert_file_matches folded '^dd;'
	assert_file_matches folded ';std::'
}

# --- The programs

# hotspot_stacks PARSER-OPTION...: writes the file `stacks`. The parser has two spellings of an inlined function.
hotspot_stacks() {
	XDG_RUNTIME_DIR=$HOME "$PROGRAM" "$@" >stream 2>parser.log
	command -p python3 -S "$CONSUMERS/hotspot-stacks.py" <stream | sed -E 's/;[a-z_:]*touch$/;touch/' >stacks
}

find_hotspot() {
	find_program "hotspot" /usr/lib{,/*}/libexec/hotspot-perfparser /usr/libexec/hotspot-perfparser
}

@test "hotspot's parser reads whole stacks: unwound, raw and from a pipe" {
	find_hotspot
	local expected='300 main;alpha;touch 200 main;beta;touch 100 main;gamma_ray;touch'
	for option in --unwind --no-unwind; do
		record_faults "${HOTSPOT_OPTIONS[@]}" $option
		hotspot_stacks --input perf.data
		assert_equal "$option $(sed 's/^fault-shares;_start;.*;main;/main;/' stacks | shares)" "$option $expected"
	done
	record_faults "${HOTSPOT_OPTIONS[@]}" -o - | cat >piped
	hotspot_stacks < <(cat piped)
	assert_equal "$(sed 's/^fault-shares;_start;.*;main;/main;/' stacks | shares)" "$expected"
}

@test "hotspot's parser reads its off-CPU recording of a running process" {
	find_hotspot
	require_tracepoint sched:sched_switch
	require_tracepoint syscalls:sys_enter_close
	background "$(program known-counts.c)" say=ready wait=go close=7 sleep=20 say=finished wait=never
	wait_until test -e ready
	with_tracefs perf record -q "${HOTSPOT_OPTIONS[@]}" --event sched:sched_switch --event syscalls:sys_enter_close \
		--pid "$PID" -- sh -c 'touch go; until [ -e finished ]; do sleep 0.05; done'
	hotspot_stacks --input perf.data
	assert_equal "$(grep -c '^known-counts;_start;.*;main;.*close$' stacks)" "$(perf script -G -F event | grep -c close)"
	assert_between "$(grep -c ';main;.*close$' stacks)" 7 8
	assert_between "$(grep -c ';main;.*sleep.*;schedule;' stacks)" 1 100000
	assert_equal "$(grep -c '^switch$' stacks)" "$(perf script --show-switch-events | grep -c PERF_RECORD_SWITCH)"
}

@test "hotspot's parser names the code of a running process's threads, in every piece of a recording" {
	find_hotspot
	background "$(program known-counts.c)" say=ready wait=go write=5 thread=7 say=first wait=again write=3 say=second wait=never
	wait_until test -e ready
	mkfifo control ack
	exec 7<>control 8<>ack
	background perf record -q "${HOTSPOT_OPTIONS[@]}" --event mem:store --pid "$PID" --switch-output -o piece \
		--control fifo:control,ack
	echo ping >&7
	read -r -t 30 <&8
	touch go
	wait_until test -e first
	kill -USR2 "$PID"
	wait_until compgen -G 'piece.2*'
	touch again
	wait_until test -e second
	echo stop >&7
	wait "$PID"
	for piece in piece.2*; do
		hotspot_stacks --input "$piece"
		sed -n -E 's/^known-counts;.*(main|start_thread);.*store$/\1/p' stacks | uniq -c
	done >counts
	assert_equal "$(xargs <counts)" '5 main 7 start_thread 3 main'
}

@test "llvm-profgen counts each loop's branches and lines" {
	find_program llvm-profgen /usr/lib/llvm-*/bin/llvm-profgen
	record_branches
	"$PROGRAM" --perfdata perf.data --binary "$WORKLOAD" --skip-symbolization -o counts
	assert_equal "$(sed -n 's/.*->.*://p' counts | xargs)" "$((300 * 16)) $((200 * 16)) $((100 * 16))"

	# Between 16 jumps the loop's body runs 15 times.
	"$PROGRAM" --perfdata perf.data --binary "$WORKLOAD" --format text -o profile
	assert_equal "$(awk -F '[: ]+' '/^[a-z]/ { name = $1 } /^  3: / { print name, $3 }' profile | xargs)" \
		"alpha $((300 * 15)) beta $((200 * 15)) gamma_ray $((100 * 15))"
}

# Debian's versioned link would not do: the program goes by the name that it is called by.
find_bolt() {
	find_program "BOLT" /usr/lib/llvm-*/bin/perf2bolt
}

@test "perf2bolt counts each loop's branches" {
	find_bolt
	record_branches
	"$PROGRAM" -p perf.data -o fdata "$WORKLOAD"
	assert_equal "$(awk '$2 == $5 { print $2, $8 }' fdata | sort | xargs)" \
		"alpha $((300 * 16)) beta $((200 * 16)) gamma_ray $((100 * 16))"
}

@test "perf2bolt counts the plain samples of a shell's children, and finds their binary by its build id" {
	find_bolt
	for flag in -pie -no-pie; do
		WORKLOAD=$(program fault-shares.c $flag)
		cp "$WORKLOAD" renamed
		perf record -q -e page-faults:u -c 1 -d sh -c '"$0" "$@"; "$0" "$@"; true' "$WORKLOAD" "${FAULTS[@]}"
		run "$PROGRAM" -nl -p perf.data -o fdata renamed
		assert_success
		assert_output_contains 'associated with 2 PID(s)'
		assert_equal "$(awk 'NF == 4 && $2 ~ /alpha|beta|gamma/ { print $2, $4 }' fdata | sort | xargs)" \
			'alpha 600 beta 400 gamma_ray 200'
	done
}

@test "AutoFDO's own reader counts plain samples, in a file and in a pipe" {
	require_command create_llvm_prof
	! grep -aq 'support was not enabled' "$(command -v create_llvm_prof)" || skip "needs an AutoFDO with LLVM"
	record_faults --sample-cpu -o file
	record_faults --sample-cpu -o - | cat >piped
	for recording in file piped; do
		create_llvm_prof --profile $recording --binary "$WORKLOAD" --use_lbr=false --format text --out $recording.text
		assert_equal "$(grep -aE '^(alpha|beta|gamma_ray):' $recording.text | xargs)" \
			'alpha:300:0 beta:200:0 gamma_ray:100:0'
	done
}

@test "AutoFDO counts each loop's branches" {
	require_command sample_merger
	record_branches
	sample_merger --profile perf.data --binary "$WORKLOAD" --output_file counts
	assert_equal "$(sed -n 's/.*->.*://p' counts | xargs)" "$((300 * 16)) $((200 * 16)) $((100 * 16))"
}

@test "hotspot's parser finds no padding in a file made from a pipe with padded features" {
	find_hotspot
	craft piped plain pipe
	perf inject -i piped -o perf.data
	hotspot_stacks --input perf.data
	assert_equal "$(grep -c '^demo;' stacks)" 3
	refute_file_matches parser.log 'not properly read.*(HOSTNAME|ARCH)'
}

@test "speedscope shows each process's calls in their order, with inlined functions" {
	require_npm_packages
	require_command chromium
	ln -s "$WORKLOAD" 'two words'
	perf record -q -e page-faults:u -c 1 "${ROOMY_DWARF[@]}" \
		sh -c '"$0" 300 200 100; "./two words" 0 0 100' "$WORKLOAD"
	perf script >text
	node "$CONSUMERS/speedscope-stacks.js" "$MODULES/speedscope/dist/release/index.html" text >calls 3>&-
	assert_equal "$(sed -n 's/ tid: [0-9]*;_start;.*;main;\(.*;touch\)$/ \1/p' calls)" "fault-shares alpha;touch
fault-shares beta;touch
fault-shares gamma_ray;touch
two words gamma_ray;touch"
}

@test "0x draws the JavaScript function that takes the time" {
	require_npm_packages
	mkdir bin
	cp "$CONSUMERS/sudo" bin
	echo 'function hotSpot(n) { let s = 0; while (n--) s = (s * 31 + n) | 0; return s; }
	function caller() { const start = process.cpuUsage(); while (process.cpuUsage(start).user < 800000) hotSpot(3000000); }
	require("fs").writeFileSync("node.pid", `${process.pid}`);
	caller();' >hot.js

	# caller() may never be compiled, and needs a frame of its own all the same.
	PATH=$PWD/bin:$PATH "$MODULES/.bin/0x" --kernel-tracing --write-ticks -D out -- \
		node --interpreted-frames-native-stack --max-inlined-bytecode-size=0 hot.js 3>&-
	assert_file_matches sudo.log '^perf record -q -F 99 -g -o '
	assert_file_matches out/flamegraph.html 'hotSpot [^"]*hot\.js:1'

	# 0.8 seconds at 99 Hz.
	run node -p 'require("./out/ticks.json").filter(stack => /caller .*;.*hotSpot /.test(stack.map(f => f.name).join(";"))).length'
	assert_between "$output" 30 400
}
