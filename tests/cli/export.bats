#!/usr/bin/env bats
# perf data convert: pprof, the Firefox Profiler and JSON.

load helpers
load recordings

FORMATS=(pprof firefox json)

pprof() {
	go tool pprof -symbolize=none "$@" 2>pprof.log || fail "go tool pprof failed" "$(cat pprof.log)"
}

# pprof_flat FUNCTION ARGUMENT...: the function's own and cumulative values.
pprof_flat() {
	pprof -top -nodefraction=0 "${@:2}" | awk -v name="$1" '$6 == name { print $1 + 0, $4 + 0 }'
}

firefox_stacks() {
	python3 "$PROGRAMS/firefox-stacks.py" "$1"
}

# weight_of PATTERN <STACKS
weight_of() {
	grep -aE -- "$1" | awk -F '|' '{ sum += $NF } END { printf "%.0f\n", sum }'
}

# 300 page faults in alpha() and 200 in beta(), all in the inlined touch(). Short dumps all fit in the ring.
record_faults() {
	cp "$(program fault-shares.c "${FLAGS[@]}")" faults
	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 "$@" ./faults 300 200
}

# pprof_raw FILE: without the column that newer versions print after a line number.
pprof_raw() {
	pprof -raw "$1" | sed -E 's/(:[0-9]+):0 s=/\1 s=/'
}

# line_of SOURCE TEXT
line_of() {
	grep -nF -- "$2" "$PROGRAMS/$1" | cut -d : -f 1
}

require_off_cpu() {
	perf record -q -N --off-cpu -o "$TEST_DIR/probe.data" true 2>/dev/null || skip "needs the right to sample the kernel"
}

@test "pprof finds exact counts, inlined functions, lines, build ids and labels" {
	require_command go
	record_faults
	perf data convert --to-pprof p.pb.gz
	gzip -t p.pb.gz
	assert_equal "$(pprof_flat alpha p.pb.gz)" '0 300'
	assert_equal "$(pprof_flat beta -noinlines -sample_index=samples p.pb.gz)" '200 200'
	pprof_raw p.pb.gz >raw
	assert_file_matches raw '^samples/count page-faults_u/count\[dflt\]'
	assert_file_matches raw "M=1 touch .*/fault-shares.c:$(line_of fault-shares.c '= value;') "
	assert_file_matches raw "^ +alpha .*/fault-shares.c:$(line_of fault-shares.c 'touch(pages, count, 1)') "
	assert_file_matches raw "M=1 main .*/fault-shares.c:$(line_of fault-shares.c 'alpha(fresh_pages') "
	assert_file_matches raw "^1: .* $PWD/faults $(build_id faults) \[FN\]\[FL\]\[LN\]\[IN\]"
	assert_file_matches raw "host:\[$(uname -n)\] thread:\[faults\]"
	pid=$(perf script -F pid -G | awk 'NR == 1 { print $1 }')
	assert_file_matches raw "pid:\[$pid\] tid:\[$pid\]"
}

@test "pprof's addresses lead to the instructions, and a caller's to its call" {
	require_command go addr2line
	FLAGS=(-O0)
	record_faults --call-graph fp
	perf data convert --to-pprof p.pb.gz
	pprof_raw p.pb.gz | awk '$3 == "M=1" && $5 ~ /fault-shares/ { print $2, $5 }' >places
	assert_file_matches places ":$(line_of fault-shares.c 'alpha(fresh_pages')$"
	assert_equal "$(cut -d ' ' -f 1 places | addr2line -e faults | sed 's/ (discr.*//')" "$(cut -d ' ' -f 2 places)"
	pprof -disasm alpha p.pb.gz >listing
	assert_file_matches listing '^ +300 +300 +[0-9a-f]+: '
}

