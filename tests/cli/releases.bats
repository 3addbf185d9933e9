#!/usr/bin/env bats
# What each release stored opens whole. tests/releases/store made the files, of a program that exists only in them.

load helpers

FIELDS=comm,tid,time,period,event,ip,sym

# each_release FUNCTION: calls it among the files of each release, with an empty HOME.
each_release() {
	local release
	for release in "$SOURCE_ROOT"/tests/releases/*.tar.gz; do
		echo "release ${release##*/}"
		cd "$(mktemp -d -p "$TEST_DIR")" || return
		tar -x --no-same-owner -f "$release"
		rm -rf "$HOME"/.{debug,perfconfig}
		"$1"
	done
}

# same_samples NAME: NAME.data has the samples, frames and names that its release read from it.
same_samples() {
	echo "$1"
	perf script -i "$1.data" -F $FIELDS >now
	[ -s now ]
	assert_same_file "$1.samples" now
}

check_recordings() {
	cp -a cache "$HOME/.debug"
	for file in *.data; do
		same_samples "${file%.data}"
		perf report --stdio -i "$file" >/dev/null
	done
	perf script -i sched.data -F event,trace >now
	assert_same_file sched.fields now

	# What the program is known to do.
	assert_equal "$(perf script -i faults.data -F event,ip,sym | grep -c 'page-faults.* touch_pages$')" 25
	for name in chains unwound raw checksum pipe; do
		perf flame -q -i $name.data -o stacks.folded
		assert_file_matches stacks.folded '_start;outer;inner [0-9]+$'
	done
	assert_between "$(grep -c offcpu-time waits.samples)" 3 1000
	grep -q generated_loop chains.samples
	grep -q __x64_sys_execve kernel.samples
	run perf sched latency -i sched.data
	assert_output_contains stored-work
}

@test "recordings have the same samples, stacks and names" {
	each_release check_recordings
}

check_counts() {
	for file in *.counts; do
		perf stat report -x, -i "$file" 2>now
		assert_same_file "${file%.counts}.csv" now
	done
}

@test "counts are the same" {
	each_release check_counts
}

check_cache() {
	run perf report --stdio -i faults.data
	refute_output_contains touch_pages
	cp -a cache "$HOME/.debug"
	perf buildid-cache --list >now
	assert_same_file cache.list now

	# This release can pack it, and take from it.
	perf archive faults.data
	perf buildid-cache --purge /programs/stored-work
	run perf report --stdio -i faults.data
	refute_output_contains touch_pages
	perf archive --unpack faults.data.tar.bz2
	same_samples faults
}

@test "the cache names the code, and can be listed, packed and purged" {
	each_release check_cache
}

check_archives() {
	mv kernel.data sent
	perf archive --unpack checksum.data.tar.bz2
	same_samples checksum
	rm -r "$HOME/.debug"
	perf archive --unpack kernel.data.tar.bz2
	cmp sent kernel.data
	same_samples kernel
}

@test "archives unpack, with and without their recording" {
	each_release check_archives
}

check_config() {
	cp config "$HOME/.perfconfig"
	perf config --list >now
	assert_same_file config.list now

	# The cache's place, the sort order, the limit, and no children.
	mv cache 'moved cache'
	assert_equal "$(perf report -q -i faults.data | xargs -n 3 | sed 's/^[0-9.]*% //' | sort -u)" '[.] touch_pages'
	perf diff chains.data unwound.data | grep Ratio
	perf record -q -N -g -o new.data true
	perf evlist -v -i new.data | grep -E 'sample_stack_user: 4096'
}

@test "the config keeps its values and their meaning" {
	each_release check_config
}
