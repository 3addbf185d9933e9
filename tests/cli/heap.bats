# record --heap and flame --heap, on programs that allocate known amounts. --heap=1 samples every block.
# shellcheck disable=SC2016 # inner shells expand their scripts

load helpers

setup() {
	common_setup
	HEAP=$(program known-heap.c)
	mkdir -m 1777 "$TEST_DIR/tmp"
	export TMPDIR=$TEST_DIR/tmp
}

# sum_by_leaf EVENT PATTERN: from the text of script -F event,period,ip,sym, on one line.
sum_by_leaf() {
	awk -v event="$1:" -v pattern="$2" '
		/heap-(allocated|live):/ { bytes = $2 == event ? $1 : 0; next }
		bytes && $2 ~ pattern { sums[$2] += bytes }
		{ bytes = 0 }
		END { for (name in sums) printf "%s %.0f\n", name, sums[name] }' | LC_ALL=C sort | xargs
}

# bytes EVENT PATTERN [OPTION...]: of each function that allocated.
bytes() {
	perf script --no-inline -F event,period,ip,sym "${@:3}" | sum_by_leaf "$1" "$2"
}

require_jemalloc() {
	[ -e "$(gcc -print-file-name=libjemalloc.so)" ] || skip "needs jemalloc"
}

assert_family_is_seen() {
	assert_equal "$(bytes heap-live ^by_)" "by_aligned_alloc 6006 by_calloc 2002 by_malloc 1001 by_mallocx 9009 \
by_memalign 5005 by_posix_memalign 8008 by_realloc 3003 by_reallocarray 4004 by_valloc 7007"
	assert_equal "$(bytes heap-allocated ^by_)" "by_aligned_alloc 12012 by_calloc 4004 by_malloc 3003 by_mallocx 18036 \
by_memalign 10010 by_posix_memalign 16016 by_realloc 6020 by_reallocarray 8008 by_valloc 14014"
}

assert_new_is_seen() {
	assert_equal "$(bytes heap-live ^by_)" "by_aligned 2048 by_array 3003 by_new 1001 by_nothrow 4004 by_plugin 5005"
	assert_equal "$(bytes heap-allocated ^by_)" "by_aligned 4096 by_array 6006 by_new 2002 by_nothrow 8008 by_plugin 5005"
}

@test "each function of the malloc family counts once, for its caller, with whole stacks" {
	run perf record --heap=1 "$(program known-heap.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)" family
	assert_success
	assert_output_contains "($((23 + 9)) samples)"
	assert_output_contains "100.0% of the stacks are whole"
	refute_output_matches "Warning|process memory"
	assert_family_is_seen
	assert_equal "$(perf evlist | xargs)" "heap-allocated heap-live"
	perf record --heap=1 --call-graph fp "$HEAP" family
	assert_family_is_seen
}

@test "annotate puts the bytes on the call" {
	for flag in -fplt -fno-plt; do
		perf record --heap=1 "$(program known-heap.c $flag)" family
		run perf annotate --stdio by_valloc
		assert_equal "$(grep -cE '^ +100\.00 :.* (call|bl)' <<<"$output")" 2
	done
}

@test "each form of new counts once, also after an exception" {
	perf record --heap=1 "$(program known-heap-new.cc -std=c++17)"
	assert_new_is_seen
}

@test "jemalloc gives the same, linked or preloaded" {
	require_jemalloc
	perf record --heap=1 "$(program known-heap.c -ljemalloc)" family
	assert_family_is_seen
	perf record --heap=1 "$(program known-heap-new.cc -std=c++17 -ljemalloc)"
	assert_new_is_seen
	perf record --heap=1 sh -c 'LD_PRELOAD=$LD_PRELOAD:libjemalloc.so.2 MALLOC_CONF=stats_print:true "$0" family 2>statistics' "$HEAP"
	assert_file_matches statistics 'jemalloc statistics'
	assert_family_is_seen
}

@test "musl gives the same" {
	require_command musl-gcc
	perf record --heap=1 "$(COMPILER=musl-gcc program known-heap.c)" family
	assert_family_is_seen
}

@test "a stack is whole past pages that were never used" {
	printf '%s\n' 5.14 "$(uname -r)" | sort -CV || skip "needs MADV_POPULATE_READ of Linux 5.14"
	run perf flame --heap -o - "$(program known-heap.c -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)" sparse
	assert_output_matches ';_start;.*;main;below_unused_stack;leak_large 1000000$'
}

@test "the user's own LD_PRELOAD stays, behind ours" {
	require_no_sanitizer "it must be the first library"
	run env LD_PRELOAD=libm.so.6 perf record -q --heap sh -c 'echo $LD_PRELOAD'
	assert_output_matches "^$TMPDIR/perf-heap-[0-9]+/[0-9a-f]+\.so:libm\.so\.6$"
}

