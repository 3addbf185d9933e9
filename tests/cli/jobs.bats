#!/usr/bin/env bats
# Output does not depend on the number of threads. CI also runs this file under ThreadSanitizer.

load helpers
load recordings

# same_at_any_count COMMAND OPTION...
same_at_any_count() {
	echo "perf $*"
	perf "$@" --jobs 1 >one
	assert_between "$(grep -c '^[^#]' one)" 3 1000000000
	for jobs in 2 7; do
		perf "$@" --jobs $jobs >many
		assert_same_file many one
	done
}

# Too few samples would all go to one thread.
assert_samples() {
	assert_between "$(perf report --stats | awk '$1 == "SAMPLE" { print $3; exit }')" "$1" 1000000000
}

# assert_planted_stacks CASE: of a crafted recording whose writer prints each sample's stack.
assert_planted_stacks() {
	require_command python3
	craft perf.data "$1" | sort | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\2 \1/' | sort >planted
	for jobs in 1 4; do
		perf flame --jobs $jobs -o - 2>/dev/null | sort >stacks
		assert_same_file stacks planted
	done
}

# record_walks WALKS OPTION...: a sample for each walk of three threads, with thousands of distinct stacks.
record_walks() {
	has_breakpoints || skip "needs hardware breakpoints"
	perf record -q -e mem:counter:w "${@:2}" "$(program known-calls.c -O0)" "$1" >/dev/null
}

@test "frame-pointer chains, in each style of graph" {
	record_walks 4000 --call-graph fp --sample-cpu
	assert_samples 6000
	for style in graph,0.05 fractal,5,callee flat,0.02 folded,0,callee; do
		same_at_any_count report -g $style
	done
	same_at_any_count report --no-children -s srcline,tgid,cpu -g srcline
	same_at_any_count report -H -s pid,sym,parent -p '^[ck]'
	same_at_any_count script -F +srcline
}

@test "raw stack dumps" {
	record_walks 1000 --call-graph dwarf,1024 --no-unwind
	assert_samples 1500
	same_at_any_count report -g folded,0
	same_at_any_count script
}

@test "tracepoints" {
	require_tracepoint syscalls:sys_enter_write
	with_tracefs perf record -q -e syscalls:sys_enter_write -e syscalls:sys_exit_read -g \
		dd if=/dev/zero of=/dev/null bs=1 count=4000 status=none
	assert_samples 4000
	same_at_any_count report -s trace,comm
	same_at_any_count script
}

@test "many processes, with the kernel and bare addresses" {
	# shellcheck disable=SC2016 # the inner shell expands it
	perf record -q -e page-faults -c 1 -d --call-graph fp sh -c 'for i in $(seq 30); do ls / | sort | cat; done >/dev/null'
	assert_samples 4000
	same_at_any_count report --no-inline
	same_at_any_count report --no-inline -s pid,dso,symbol_daddr -g none
	same_at_any_count script --no-inline --show-task-events --show-mmap-events
}

@test "seeded random stacks, while maps and names change" {
	require_command python3
	for seed in 1 2 3; do
		craft perf.data shuffled seed=$seed
		assert_samples 6000
		same_at_any_count report -g graph,0.1
		same_at_any_count report --no-children -s comm,dso -g folded,0
		same_at_any_count script --show-mmap-events --show-task-events
	done
}

@test "callers that repeat, while maps and names change" {
	assert_planted_stacks repeating
}

@test "deep stacks that share their callers, while maps and names change" {
	assert_planted_stacks wandering
}

@test "each sample has the maps of its own time, while thousands of later ones are applied" {
	assert_planted_stacks remapping
	perf report -q --no-children -g none -s dso -F sample,dso 2>/dev/null | awk 'NF { print $2, $1 }' | sort >rows
	sed -E 's/.*\[(.*)\]/\1/' planted | awk '{ sum[$1] += $2 } END { for (dso in sum) print dso, sum[dso] }' | sort >sums
	assert_same_file rows sums
	same_at_any_count report -s dso
	same_at_any_count diff -s dso perf.data perf.data
	assert_equal "$(grep -c 'lib[0-9]*\.so$' one)" "$(wc -l <sums)"
}

