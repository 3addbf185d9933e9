#!/usr/bin/env bats
# A breakpoint on the counter of known-calls.c gives 1000 samples whose stacks are listed at the top of that file.
# shellcheck disable=SC2154 # bats' run sets stderr

load helpers
load recordings

setup_file() {
	common_setup
	cp "$(program known-calls.c -O0)" .
	has_breakpoints || return 0
	perf record -q -e mem:counter:w -g --sample-cpu -o known.data ./known-calls >threads
	perf record -q -e mem:counter:w -g -o maze.data ./known-calls 1000 >/dev/null
}

setup() {
	common_setup
	FILES=$BATS_FILE_TMPDIR/work
}

# use known|maze: as perf.data.
use() {
	[ -e "$FILES/maze.data" ] || skip "needs hardware breakpoints"
	cp "$FILES/$1.data" perf.data
}

# rows OPTION...: the rows without graphs, on one line, with "; " between them.
rows() {
	perf report -q -g none "$@" | squeeze | sed -z 's/\n$//; s/\n/; /g'
}

# counts KEYS OPTION...: rows that start with their number of samples.
counts() {
	rows --no-children -F "samples,$1" "${@:2}"
}

# graph FUNCTION OPTION...: the lines under the function's row, without their margin.
graph() {
	perf report -q -s dso,sym -S "$1" "${@:2}" | sed -E '1d; s/ +$//; s/^ {11,12}//; /^$/d'
}

# id_of THREAD 2|3: its pid or tid.
id_of() {
	awk -v name="$1" -v field="$2" '$1 == name { print $field }' "$FILES/threads"
}

line_of() {
	echo "known-calls.c:$(grep -n "/\* in $1 \*/" "$PROGRAMS/known-calls.c" | cut -d : -f 1)"
}

# refused MESSAGE OPTION...
refused() {
	run perf report "${@:2}"
	assert_failure
	assert_output_contains "$1"
}