@test "Rust's default allocator is seen" {
	require_command rustc
	perf record --heap "$(program known-heap-rust.rs)"
	assert_between "$(perf flame -e heap-live -o - | awk '/::leak;/ { sum += $NF } END { print sum }')" 30000000 30010000
	assert_between "$(perf flame -o - | awk '/::churn;/ { sum += $NF } END { print sum }')" 20000000 20010000
	run perf flame -e heap-live -o -
	refute_output_contains churn
}

@test "threads, forks and execs keep their own blocks, for upstream too" {
	perf record --heap=1 "$HEAP" tasks
	local names='^(in_|before_|by_)' live="in_child 4444 in_parent 1111 in_thread 17776"
	assert_equal "$(bytes heap-allocated "$names")" "before_exec 3333 by_malloc 4004 $live"
	assert_equal "$(bytes heap-live "$names")" "$live"
	assert_equal "$(bytes heap-live "$names" --comms worker)" "in_thread 17776"
	for version in 7.2 6.1; do
		require_peer $version
		assert_equal "$(peer $version script --no-inline -F event,period,ip,sym --comms worker | sum_by_leaf heap-live "$names")" \
			"in_thread 17776"
	done
}

@test "a leak in an unloaded library keeps its name, although another takes its place" {
	local plugin=(known-heap-new.cc -std=c++17 -shared -fPIC)
	cp "$(program "${plugin[@]}" -DSITE=by_first)" first.so
	cp "$(program "${plugin[@]}" -DSITE=by_other)" other.so
	perf record --heap=1 "$HEAP" plugins ./first.so ./other.so ./other.so
	assert_equal "$(bytes heap-live ^by_)" "by_first 5005 by_other 10010"
}

# For these two the standard deviation is about 3.4 MB, so the bounds are six of those.
@test "sampled sizes are near the planted ones, for an ordinary user" {
	require_unprivileged_profiling
	chmod 777 . "$HOME"
	as_user prlimit --memlock=65536 perf record --heap "$HEAP" planted
	read -r _ churned _ large _ small <<<"$(bytes heap-allocated _ -f)"
	assert_between "$small" 80000000 120000000
	assert_between "$churned" 8000000 48000000
	assert_equal "$large" 100000000
	assert_equal "$(bytes heap-live _ -f)" "leak_large $large leak_small $small"
}

@test "a flood of large blocks waits for a small ring, and loses nothing" {
	run perf record --heap -m 256K "$HEAP" flood 1000
	assert_output_contains "whole (1000 of 1000)"
	refute_output_contains lost
	assert_equal "$(bytes heap-allocated _)" "leak_large 1000000000"
	assert_equal "$(bytes heap-live _)" ""
}

@test "--time takes heap-live at that moment, and the summary names the peak" {
	perf record --heap -k monotonic "$HEAP" phases >clock 2>summary
	local before during after names='leak|temporary'
	read -r before during after <<<"$(xargs <clock)"
	assert_equal "$(bytes heap-live "$names")" "leak_large 2000000"
	assert_equal "$(bytes heap-live "$names" --time ",$before")" ""
	for span in ",$during" "$during" "$during,$during" "$(grep -oP -- '--time \K[0-9.]+' summary)"; do
		assert_equal "$(bytes heap-live "$names" --time "$span")" "leak_large 1000000 temporary 50000000"
	done
	assert_equal "$(bytes heap-live "$names" --time "$during,$after")" "leak_large 1000000"
	assert_equal "$(bytes heap-live "$names" --time 0%-100%)" "leak_large 2000000"
	assert_equal "$(bytes heap-allocated "$names" --time "$after,")" "leak_large 1000000"
	run perf report --stdio --no-children -g none -F period,sym --time ",$during"
	assert_equal "$(grep -c ' 50000000 .* temporary' <<<"$output")" 2
}

@test "report, diff, flame and the exports have the same bytes, also from a pipe" {
	perf record --heap=1 -o - "$HEAP" family | perf inject -o perf.data
	perf record --heap=1 -z -o tasks.data "$HEAP" tasks
	run perf report --stdio --no-children -g none -F period,samples,sym
	assert_output_matches "^# Samples: 9 +of event 'heap-live'"
	assert_output_matches '^ +9009 +1 +\[\.\] by_mallocx'
	run perf diff perf.data tasks.data
	assert_output_matches "heap-live"
	assert_output_matches '\+[0-9.]+%.* in_thread'
	run perf flame -e heap-live -o -
	assert_output_matches ';main;family;by_valloc 7007$'
	perf data convert --to-json samples.json
	assert_equal "$(grep -c '"timestamp"' samples.json)" $((23 + 9))
	perf data convert --to-firefox firefox.json
	assert_file_matches firefox.json heap-live
	require_command go
	perf data convert --to-pprof heap.pprof
	run go tool pprof -top -unit B -sample_index heap-live heap.pprof
	assert_output_matches '^ +9009B .* by_mallocx$'
}