@test "an exec ends in the middle of a thread's row of samples" {
	assert_planted_stacks execs
}

@test "a closed pipe ends a report in one way, whichever thread writes" {
	require_command python3
	craft perf.data remapping >/dev/null
	for bytes in 1 40000 80000 120000 160000 200000; do
		run env --default-signal=PIPE bash -c \
			"perf report --jobs 4 2>/dev/null | head -c $bytes >/dev/null; echo \${PIPESTATUS[0]}"
		assert_output 141
	done
}

@test "bytes that look like samples are none, wherever a worker begins to read" {
	require_command python3
	for kind in decoys decoys-with-dumps; do
		craft perf.data $kind >planted
		assert_between "$(stat -c %s perf.data)" 9000000 40000000
		for jobs in 1 2 5; do
			perf script -F period --jobs $jobs 2>errors | tr -d ' ' >periods
			assert_same_file periods planted
			assert_equal "$(cat errors)" ""
			perf report -s dso --jobs $jobs >table
			assert_file_matches table "Event count \(approx.\): $(awk '{ sum += $1 } END { print sum }' planted)$"
		done
	done
}

@test "each byte of a program has its own function, between gaps and inside others" {
	require_command python3
	require_command cc
	awk 'BEGIN {
		print ".text\n.globl _start\n_start:\n.size _start, 1\n.skip 1"
		for (i = 0; i < 200; i++) {
			printf ".type f%d, %%function\nf%d:\n.skip %d\n", i, i, 1 + i * 37 % 300
			if (i % 5 == 0)
				printf ".type g%d, %%function\ng%d:\n.skip 9\n.size g%d, 9\n.skip %d\n", i, i, i, 1 + i % 7
			printf ".size f%d, . - f%d\n.skip %d\n", i, i, 1 + i % 3 * 20
		}
	}' | cc -x assembler -nostdlib -static -o listed -
	nm -Sn -t d listed | awk '
		NF == 4 { for (i = 0; i < $2; i++) name[last = $1 + i] = sprintf("%s+0x%x", $4, i); first = first ? first : $1 + 0 }
		END { for (i = 0; i < 60000; i++) { at = first + i * 7919 % (last - first); print at, at in name ? name[at] : "[unknown]" } }
	' >planted
	cut -d ' ' -f 1 planted | craft perf.data listed
	cut -d ' ' -f 2 planted >names
	sed 's/+.*//; s/unknown/listed/' names | sort | uniq -c | awk '{ print $2, $1 }' | sort >sums
	for jobs in 1 3; do
		perf script -F ip,sym,symoff --jobs $jobs | awk '{ print $2 }' >printed
		assert_same_file printed names
		perf flame --jobs $jobs -o - 2>/dev/null | cut -d ';' -f 2 | sort >stacks
		assert_same_file stacks sums
	done
	same_at_any_count annotate --stdio -M intel
	assert_equal "$(sed -nE 's/.* <([fg][0-9]+)>:$/\1/p' one | sort | xargs)" "$(grep -o '^[fg][0-9]*' sums | sort | xargs)"
}

@test "rows that differ only in their mode are in one order" {
	require_command python3
	require_command cc
	{ echo 'void _start(void) {}' && seq -f 'void f%g(void) {}' 200; } | cc -x c -nostdlib -static -o listed -
	nm -t d listed | awk '$3 ~ /^f/ { print $1 + 0, $3 }' | craft perf.data namesakes
	same_at_any_count diff -s sym perf.data perf.data
	assert_equal "$(grep -oE '\[.\] f[0-9]+$' one | cut -c 2 | tr -d '\n')" "$(printf 'k.%.0s' {1..200})"
}

@test "more stacks than a worker keeps to itself" {
	require_command python3
	craft perf.data tall
	perf report -q --jobs 4 --no-children -s comm -g folded,0,caller,count >stacks 2>/dev/null
	assert_equal "$(awk -F ';' 'NF == 100 { print $1 + 0 }' stacks | uniq -c | xargs)" "6000 2"
	same_at_any_count report --no-children -s comm,sym -g folded,0
	perf flame --jobs 1 -o one.html
	perf flame --jobs 4 -o many.html
	assert_same_file many.html one.html
}