# like_upstream OPTION...: the same rows with the same graphs, in any order of rows that tie.
like_upstream() {
	# shellcheck disable=SC2016 # awk's fields
	local blocks='/^#|^$/ { next } { is_row = /^ {1,10}[0-9]/; $1 = $1 } { printf "%s%s", is_row ? "\n" : " / ", $0 }'
	echo "report $*"
	blocks=${blocks/ \{1,10\}/  ? ? ? ? ? ? ? ? ?}
	# Or 7.2 gives another kernel's addresses the names of this one.
	local foreign=()
	[[ $* != *"$PERF_SAMPLES"/* ]] || foreign=(--kallsyms /dev/null)
	peer 7.2 report --stdio -f "${foreign[@]}" "$@" 2>/dev/null | awk "$blocks" | sed -E "${BLUR:-}" | sort >theirs
	perf report -f "$@" 2>/dev/null | awk "$blocks" | sed -E "${BLUR:-}" | sort >ours
	assert_same_file ours theirs
}

@test "the default table has children, self, command, binary and symbol" {
	use known
	run perf report --stdio -g none --no-inline
	assert_success
	assert_output_contains "# Samples: 1000  of event 'mem:counter:w'"
	assert_output_contains '# Event count (approx.): 1000'
	assert_output_contains '# Total Lost Samples: 0'
	assert_output_matches '^# Children      Self  Command  Shared Object  Symbol *$'
	assert_equal "$(grep known-calls <<<"$output")" "\
    51.00%     0.00%  alpha    known-calls    [.] thread_main
    51.00%     0.00%  alpha    known-calls    [.] run_alpha
    50.00%    10.00%  alpha    known-calls    [.] outer
    49.00%     0.00%  beta     known-calls    [.] thread_main
    49.00%     0.00%  beta     known-calls    [.] run_beta
    45.00%    15.00%  beta     known-calls    [.] recurse
    41.00%    41.00%  alpha    known-calls    [.] leaf
    30.00%    30.00%  beta     known-calls    [.] leaf
     4.00%     4.00%  beta     known-calls    [.] wrapper
     1.00%     0.00%  alpha    known-calls    [.] rare"
}

@test "each sort key groups the samples by its value" {
	use known
	assert_equal "$(counts comm)" '510 alpha; 490 beta'
	assert_equal "$(counts dso)" '1000 known-calls'
	assert_equal "$(counts sym)" '710 [.] leaf; 150 [.] recurse; 100 [.] outer; 40 [.] wrapper'
	assert_equal "$(counts pid)" "510 $(id_of alpha 3):alpha; 490 $(id_of beta 3):beta"
	assert_equal "$(counts tid)" "$(counts pid)"
	assert_equal "$(counts tgid | cut -d : -f 1)" "1000 $(id_of alpha 2)"
	assert_equal "$(counts host)" "1000 $(uname -n)"
	assert_equal "$(counts srcfile)" '1000 known-calls.c'
	assert_equal "$(counts srcline)" \
		"710 $(line_of leaf); 150 $(line_of recurse); 100 $(line_of outer); 40 $(line_of folded_in)"
	assert_equal "$(counts parent -p '^r')" '500 run_alpha; 450 recurse; 40 run_beta; 10 rare'
	assert_equal "$(counts parent -p outer)" '500 [other]; 500 outer'
	assert_equal "$(counts sym -p outer -x)" '400 [.] leaf outer; 100 [.] outer outer'
}

@test "the cpu and time keys agree with script" {
	use maze
	assert_equal "$(counts cpu)" '3000 -001'
	use known
	assert_equal "$(counts cpu | tr ';' '\n' | squeeze | sort)" \
		"$(perf script -F cpu | tr -d '[]' | sort | uniq -c | squeeze | sort)"
	assert_equal "$(counts time --time-quantum 1ms | tr ';' '\n' | squeeze | sort)" \
		"$(perf script -F time | sed 's/...:/000/' | uniq -c | squeeze | sort)"
}

@test "-F, -n and --sort choose the columns and the order" {
	use known
	assert_equal "$(rows -s comm -n --show-total-period --no-children)" '51.00% 510 510 alpha; 49.00% 490 490 beta'
	assert_equal "$(rows -s comm --show-cpu-utilization --no-children -c beta)" '49.00% 0.00% 49.00% beta'
	assert_equal "$(rows -s comm -F +period --no-children)" '51.00% 510 alpha; 49.00% 490 beta'
	assert_equal "$(rows -F sym,overhead --no-children)" \
		'[.] leaf 71.00%; [.] outer 10.00%; [.] recurse 15.00%; [.] wrapper 4.00%'
	assert_equal "$(rows -s +srcfile --no-children -S outer)" '10.00% alpha known-calls known-calls.c'
	assert_equal "$(rows -F overhead_children,overhead,sym -S recurse,rare)" \
		'45.00% 15.00% [.] recurse; 1.00% 0.00% [.] rare'
}

@test "a long table has script's sums, in the order that sort gives" {
	require_command python3
	craft perf.data varied
	perf script -F period,ip,dso | awk '{
		mapped = $3 ~ /demo/
		address = mapped ? substr($2, length($2) - 2) : $2
		row = (mapped ? "demo" : "[unknown]") ",[.] 0x" substr("0000000000000000", length(address) + 1) address
		sums[row] += $1
	} END { for (row in sums) print sums[row] "," row }' >rows
	assert_between "$(wc -l <rows)" 10000 20000

	# The shares order as the period does. With them, the ranks of a row fill more than one word.
	perf report -q -t , -F overhead_children,overhead,overhead_us,period,dso,sym | cut -s -d , -f 4- >actual
	LC_ALL=C sort -t , -k 1,1nr -k 2 rows >expected
	assert_same_file actual expected
	perf report -q -t , -F dso,sym,period | awk -F , 'NF { print $3 "," $1 "," $2 }' >actual
	LC_ALL=C sort -t , -k 2 rows >expected
	assert_same_file actual expected
}

@test "address zero, which is written shorter, does not set its column's width" {
	require_command python3
	craft perf.data from-zero
	assert_equal "$(perf report -q -F sym,period | grep .)" "\
  [.] 0000000000000000            1000
  [.] 0x0000000000000010          1000"
}

@test "graph and fractal trees, from callers and from callees" {
	use known
	assert_equal "$(graph leaf --no-children)" "\
|
---leaf
   |
   |--40.00%--outer
   |          run_alpha
   |          thread_main
   |
   |--30.00%--recurse
   |          recurse
   |          recurse
   |          run_beta
   |          thread_main
   |
    --1.00%--rare
              run_alpha
              thread_main"
	assert_equal "$(graph run_alpha -g fractal,5,caller)" "\
|
---run_alpha
   |
   |--98.04%--outer
   |          |
   |           --100.00%--leaf
    --1.96%--[...]"
}

@test "flat and folded chains, their values, limits and units" {
	use known
	assert_equal "$(graph recurse -g folded,count)" "\
300 recurse;recurse;recurse;leaf
150 thread_main;run_beta;recurse;recurse"
	assert_equal "$(graph leaf -g folded,0,2,callee,period --max-stack 2)" $'400 leaf;outer;[cut stack]\n300 leaf;recurse;[cut stack]'
	assert_equal "$(graph outer --no-children -g flat -G | squeeze | xargs)" '10.00% thread_main run_alpha outer'
	assert_equal "$(graph outer --no-children -g folded,srcline --max-stack 1)" "10.00% outer $(line_of outer);[cut stack]"
}

@test "inlined functions are frames unless --no-inline is given" {
	use known
	assert_equal "$(graph run_beta -g folded | tail -1)" '4.00% run_beta;wrapper;folded_in (inlined)'
	assert_equal "$(graph run_beta -g folded --no-inline | tail -1)" '4.00% run_beta;wrapper'
	assert_equal "$(rows -F children,sym -S folded_in --no-inline --inline)" '4.00% [.] folded_in (inlined)'
}

@test "children and every chain match an independent count over many distinct stacks" {
	use maze
	expect() { command -p python3 -S "$PROGRAMS/expected-graphs.py" "$1"; }
	chains() {
		perf report -q -t , -F period,comm,sym -g "folded,0,period,$1" "${@:2}" |
			awk -F , 'NF == 3 { row = $2 " " substr($3, 5) } NF == 1 { print row, $0 }' | LC_ALL=C sort
	}
	perf script -F comm,period,ip,sym >samples

	rows -s comm,sym | tr ';' '\n' | sed 's/ \[\.\]//' | squeeze | LC_ALL=C sort >ours
	expect sums <samples >expected
	assert_same_file ours expected
	for order in caller callee; do
		chains $order --children >ours
		expect $order <samples >expected
		assert_same_file ours expected

		chains $order --no-children >ours
		expect self-$order <samples >expected
		assert_between "$(wc -l <expected)" 1000 3000
		assert_same_file ours expected

		perf report -q -t , -F period,comm,sym --no-children -g graph,0,period,$order | expect tree >ours
		assert_same_file ours expected
	done
}

@test "rows and graphs are upstream's" {
	require_peer 7.2
	use known
	for style in graph fractal folded,count; do
		like_upstream --no-inline -g "$style,caller"
		like_upstream --no-inline -g "$style,callee" --no-children
	done
	like_upstream --no-inline -g flat -n --percent-limit 20
	like_upstream --no-inline -g none -s pid,cpu,dso
	like_upstream -g none --hierarchy --no-children
	assert_equal "$(perf report --stats | squeeze)" "$(peer 7.2 report --stats | squeeze)"
}

@test "--percent-limit hides rows, and branches unless -g has a threshold" {
	use known
	assert_equal "$(counts sym --percent-limit 15)" '710 [.] leaf; 150 [.] recurse'
	assert_equal "$(graph leaf -g folded,count,callee --max-stack 2 --percent-limit 35)" '400 leaf;outer;[cut stack]'
	assert_equal "$(graph leaf -g folded,0.5 --percent-limit 35 | wc -l)" 3
	assert_equal "$(rows -H -s comm,sym --percent-limit 35)" '51.00% alpha; 41.00% [.] leaf; 49.00% beta'
}

@test "each filter selects its samples" {
	use known
	assert_equal "$(counts sym --comms alpha)" '410 [.] leaf; 100 [.] outer'
	assert_equal "$(counts comm --tid "$(id_of beta 3)")" '490 beta'
	assert_equal "$(counts dso --pid "1,$(id_of beta 2)")" '1000 known-calls'
	assert_equal "$(counts comm --symbols 'operator<,outer,f<a, b>,wrapper')" '100 alpha; 40 beta'
	assert_equal "$(counts dso --dsos libc.so.6,known-calls)" '1000 known-calls'
	assert_equal "$(counts dso --dsos libc.so.6)" ''
	assert_equal "$(counts comm -d "$FILES/known-calls")" '510 alpha; 490 beta'
	printf '\xef\xbb\xbfouter\r\n\r\nwrapper' >list
	assert_equal "$(counts comm -S file://list)" '100 alpha; 40 beta'
	assert_equal "$(rows -F overhead,comm -S leaf --percentage relative)" '57.75% alpha; 42.25% beta'

	cpu=$(perf script -F cpu | tr -d '[] ' | sed -n 1p)
	assert_equal "$(counts cpu -C $((10#$cpu)))" "$(perf script -F cpu | grep -c "$cpu") $cpu"
	start=$(perf script --ns -c beta -F time | tr -d ': ' | sed -n 1p)
	assert_equal "$(rows -F overhead,comm --time "$start,")" '100.00% beta'
	assert_equal "$(counts comm --time ",$start")" '510 alpha; 1 beta'
	assert_equal $(($(rows -F samples --time 50%/1) + $(rows -F samples --time 50%-100%))) 1000

	run perf report -c alpha
	assert_output_contains '# comm: alpha'
	refute_output_contains Command
	run --separate-stderr perf report -c nobody
	assert_stderr_contains 'no sample passes the filters'
}

@test "--group puts events side by side" {
	use known
	perf record -q -e '{mem:counter:w,mem:leaf:x}' "$FILES/known-calls" >/dev/null
	assert_equal "$(counts comm)" '510 2 alpha; 490 1 beta'
	assert_equal "$(counts comm --no-group)" '510 alpha; 490 beta; 2 alpha; 1 beta'
	perf record -q -e mem:counter:w -e mem:leaf:x "$FILES/known-calls" >/dev/null
	assert_equal "$(counts comm)" '510 alpha; 490 beta; 2 alpha; 1 beta'
	assert_equal "$(rows -s comm --group)" '51.00% 66.67% alpha; 49.00% 33.33% beta'
	assert_equal "$(perf report -q -s comm --group -t , | sed -n 1p)" '51.00%,66.67%,alpha'
}

@test "-T lists the counts of threads" {
	use known
	run --separate-stderr perf report -T
	assert_stderr_contains 'Record with -s'

	perf record -q -s -e mem:counter:w "$FILES/known-calls" | awk '{ print $2, $3, $1 == "alpha" ? 510 : 490 }' >expected
	perf report -T | sed '1,/PID  *TID  *mem:counter:w$/d' | awk '/^ / && $3' | squeeze >ours
	# The kernel reports nothing for the one thread that ends up with the original events.
	assert_between "$(wc -l <ours)" 1 2
	assert_equal "$(grep -Fxf ours expected | sort)" "$(sort ours)"
}

@test "--hierarchy nests the keys" {
	use known
	assert_equal "$(perf report -H -s comm,sym -g none | sed -n '/Overhead/,$p')" "\
#    Overhead  Command / Symbol
# ...........  ................
#
    51.00%     alpha
       41.00%     [.] leaf
       10.00%     [.] outer
    49.00%     beta
       30.00%     [.] leaf
       15.00%     [.] recurse
        4.00%     [.] wrapper"
	run perf report -H -s comm,sym -n -t ,
	assert_output_contains $'# Overhead,Samples,Command / Symbol\n51.00%,510,alpha\n'
}

@test "-t separates fields, and -w sets and clips columns" {
	use known
	run perf report --no-children -g none -t -
	assert_output_contains $'# Overhead-Command-Shared Object-Symbol\n41.00%-alpha-"known-calls"-[.] leaf\n'
	run perf report --no-children -g none -w 0,3,20,6
	assert_output_contains $'# Overhead  Com  Shared Object         Symbol\n'
	assert_output_contains $'    41.00%  alp  known-calls           [.] le\n'
}

@test "--header, --header-only, --stats and -D" {
	use known
	run perf report --header-only
	assert_output_contains "# hostname : $(uname -n)"
	assert_output_matches '^# cmdline : .*record .*known-calls'
	refute_output_matches '^[^#]'
	header=$output
	run perf report --header
	assert_output_contains "$header"
	assert_output_matches '41.00%.* leaf$'
	run perf report --stats
	assert_output_matches '^ +SAMPLE events: +1000 '
	assert_output_matches '^ +EXIT events: +3 '
	perf report -D >dump
	assert_equal "$(grep -c 'PERF_RECORD_SAMPLE(' dump)" 1000
	assert_equal "$(grep -c "thread: beta:$(id_of beta 3)" dump)" 490
}

@test "branches, memory accesses, tracepoints and groups of other machines are upstream's" {
	require_peer 7.2
	require_samples
	# Upstream prints cycles as a signed 16-bit number, and an empty branch as the hypervisor's.
	BLUR='s/-23395/42141/; s/\[H\]/[.]/g' like_upstream -i "$PERF_SAMPLES/branch-4.14.data" -n
	like_upstream -i "$PERF_SAMPLES/branch-4.14.data" -b -s dso_from,dso_to,mispredict,abort,in_tx
	like_upstream -i "$PERF_SAMPLES/branch-4.14.data" --no-branch-stack -s comm,dso
	like_upstream -i "$PERF_SAMPLES/weight_struct.data" --mem-mode -s local_weight,mem,dso,snoop,tlb,locked,blocked
	like_upstream -i "$PERF_SAMPLES/group_desc-4.14.data" -s comm,dso -n
	like_upstream -i "$PERF_SAMPLES/callgraph-3.8.data" -s comm,dso -g none
	like_upstream -i "$PERF_SAMPLES/callgraph-3.8.data" -s comm,dso -g none --no-children -d chrome,libc-2.15.so
	like_upstream -i "$PERF_SAMPLES/systemwide.1-3.8.data" -s pid,cpu --show-cpu-utilization -C 1-2
	BLUR='/eventheader_/d; s/(next_prio=).*/\1/' like_upstream -i "$PERF_SAMPLES/tracepoints.data" -s comm,trace
}

@test "code that lacks one perf map is one line of advice, in report and in diff" {
	require_command python3
	craft perf.data generated-twice
	mkdir root
	for command in report "diff perf.data perf.data"; do
		# shellcheck disable=SC2086 # several words
		assert_equal "$(perf $command --symfs root | grep -o '[0-9.]*% of the samples have no name, in [^:]*')" \
			"100.0% of the samples have no name, in /tmp/perf-100.map"
	done
}

@test "a stripped binary has offsets and advice, and --symfs finds the original" {
	use known
	mkdir -p "root$PWD"
	cp "$FILES/known-calls" "root$PWD/app"
	strip -o app "$FILES/known-calls"
	perf record -q -N -e cpu-clock:u -F 10000 ./app 200000 >/dev/null
	run perf report -d app -s sym
	assert_output_matches "^# [0-9.]+% of the samples have no name, in $PWD/app: .+"
	address=$(awk '$2 == "[.]" && $3 ~ /^0x/ { print $3; exit }' <<<"$output")
	assert_between $((address)) 4096 "$(stat -c %s app)"
	assert_equal "$(rows -F sym -S "$address")" "[.] $address"
	run perf report -U
	refute_output_matches '\] 0x'

	for root in root root/ "$PWD/root//"; do
		run perf report --symfs "$root"
		assert_output_matches ' app +\[\.\] hall$'
		refute_output_contains "no name, in $PWD/app"
	done
}

@test "-k and --kallsyms name the recorded kernel's functions" {
	printf '%s\n' '.globl _text' '_text: nop' '.type first, @function' 'first: .skip 64' '.size first, 64' \
		'.type second, @function' 'second: .skip 64' '.size second, 64' >kernel.S
	gcc -nostdlib -static -Wl,-e,_text,--build-id,-Ttext=0xffffffff81000000 kernel.S -o image
	printf 'ffffffff810000%s\n' 10 50 51 | sample_at image --kernel >perf.data
	assert_equal "$(counts sym -k image)" '2 [k] second; 1 [k] first'
	printf 'ffffffff9a0000%s\n' '00 T _text' '01 t one' '41 t two' '81 T _etext' >symbols
	assert_equal "$(counts sym --kallsyms symbols)" '2 [k] two; 1 [k] one'
	run perf report
	assert_output_contains 'Pass -k VMLINUX or --kallsyms FILE'
}

@test "another user's recording needs -f" {
	require_root
	craft perf.data plain
	chown 4242 perf.data
	refused ' -f'
	assert_equal "$(counts comm -f)" '3 demo'
}

@test "a small report.queue-size loses nothing, and ordered-events=2 shows each record" {
	craft perf.data two-rings
	perf config report.queue-size=1000
	run --separate-stderr perf --debug ordered-events=2 report -q -F samples,comm -t ,
	assert_output 1000,demo
	assert_stderr_contains 'half flush'
	assert_equal "$(grep -c 'queued type 9 ' <<<"$stderr")" 1000
}

@test "config variables are defaults, which never stand in an option's way" {
	use known
	perf config report.children=false report.sort_order=sym report.percent-limit=20 call-graph.print-type=folded \
		call-graph.order=caller call-graph.threshold=35
	assert_equal "$(perf report -q | squeeze)" $'71.00% [.] leaf\n40.00% thread_main;run_alpha;outer;leaf'
	assert_equal "$(rows -s +comm --percent-limit 40)" '41.00% [.] leaf alpha'
	assert_equal "$(rows -s comm --children)" '51.00% 51.00% alpha; 49.00% 49.00% beta'
	perf config report.children=true hist.percentage=relative
	assert_equal "$(rows -H -s comm -c beta)" '100.00% beta'
	perf config report.sort_order=nonsense
	refused report.sort_order
}

@test "control characters stay text, and wide characters keep the columns straight" {
	craft perf.data control-characters
	for options in '' --hierarchy '-t ,' '-s pid' -D; do
		# shellcheck disable=SC2086 # several words
		run perf report $options
		assert_output_contains 'a\x1b[2J\x0ab'
		refute_output_matches '[[:cntrl:]]'
	done

	use known
	cp "$FILES/known-calls" 計測器
	perf record -q -e mem:counter:w -g ./計測器 >/dev/null
	run perf report -g none -s dso,comm
	assert_output_contains '  計測器         alpha'
	assert_output_contains '  Shared Object  Command'
	run perf report -g none -s dso,comm -w 0,0,5
	assert_output_contains '  計測   alpha'
}

@test "a reader that goes away ends the report quietly, and a full disk is an error" {
	use maze
	run bash -c 'perf report -g graph,0 | head -1; trap "" PIPE; perf report -g graph,0 | head -1; perf report -D | head -1'
	assert_equal "$(squeeze <<<"$output" | cut -c 1-12)" $'# To display\n# To display'
	run bash -c 'perf report >/dev/full'
	assert_failure
	assert_output_contains 'No space left'
}

@test "what cannot be shown is refused with its remedy" {
	refused perf.data
	craft perf.data plain
	refused "Did you mean 'symbol'?" -s smybol
	refused "Did you mean 'fractal'?" -g fracal
	refused 'Record with -g' -g caller
	refused 'Record with -g' -x
	refused 'Record with -b' -b
	refused 'with -b' -s dso_from
	refused 'Record with -d' --mem-mode
	refused 'Record with --sample-cpu' -C 0
	refused 'not a span of time' --time 5,1
	refused 'not a list of column widths' -w 1,x
	refused 'from 0 to 100' --percent-limit -1
	refused '--comms is empty' --comms ,
	refused 'take no filters' --stats -c demo
	refused 'needs a sort key' -H -s period
	refused 'is empty' -t ''
	refused 'Name a recording with -i' perf.data
	refused 'not a directory' --symfs perf.data
}

@test "the keys comm_nodigit, cgroup, cgroup_id, socket and addr, and --socket-filter" {
	craft perf.data places
	assert_equal "$(counts comm_nodigit)" '12 pool-<N>/<N>; 3 main'
	assert_equal "$(counts cgroup)" '8 /web; 4 /db/a; 2 /db/b; 1 unknown'
	assert_equal "$(counts cgroup_id)" '8 3/0xf1; 4 3/0xf2; 3 3/0xf3'
	assert_equal "$(counts socket)" '9 000; 6 001'
	assert_equal "$(counts addr)" '8 0x400001; 4 0x400002; 2 0x400003; 1 0x400004'
	assert_equal "$(rows -s cpu --socket-filter 1)" '26.67% 002; 13.33% 003'
	assert_equal "$(rows -s time --time-quantum 2s --ns)" '53.33% 0.000000000; 40.00% 2.000000000; 6.67% 4.000000000'
	require_peer 7.2
	for key in comm_nodigit cgroup_id socket addr; do
		like_upstream -s $key
	done
	like_upstream -s cgroup --time 0,3.5
	like_upstream -s comm_nodigit,cpu --socket-filter 1

	craft perf.data plain
	refused 'Record with --all-cgroups' -s cgroup
	refused 'Record with --sample-cpu' -s socket
	refused 'Record with --sample-cpu' --socket-filter 0
	refused 'Record with --off-cpu' -s wait
	for key in type typeoff typecln simd ipc_lbr ipc_null callchain_branch_cycles dso_size overhead_guest_sys; do
		refused "this perf lacks the key '$key'." -s $key
		assert_equal "${#lines[@]}" 1
	done
}

@test "symoff, symbol_size and -v give the places that the binary has" {
	use known
	read -r start size < <(nm -S "$FILES/known-calls" | awk '$NF == "leaf" { print $1, $2 }')
	address=$(perf script -G -F ip,sym,symoff | awk '/ leaf\+/ { print $NF; exit }')
	assert_equal "$(counts symoff -S leaf)" "710 [.] $address"
	assert_equal "$(counts symbol_size -S leaf)" "710 $((0x$size))"
	assert_equal "$(perf report -g none --no-children -F samples,dso,sym -S leaf -v | grep -v '^#' | squeeze)" "710 $FILES/known-calls $(printf %#x "0x$start") d [.] leaf"
	require_peer 7.2
	like_upstream -g none --no-children -s symoff
	BLUR='s/0x[0-9a-f]+ [A-Za-z] \[/ADDRESS [/; s, / .*,,; /%/!d' like_upstream -g none --no-children -v
}

@test "--symbol-filter, --ignore-callees, --no-call-graph and --showcpuutilization" {
	use known
	assert_equal "$(counts sym --symbol-filter r)" '150 [.] recurse; 100 [.] outer; 40 [.] wrapper'
	assert_equal "$(counts sym ecur)" '150 [.] recurse'
	assert_equal "$(counts sym --ignore-callees '^(recurse|outer)$')" \
		'500 [.] outer; 450 [.] recurse; 40 [.] wrapper; 10 [.] leaf'
	assert_equal "$(graph recurse --no-children --ignore-callees recurse -g folded,count)" '450 recurse;run_beta;thread_main'
	assert_equal "$(perf report --no-call-graph)" "$(perf report -g none)"
	assert_equal "$(perf report --showcpuutilization)" "$(perf report --show-cpu-utilization)"
	refused "--ignore-callees '(' is not a regular expression" --ignore-callees '('
	require_peer 7.2
	like_upstream -g none --no-children --symbol-filter r
	like_upstream --no-children --no-inline --ignore-callees '^(recurse|outer)$'
	like_upstream --no-children --no-call-graph
}

@test "filters take C++ functions with their parameters, as upstream prints them" {
	perf record -q -e cpu-clock -c 50000 "$(program overloads.cc)"
	number='ns::Box::spin(int) const' text='ns::Box::spin(char const*, long) const' shift='ns::operator<<(ns::Box&, int)'
	total() {
		perf report -q -F samples -S "$1" | squeeze
	}
	assert_equal "$(total "$number")" "$(total _ZNK2ns3Box4spinEi)"
	assert_equal "$(total "$text")" "$(total _ZNK2ns3Box4spinEPKcl)"
	assert_equal "$(total "$shift,$text,$number")" $(($(total ns::Box::spin) + $(total 'ns::operator<<')))
	assert_equal "$(perf report -q -F samples --symbol-filter 'spin(char' | squeeze)" "$(total "$text")"
	assert_equal "$(perf script -S "$text" | wc -l)" "$(total "$text")"
	assert_between "$(total "$text")" 1 $(($(total ns::Box::spin) - 1))
	require_peer 7.2
	peer 7.2 report -v --stdio -d overloads -F sample,sym 2>/dev/null | sed -n 's/^ *\([0-9]*\) .* \[\.\] \(.*ns::.*[^ ]\) *$/\1 \2/p' >theirs
	assert_equal "$(wc -l <theirs)" 4
	while read -r count name; do
		assert_equal "$name $(total "$name")" "$name $count"
	done <theirs
}

@test "tracepoint fields are sort keys" {
	require_tracepoint syscalls:sys_enter_write
	require_tracepoint sched:sched_switch
	with_tracefs perf record -q -e syscalls:sys_enter_write -e syscalls:sys_exit_write "$(program known-writes.c -O0)"
	written='4 0; 100 10; 14 100; 3 3000'
	assert_equal "$(rows -F samples,count -s count,samples)" "$written; 121"
	assert_equal "$(rows -F samples,%2.ret -s exit.ret,samples)" "121; $written"
	assert_equal "$(perf diff -q -s count perf.data perf.data | squeeze | head -n 1)" '82.64% +0.00% ~ 10'
	refused "Did you mean 'count'?" -s cuont
	refused "'write' could be syscalls:sys_enter_write or syscalls:sys_exit_write" -s write.count

	with_tracefs perf record -q -e sched:sched_switch sh -c 'sleep 0.01; sleep 0.01'
	assert_equal "$(counts prev_state -c sleep | tr ';' '\n' | grep -c ' S$')" 1
	assert_equal "$(counts prev_state/raw -c sleep | tr ';' '\n' | grep -c ' 1$')" 1
	require_peer 7.2
	for options in '-s next_comm,prev_state' '-s switch.prev_pid' '-s trace_fields' '-s sched:sched_switch.*' --raw-trace; do
		# shellcheck disable=SC2086 # word lists
		like_upstream $options
	done
}

@test "--tasks and --mmaps list the threads under their parents" {
	use known
	run perf report --tasks
	pid=$(id_of alpha 2)
	assert_equal "$(squeeze <<<"$output" | paste -sd ,)" \
		"# pid tid ppid comm,$pid $pid -1 |known-calls,$pid $(id_of alpha 3) $pid | alpha,$pid $(id_of beta 3) $pid | beta"
	refused 'take no filters' --tasks -c alpha

	perf record -q sh -c 'cat /proc/self/maps >maps; true'
	assert_equal "$(perf report --mmaps | sed -n '/| cat$/,$p' | awk '$NF ~ /^\// { print $1, $2, $3, $NF }')" \
		"$(awk '$2 ~ /x/ && $NF ~ /^\// { print $1, $2, $3, $NF }' maps)"
	require_peer 7.2
	assert_equal "$(perf report --tasks | tr -d '|' | squeeze)" "$(peer 7.2 report --tasks | grep -v swapper | tr -d '|' | squeeze)"

	# The loader maps a whole library, and then its segments over that.
	perf record -q -d cat /dev/null
	assert_equal "$(perf report --mmaps | awk '$NF ~ /^\/[^\/]/ { print $1, $3, $NF }')" \
		"$(peer 7.2 report --mmaps | awk '$NF ~ /^\/[^\/]/ { print $1, $3, $NF }')"
}

@test "--branch-history puts the last branches before the callers, and a loop once" {
	craft perf.data history
	assert_equal "$(perf report -q --no-children --branch-history -g folded | sed -n '2s/0x//gp')" \
		'100.00% 208;200;240;230;210;200;110;100;20;25'
	assert_equal "$(counts addr_from,addr_to -b | sed 's/\[.\] 0x0*//g')" '3 210 230; 3 240 200; 1 20 100; 1 110 200'
	assert_equal "$(counts srcline_from -b)" '3 demo[210]; 3 demo[240]; 1 demo[110]; 1 demo[20]'
	craft perf.data plain
	refused 'Record with -b' --branch-history

	require_samples
	require_peer 7.2
	# Upstream starts at the last branch's target, adds each one's figures, and gives addresses, not offsets.
	targets() {
		"$@" report --stdio -f -i "$PERF_SAMPLES/branch-4.14.data" --no-children --branch-history -g folded,0 -d ld-2.23.so |
			sed -E -n 's/ \([^)]*\)//g; s/0x[0-9a-f]*([0-9a-f]{3})/\1/g; s/^[0-9.]+% //p'
	}
	# Branches are not callers, so without call chains nothing is counted for Children.
	assert_equal "$(perf report -q -f -i "$PERF_SAMPLES/branch-4.14.data" --branch-history)" \
		"$(perf report -q -f -i "$PERF_SAMPLES/branch-4.14.data" --branch-history --no-children)"
	assert_equal "$(targets perf | cut -d ';' -f 2-5 | sort)" "$(targets peer 7.2 | cut -d ';' -f 1-4 | sort)"
}

@test "--group-sort-idx and --skip-empty choose among a group's columns" {
	require_samples
	cp "$PERF_SAMPLES/group_desc-4.14.data" perf.data
	assert_equal "$(rows -s dso --group-sort-idx 1)" '68.35% 75.22% ld-2.23.so; 31.65% 24.78% [kernel.kallsyms]'
	assert_equal "$(rows -s comm,sym --group-sort-idx 1 | cut -d ';' -f 1)" '0.00% 75.22% echo [.] 0x000000000001b6f0'
	assert_equal "$(rows -H -s sym --group-sort-idx 1 | cut -d ';' -f 1)" '0.00% 75.22% [.] 0x000000000001b6f0'

	perf record -q -e cpu-clock,alignment-faults "$(program two-loops.c)" 5
	assert_equal "$(rows -s comm --group)" '100.00% 0.00% two-loops'
	assert_equal "$(rows -s comm --group --skip-empty)" '100.00% two-loops'
	assert_equal "$(perf report | grep -c '^# Samples')" 1
	run perf report --no-skip-empty
	assert_output_matches "^# Samples: 0 +of event 'alignment-faults"
}

@test "--disable-order, -I and --pretty" {
	craft perf.data two-rings
	times() {
		perf report -D "$@" | awk '/PERF_RECORD_SAMPLE/ && ++n <= 3 { print $1 / 1e9 }' | paste -sd ' '
	}
	assert_equal "$(times), $(times --disable-order)" '1 2 3, 1 3 5'
	craft perf.data places
	run perf report -I
	assert_output_matches '^# CPU 2: Core ID 0, .*Socket ID 1'

	perf record -q -s -e cpu-clock sh -c '/bin/true; /bin/true'
	assert_equal "$(perf report -T --pretty raw | sed -n '/^# *PID/,$p' | awk '/^ / { print $1, $2, $5 }')" \
		"$(perf report -T | sed -n '/^# *PID/,$p' | awk '/^ / { print $1, $2, $3 }')"
	run perf report -T --pretty raw
	assert_output_matches '^ +[0-9]+ +[0-9]+ +cpu-clock[:a-z]* +0 +[1-9][0-9]*$'
}