@test "flame --heap records and draws either event" {
	run perf flame --heap=1 -o - "$HEAP" family
	assert_output_matches '^known-heap;_start;.*;by_valloc 14014$'
	run perf flame -e heap-live -o - "$HEAP" phases
	assert_output_matches ';leak_large 2000000$'
	refute_output_contains temporary
	perf flame --heap "$HEAP" phases
	assert_file_matches <(page_names flame.html) '"name":"heap-live"'
	perf record -e page-faults -c 1 true
	run perf flame --heap
	assert_failure
	assert_output_contains "record with --heap"
}

@test "other events and --off-cpu go with it" {
	require_root
	perf record --heap=1 --off-cpu -e page-faults/period=1/ "$HEAP" tasks
	assert_equal "$(perf script -F event -G | tr -d ' ' | sort -u | xargs)" "heap-allocated: heap-live: offcpu-time: page-faults/period=1/:"
	assert_equal "$(bytes heap-live ^in_)" "in_child 4444 in_parent 1111 in_thread 17776"
}

@test "frees are seen while sampling is off, and each piece has what is in use" {
	mkfifo control ack
	background perf record --heap --switch-output --control fifo:control,ack "$HEAP" linger stop
	tell() { echo "$1" >control && head -c 5 ack >/dev/null; }
	has_samples() { perf script -F event,ip,sym 2>/dev/null | grep -q temporary; }
	wait_until has_samples
	tell snapshot
	tell disable
	touch stop
	wait "$PID"
	local pieces=(perf.data.2*)
	assert_equal "$(bytes heap-live 'leak|temporary' -i "${pieces[0]}")" "leak_large 1000000 temporary 50000000"
	assert_equal "$(bytes heap-live 'leak|temporary' -i "${pieces[1]}")" "leak_large 1000000"
}

@test "a running program's blocks count as not freed at Ctrl-C" {
	background perf record --heap=1 sh -c 'exec sleep 100'
	has_run() { perf script -F comm 2>/dev/null | grep -q sleep; }
	wait_until has_run
	kill -INT "$PID"
	wait "$PID"
	assert_equal "$(perf script -G -F comm,event | grep heap-live | sort -u | xargs)" "sleep heap-live:"
}

@test "a recorder that is killed leaves what was in use then, also through inject" {
	background perf record --heap "$HEAP" linger stop
	local recorder=$PID names='leak|temporary' planted="leak_large 1000000 temporary 50000000"
	has_both() { [ "$(bytes heap-allocated "$names" 2>/dev/null)" = "$planted" ]; }
	wait_until has_both
	kill -KILL "$recorder"
	wait "$recorder" || true
	touch stop
	assert_equal "$(bytes heap-live "$names" --comms known-heap)" "$planted"
	run perf flame -e heap-live -o -
	assert_output_matches ';main;.*temporary 50000000$'
	perf inject -i perf.data -o mended.data
	run perf report -i mended.data --stdio --no-children -g none -F period,sym
	assert_equal "$(grep -c ' 50000000 .* temporary' <<<"$output")" 2
}

@test "what cannot work is refused before the command starts" {
	refused() {
		run perf record --heap "${@:2}"
		assert_failure
		assert_output_contains "$1"
		[ ! -e perf.data ]
	}
	local static
	static=$(program known-counts.c -static)
	refused "linked statically" "$static" say=perf.data
	printf '#!%s say=perf.data\n' "$static" >script
	chmod +x script
	refused "linked statically" ./script
	refused "allocator built in" "$(program known-counts.c -Wl,--defsym=malloc=store,-E)" say=perf.data
	refused "sanitizer" "$(program known-counts.c -fsanitize=address)" say=perf.data
	refused "only on a command that perf starts" -p $$
	refused "only on a command that perf starts"
	refused "does not work with --no-inherit" -i true
	refused "does not work with --overwrite" --overwrite true
	refused "bytes between samples" --heap=0 true
	refused "come from 'perf record --heap'" -e heap-live true
}

@test "children that it cannot see are named" {
	run perf record --heap sh -c '"$0"; env -i /bin/true; "$1" child' "$(program known-counts.c -static)" "$HEAP"
	assert_success
	assert_output_contains "did not see what these programs allocated: known-counts, true."
}

@test "the library is never taken from a folder that others can write" {
	mkdir -m 777 "$TMPDIR/perf-heap-$(id -u)"
	run perf record -q --heap sh -c 'echo $LD_PRELOAD'
	assert_output_matches '^/.*/perf-heap-[0-9]+/[0-9a-f]+\.so$'
	refute_output_contains "$TMPDIR"
}

@test "nor from one that others can move away" {
	mkdir -p open/own theirs
	chmod 777 open
	local places=(open open/own)
	if chown 12345 theirs 2>/dev/null; then places+=(theirs); fi
	for place in "${places[@]}"; do
		TMPDIR=$PWD/$place run perf record -q --heap sh -c 'echo $LD_PRELOAD'
		assert_output_matches '^/.*/perf-heap-[0-9]+/[0-9a-f]+\.so$'
		refute_output_contains "$PWD"
	done
}