@test "each event has sample types of its own in pprof, and a track of its own in Firefox" {
	require_command go python3
	record_faults --call-graph fp -e minor-faults:u -e page-faults:u
	perf data convert --to-pprof p.pb.gz
	for type in page-faults_u minor-faults_u minor-faults_u_samples page-faults_u_3; do
		assert_equal "$(pprof_flat alpha -sample_index=$type p.pb.gz)" '0 300'
	done
	perf data convert --to-firefox f.json
	firefox_stacks f.json >stacks
	assert_equal "$(weight_of '^faults\|.*!beta;' <stacks)" 200
	assert_equal "$(weight_of '^faults \(minor-faults:u\)\|.*!beta;' <stacks)" 200
}

@test "off-CPU time is in nanoseconds for pprof, beside CPU time for Firefox, and named in JSON" {
	require_command go python3 jq
	require_off_cpu
	perf record -q -e cpu-clock --off-cpu --call-graph dwarf "$(program waiter.c -O2 -fomit-frame-pointer)" >/dev/null
	for format in "${FORMATS[@]}"; do
		perf data convert "--to-$format" "$format"
	done
	perf script -G -F event,period >periods
	blocked=$(awk '/offcpu/ { sum += $1 } END { printf "%.0f", sum / 1e6 }' periods)
	running=$(awk '/cpu-clock/ { sum += $1 } END { printf "%.0f", sum / 1e6 }' periods)
	assert_between "$blocked" 890 1e6

	pprof -raw pprof >raw
	assert_file_matches raw '^samples/count cpu/nanoseconds\[dflt\] off_cpu_samples/count off_cpu/nanoseconds'
	assert_between "$(pprof_flat nap -sample_index=off_cpu -unit=ms pprof | cut -d ' ' -f 2)" 890 $((blocked + 1))

	firefox_stacks firefox >stacks
	assert_between "$(weight_of '^waiter\|tracing-ms\|.*!main;.*!nap;.*;\[blocked\]\|' <stacks)" 890 $((blocked + 1))
	assert_between "$(grep -vF -e '[blocked]' -e '[waiting for CPU]' stacks | weight_of '\|tracing-ms\|')" $((running - 1)) $((running + 1))
	assert_equal "$(jq '.threads | length' firefox)" 1

	assert_between "$(jq '[.samples[] | select(.event == "offcpu-time").period] | add / 1e6' json)" \
		$((blocked - 1)) $((blocked + 1))
}

@test "the Firefox profile has the published shape, exact weights, inlined functions and lines" {
	require_command python3 jq
	record_faults
	perf data convert --to-firefox f.json
	firefox_stacks f.json >stacks
	line=$(line_of fault-shares.c '= value;')
	assert_equal "$(weight_of "^faults\|samples\|faults!_start;.*;faults!main;faults!alpha;faults!touch\|$line\|" <stacks)" 300
	assert_equal "$(weight_of . <stacks)" "$(perf script -G -F tid | wc -l)"
	assert_equal "$(jq -r '.libs[] | select(.name == "faults").codeId' f.json)" "$(build_id faults)"
	assert_between "$(jq '.meta.startTime / 1000 | floor' f.json)" $(($(stat -c %Y perf.data) - 180)) "$(date +%s)"
}

@test "the Firefox Profiler's own loader finds the same counts" {
	require_command node jq
	local cli=(node "$(consumers_folder)/node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js")
	[ -f "${cli[1]}" ] || skip "needs the npm packages that scripts/fetch-consumers installs"
	[ "$(node -p "parseInt(process.versions.node)")" -ge 20 ] || skip "needs Node.js 20 or later"
	record_faults
	perf data convert --to-firefox f.json

	# Its daemon's socket needs a short path. On a slow machine, load gives up waiting for a daemon that is fine.
	PROFILER_CLI_SESSION_DIR=$(mktemp -d /tmp/profiler.XXXXXX)
	export PROFILER_CLI_SESSION_DIR PROFILER_CLI_NO_SYMBOLICATE=1
	"${cli[@]}" load f.json --session only 3>&- || true
	list_functions() {
		"${cli[@]}" thread functions --json --session only >listed
	}
	wait_until list_functions || true
	"${cli[@]}" stop only
	rm -r "$PROFILER_CLI_SESSION_DIR"
	assert_equal "$(jq -c '[.functions[] | select(.nameWithLibrary | test("^faults!(alpha|beta|touch)$")) |
		[.name, .selfSamples, .totalSamples]] | sort' listed)" '[["alpha",0,300],["beta",0,200],["touch",500,500]]'
}

