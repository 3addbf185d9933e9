# shellcheck disable=SC2154 # bats sets stderr

load helpers
load schedules

# record FILE OPENED KEPT PAGES: only the workload's own allocations.
record() {
	require_tracepoint kmem:kmalloc
	with_tracefs perf kmem --slab --page record --no-all-cpus -q -o "$1" "$(program known-allocations.c)" "${@:2}"
}

# cells PATTERN: the rows of $output that match, with single spaces for the padding and bars.
cells() {
	grep -E -- "$1" <<<"$output" | sed -E 's/ +(\| +)?/ /g; s/^ //; s/ $//'
}

@test "each eventfd is one allocation of its call site, and only the open ones are live" {
	record perf.data 300 20 0
	run perf kmem stat --caller
	assert_success
	read -r _ allocated requested hits _ fragmentation <<<"$(cells '^ do_eventfd\+')"
	assert_equal "$hits" 300
	assert_equal "${allocated%/*}" $((300 * ${allocated#*/}))
	assert_equal "$fragmentation" \
		"$(awk -v a="${allocated#*/}" -v r="${requested#*/}" 'BEGIN { printf "%.3f%%", 100 - 100 * r / a }')"

	# Whether the frees at exit are still recorded depends on the kernel, so the span ends at the last close.
	end=$(perf script -G --ns -F time,trace | awk '/call_site=do_eventfd/ { time = $1 } END { print time }')
	run perf kmem stat --caller --live --time ",${end%:}"
	assert_equal "$(cells '^ do_eventfd\+' | cut -d ' ' -f 4)" 21
}

assert_totals_of_script() {
	local expected
	expected=$(perf script -G -F event,trace | awk '
		{ for (i = 2; i <= NF; i++) if (split($i, pair, "=") == 2) field[pair[1]] = pair[2] }
		/bytes_req=/ { asked += field["bytes_req"]; given += size[field["ptr"]] = field["bytes_alloc"] }
		/kmem:(kfree|kmem_cache_free):/ { freed += size[field["ptr"]]; size[field["ptr"]] = 0 }
		END { print asked, given, freed, given - freed, given - asked }')
	assert_equal "$(perf kmem stat | awk '/^(Total|Net total) bytes/ { print $NF }' | xargs)" "$expected"
}

@test "the totals are the sums of what script prints" {
	record perf.data 300 20 4
	assert_totals_of_script
}

@test "so are those of megabytes of samples without stacks, which the workers decode" {
	require_tracepoint kmem:kmalloc
	with_tracefs perf kmem --slab record --no-all-cpus -q "$(program known-allocations.c)" 10000 20 0
	assert_between "$(stat -c %s perf.data)" 5000000 1000000000
	assert_totals_of_script
}

@test "objects are followed from one worker's part to the next, and from one CPU to another" {
	# 3,000 addresses are allocated in turn on CPU 0, by three call sites. Those of site 1 are never freed. The others
	# are freed 2,000 allocations later: those of site 2 on CPU 1, and those of site 3 twice.
	awk 'BEGIN {
		for (i = 0; i < 30000; i++) {
			print i, 0, "a/1 kmem:kmalloc", 1 + i % 3, 4096 + i % 3000, 10, 16
			for (frees = i >= 2000 ? (i - 2000) % 3 : 0; frees; frees--)
				print i, (i - 2000) % 3 == 1, "a/1 kmem:kfree 9", 4096 + (i - 2000) % 3000
		}
	}' >story
	for stacks in none kfree kmem; do
		craft stacks=$stacks <story
		assert_equal "$(perf kmem stat --caller --raw-ip -s callsite -x , | tail -n +2 | cut -d , -f 1,2,4,5 | xargs)" \
			"0x3,160000,10000,0 0x2,160000,10000,9333 0x1,160000,10000,0"
		assert_equal "$(perf kmem stat --caller --raw-ip -s callsite --live -x , | tail -n +2 | cut -d , -f 4 | xargs)" \
			"667 667 1000"
		assert_equal "$(perf kmem stat | awk '/bytes freed/ { print $NF }')" $((2 * 9333 * 16))
	done
}

@test "the pages of a pipe belong to its write function, and half of them stay live" {
	record perf.data 0 0 64
	run perf kmem stat --page --caller
	assert_success
	read -r kilobytes hits order type short _ <<<"$(cells 'pipe_write$' | head -n 1)"
	assert_equal "$kilobytes $hits $order $type" "$((64 * $(getconf PAGESIZE) / 1024)) 64 0 UNMOVABL"
	assert_output_contains " $short: GFP_HIGHUSER|__GFP_ACCOUNT"
	assert_output_matches '\|  MOVABLE \| HM'
	refute_output_matches 'alloc_pages[a-z_]*$'

	# The pipe keeps up to two emptied pages for itself, and at exit the kernel may report the rest as freed.
	end=$(perf script -G --ns -F time,event,trace | awk '/mm_page_alloc.*GFP_HIGHUSER\|/ { pages[$4] }
		/mm_page_free/ && $4 in pages && ++freed == 25 { print $1 }')
	run perf kmem stat --page --caller --live --time ",${end%:}"
	assert_equal "$(cells 'pipe_write$' | head -n 1 | cut -d ' ' -f 2)" 39
}

@test "-x prints the tables as CSV" {
	record perf.data 300 20 64
	run perf kmem stat --slab --page --caller -x ';' -s hit
	assert_equal "$(grep -E '^(callsite|bytes);|^$' <<<"$output")" \
		$'callsite;bytes;requested;hit;pingpong;frag\n\nbytes;hit;order;migtype;gfp;callsite'
	assert_output_matches '^do_eventfd\+[0-9a-f]+;[0-9]+;[0-9]+;300;'
	assert_output_matches "^$((64 * $(getconf PAGESIZE)));64;0;UNMOVABL;GFP_HIGHUSER.*pipe_write$"
}

@test "-s and -l go with the table that was named last, or with both" {
	record perf.data 300 20 0
	run perf kmem stat --caller -s hit -l 3 --alloc -s ptr -l 2
	assert_equal "$(cells '^ [_a-z].*%$' | wc -l) $(cells '^ 0x.*%$' | wc -l) $(cells '^ \.\.\.' | wc -l)" "3 2 2"
	cells '^ [_a-z].*%$' | sort -c -s -k 4,4nr
	cells '^ 0x' | LC_ALL=C sort -c -r
	run perf kmem -l 1 --caller --alloc --raw-ip stat
	assert_equal "$(cells '^ 0x.*%$' | wc -l)" 2
}

@test "call sites are named from the recording's kernel, wherever that was loaded" {
	record perf.data 10 0 0
	site=$(perf kmem stat --caller | grep -o 'do_eventfd+[0-9a-f]*')
	sed -n 's/^ffffffff\(.*\) do_eventfd$/eeeeeeee\1 renamed/p; s/^ffffffff/eeeeeeee/p' /proc/kallsyms >kallsyms
	[ -s kallsyms ] || skip "needs a kernel in the top 4 GB"
	run perf kmem stat --caller --kallsyms kallsyms
	assert_output_contains " renamed+${site#*+} "
}

@test "a piped recording gives the same tables" {
	record - 50 5 4 >piped.data
	perf kmem stat --slab --page --caller -i - <piped.data >actual
	assert_file_matches actual '^ do_eventfd\+.*\| +50 \|'
	assert_file_matches actual '\| +4 \| +0 \| UNMOVABL .*pipe_write$'
}

# Upstream counts a free again when it missed the allocation before it, and has its own idea of pages' call sites.
comparable() {
	sed -E '/bytes freed|Net total/d; s/\| +[0-9]+ (\| +[0-9.]+%)$/\1/; /^Order /,$d'
}

@test "upstream prints the same, from its recordings and from ours" {
	require_peer 7.2
	record ours.data 100 10 8
	peer 7.2 record -q -R -c 1 -g -o theirs.data -e kmem:kmalloc,kmem:kfree,kmem:kmem_cache_alloc,kmem:kmem_cache_free \
		-e kmem:mm_page_alloc,kmem:mm_page_free "$(program known-allocations.c)" 100 10 8
	for pair in 7.2:ours.data 7.2:theirs.data; do
		for options in "--caller --raw-ip --alloc" "--alloc -s ptr -l 5" --page; do
			# shellcheck disable=SC2086 # a word list
			peer "${pair%:*}" kmem -i "${pair#*:}" $options stat | comparable >expected
			# shellcheck disable=SC2086
			perf kmem -i "${pair#*:}" $options stat | comparable >actual
			assert_same_file actual expected
		done
		assert_equal "$(perf kmem -i "${pair#*:}" --caller stat | comparable | grep do_eventfd)" \
			"$(peer "${pair%:*}" kmem -i "${pair#*:}" --caller stat | comparable | grep do_eventfd)"
	done
}

@test "the recording holds the machine's NUMA nodes" {
	require_peer 7.2
	[ -e /sys/devices/system/node/node0 ] || skip "needs a kernel with NUMA"
	perf record -q true
	run peer 7.2 report --header-only -I
	assert_output_contains "node0 cpu list : $(cat /sys/devices/system/node/node0/cpulist)"
}

@test "mistakes name their fix" {
	perf record -q true
	run perf kmem stat
	assert_failure
	assert_output_contains "Record them with 'perf kmem record --slab'"
	run perf kmem stat --page
	assert_failure
	assert_output_contains "'perf kmem record --page'"
	run perf kmem stat --caller -s order
	assert_failure
	assert_output_contains "The keys for --slab are: ptr, callsite"
	run perf kmem stat -l none
	assert_status 129
	run perf kmem stat -l 3
	assert_output_contains "Add --caller or --alloc"
}

@test "record takes a running process instead of all CPUs" {
	require_tracepoint kmem:kmalloc
	mkfifo gate
	# shellcheck disable=SC2016 # the inner shell expands it
	background sh -c 'read -r _ <gate; "$0" 30 0 0; touch finished; exec sleep 170' "$(program known-allocations.c)"
	with_tracefs perf kmem record -q -p "$PID" sh -c 'echo >gate; until [ -e finished ]; do sleep 0.05; done'
	run perf kmem stat --caller
	read -r _ _ _ hits _ <<<"$(cells '^ do_eventfd\+')"
	assert_equal "$hits" 30
}