@test "JSON is upstream's, byte for byte" {
	require_peer 7.2
	for options in '' '-g --sample-cpu'; do
		# shellcheck disable=SC2086 # several words
		upstream_record perf.data -e page-faults:u -c 1 $options "$(program fault-shares.c -O0)" 30 20
		peer 7.2 data convert -f --to-json theirs.json
		perf data convert -f --to-json ours.json
		assert_file_matches ours.json '"symbol": "alpha"'

		# Among the loader's and libc's aliases, each program picks its own.
		for name in ours theirs; do
			sed -E '/"symbol"/ { N; /"dso": "(ld-|libc)/ s/"symbol": "[^"]*"/ALIAS/ }' $name.json >$name
		done
		assert_same_file ours theirs
	done
}

@test "JSON has a tracepoint's fields as upstream spells them" {
	require_peer 7.2
	require_tracepoint sched:sched_process_exec
	require_tracepoint syscalls:sys_enter_openat
	upstream_record perf.data -e sched:sched_process_exec,raw_syscalls:sys_enter,syscalls:sys_enter_openat \
		-e syscalls:sys_exit_openat cat /dev/null
	peer 7.2 data convert --to-json theirs.json
	perf data convert --to-json ours.json
	assert_file_matches ours.json '"event": "sched:sched_process_exec"'
	assert_file_matches ours.json '"args": "ARRAY\['
	grep -Ev '"(event|period|symbol)": ' ours.json >ours
	grep -v '"symbol": ' theirs.json >theirs
	assert_same_file ours theirs
}

@test "names with control characters, wide characters and broken UTF-8 stay text" {
	require_command go python3 jq
	name=$(printf 'a"\\\377\033b')
	cp "$(program fault-shares.c)" "$name"
	perf record -q -e page-faults:u -c 1 "./$name" 5
	for format in "${FORMATS[@]}"; do
		perf data convert "--to-$format" "$format"
	done
	pprof -raw pprof >raw
	grep -qF 'thread:[a"\\xff\x1bb]' raw
	firefox_stacks firefox >stacks
	assert_equal "$(jq -c '.threads[0].name' firefox)" '"a\"\\\\xff\u001bb"'
	assert_equal "$(jq -c '.samples[-1].comm' json)" '"a\"\\\\xff\u001bb"'
	iconv -f UTF-8 -t UTF-8 raw firefox json >/dev/null
}

@test "the result is the same at any thread count, and on stdout" {
	cp "$(program fault-shares.c)" faults
	perf record -q -e page-faults -c 1 --call-graph fp sh -c './faults 3000 2000 & ./faults 1000 4000; wait'
	for format in "${FORMATS[@]}"; do
		perf data convert --jobs 1 "--to-$format" "$format"
		perf data convert --jobs 4 "--to-$format" - >parallel
		assert_same_file parallel "$format"
	done
}

@test "a piped recording converts, and an empty one" {
	require_command go jq
	record_faults -o - >piped.data
	perf data convert --to-pprof p.pb.gz -i - <piped.data
	assert_equal "$(pprof_flat alpha p.pb.gz)" '0 300'
	perf data convert --to-json piped.json -i - <piped.data
	assert_equal "$(jq -r .headers.hostname piped.json)" "$(uname -n)"

	perf record -q -e dummy:u true
	perf data convert --to-json empty.json
	assert_equal "$(jq -c .samples empty.json)" '[]'
	perf data convert --to-pprof empty.pb.gz
	pprof -raw empty.pb.gz >raw
	assert_file_matches raw '^Samples:'
	run perf data convert --to-firefox empty
	assert_failure
	assert_output_contains 'has no samples'
	[ ! -e empty ]
}

@test "recordings of other machines convert with all their samples" {
	require_samples
	require_command go python3 jq
	for name in armv7-3.4 callgraph-3.8 fibo.compressed2.pipe; do
		samples=$(awk -v file="$name.data" '$1 == file { print $2 }' "$PERF_SAMPLES/INDEX.tsv")
		for format in "${FORMATS[@]}"; do
			perf data convert -f -i "$PERF_SAMPLES/$name.data" "--to-$format" "$format"
		done
		assert_equal "$(jq '.samples | length' json)" "$samples"
		firefox_stacks firefox >stacks
		assert_equal "$(jq '[.threads[].samples.length] | add' firefox)" "$samples"
		assert_equal "$(pprof -raw pprof | sed -n '/^Samples:/,/^Locations/ s/^\([ 0-9]*\):.*/\1/p' |
			awk '{ for (i = 1; i < NF; i += 2) sum += $i } END { print sum }')" "$samples"
	done
}

@test "only JSON needs --force, and a replaced file keeps its mode and its links" {
	craft perf.data plain
	echo old >real
	chmod 640 real
	ln -s real out
	run perf data convert --to-json out
	assert_failure
	assert_output_contains --force
	assert_equal "$(cat real)" old
	for options in '--force --to-json' --to-firefox --to-pprof; do
		echo old >real
		# shellcheck disable=SC2086 # several words
		perf data convert $options out
		refute_file_matches real '^old$'
		assert_equal "$(stat -c '%a %F' real out)" $'640 regular file\n777 symbolic link'
	done
	assert_equal "$(echo *)" 'out perf.data real'
}

@test "a conversion that fails loses nothing" {
	record_faults
	cp perf.data copy.data
	echo old >out
	for format in "${FORMATS[@]}"; do
		run bash -c "trap '' XFSZ; ulimit -f 0; perf data convert -f --to-$format out 2>&1 | cat; exit \${PIPESTATUS[0]}"
		assert_failure
		assert_output_contains 'cannot write out'
		run perf data convert -f "--to-$format" out -i faults
		assert_failure
		run perf data convert -f "--to-$format" ./perf.data
		assert_failure
		assert_output_contains 'the recording itself'
		run perf data convert "--to-$format" no/such/folder
		assert_failure
		assert_output_contains 'cannot create no/such/folder'
	done
	assert_equal "$(cat out)" old
	assert_same_file perf.data copy.data
	assert_equal "$(echo *)" 'copy.data faults out perf.data'
}

@test "it takes exactly one format" {
	for options in '' '--to-json a --to-pprof b' '--to-json a --all' '--to-pprof a --tod' '--to-json='; do
		# shellcheck disable=SC2086 # several words
		run perf data convert $options
		assert_status 129
	done
	assert_equal "$(ls)" ''
}

@test "the script of perf-fleet(7) delivers every piece, and keeps those that are refused" {
	require_command go python3 curl
	mkdir pieces store
	awk '/^#!\/bin\/sh/, /^done/' "$SOURCE_ROOT/Documentation/perf-fleet.adoc" >send-profiles
	perf record -q -e cpu-clock -F 49 -g -k monotonic --switch-output=300ms --switch-max-files 3000 \
		-o pieces/perf.data "$(program two-loops.c)" 900
	pieces=(pieces/*)
	samples=$(for piece in "${pieces[@]}"; do perf script -G -F tid -i "$piece"; done | wc -l)
	assert_between ${#pieces[@]} 2 3000

	background env -C store python3 "$PROGRAMS/profile-store.py"
	wait_until test -e store/port
	send=(env no_proxy=127.0.0.1 sh send-profiles pieces "http://127.0.0.1:$(cat store/port)")
	run "${send[@]}"
	assert_failure
	assert_equal "$(echo pieces/perf.data.*)" "${pieces[*]}"
	"${send[@]}"
	assert_equal "$(ls pieces)" ''
	assert_equal "$(grep -cE '^/ingest\?name=perf&format=pprof&from=[0-9]+&until=[0-9]+$' store/requests)" ${#pieces[@]}
	pprof -top -sample_index=samples -tagfocus "host=$(uname -n)" store/*.pb.gz >top
	assert_file_matches top " of $samples total"
	assert_file_matches top ' heavy_loop$'
}
