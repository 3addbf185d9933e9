#!/usr/bin/env bats

load helpers
load recordings
load faults

# counts KEYS ARGUMENT...: "samples,key..." for each row.
counts() {
	perf report --stdio -f -q -t , -g none --no-children -F "samples,$1" "${@:2}" | awk NF
}

# Sums the lines of counts() that have the same keys.
add_up() {
	awk -F , '{ count = $1; $1 = ""; sums[$0] += count } END { for (key in sums) print sums[key] key }' | sort
}

@test "functions of different builds add up" {
	build_faults app
	record_faults a ./app 750 250
	build_faults app -DSHIFTED
	record_faults b ./app 400 450 150
	assert_equal "$(counts dso,sym -S alpha,beta,gamma_ray -i a -i b)" "1150,app,[.] alpha
700,app,[.] beta
150,app,[.] gamma_ray"
	run perf report --stdio -i a -i b -S alpha,beta,gamma_ray --percentage relative
	assert_output_matches '^ +57\.50% .* alpha$'
}

@test "call graphs of different builds join" {
	build_faults one/app
	build_faults two/app -DSHIFTED
	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 -m 1024 -o a one/app 70 0
	perf record -q -e page-faults:u -c 1 --call-graph dwarf,1024 -m 1024 -o b two/app 40 0
	run perf report --stdio -q --no-children --no-inline -S alpha -g folded,0,callee,count -i a -i b
	assert_output_matches '^110 alpha;main;'
}

@test "the host key tells machines apart, in files and pipes" {
	unshare -u true 2>/dev/null || skip "needs the right to make a UTS namespace"
	build_faults app
	on_host() {
		# shellcheck disable=SC2016 # the inner shell expands them
		unshare -u sh -c 'hostname "$0" && exec "$@"' "$1" perf record -q -e page-faults:u -c 1 -o "$2" ./app "${@:3}"
	}
	on_host web-1 a 300 100
	on_host web-2 - 200 50 >b
	on_host web-1 c 30 10
	assert_equal "$(counts host,sym -S alpha,beta -i a -i b -i c)" "330,web-1,[.] alpha
200,web-2,[.] alpha
110,web-1,[.] beta
50,web-2,[.] beta"
	run perf report --stdio --sort host -S alpha,beta --percentage relative -i a -i - -i c < <(cat b)
	assert_output_matches '^ +63\.77% +web-1$'
	assert_output_matches '^ +36\.23% +web-2$'
}

@test "bare addresses add up only within a build" {
	build_faults one/bare -s -Wl,--build-id=0x1111111111111111
	build_faults two/bare -s -Wl,--build-id=0x2222222222222222
	record_faults a one/bare 700 0
	record_faults b two/bare 600 0
	assert_equal "$(counts sym --dsos bare -i a -i b -i a | head -n 2 | cut -d , -f 1 | xargs)" "1400 600"
}

@test "--dsos with a path selects one of two equally named binaries" {
	build_faults one/app
	build_faults two/app
	record_faults a one/app 70 0
	record_faults b two/app 40 0
	assert_equal "$(counts sym -S alpha --dsos "$PWD/two/app" -i a -i b)" "40,[.] alpha"
}

@test "recordings of all kernels and machines add up exactly" {
	require_samples
	local inputs=()
	for file in "$PERF_SAMPLES"/*.data; do
		counts host,comm,dso,sym --no-branch-stack --no-group -i "$file"
	done | add_up >parts
	for file in "$PERF_SAMPLES"/*.data; do
		inputs+=(-i "$file")
	done
	counts host,comm,dso,sym --no-branch-stack --no-group "${inputs[@]}" | add_up >merged
	assert_same_file merged parts

	# The index counts records, and each of a two-event group's is two samples.
	assert_equal "$(awk '{ sum += $1 } END { print sum }' merged)" \
		"$(awk '{ sum += $2 * (/group-read/ ? 2 : 1) } END { print sum }' "$PERF_SAMPLES/INDEX.tsv")"
	perf report --stdio -f -q --jobs 1 "${inputs[@]}" >serial
	perf report --stdio -f -q --jobs 4 "${inputs[@]}" >parallel
	assert_same_file parallel serial
}

@test "a recording that lacks what the first one shows is named" {
	require_samples
	run -1 perf report --stdio -f -i "$PERF_SAMPLES/branch-4.14.data" -i "$PERF_SAMPLES/sleep.data"
	assert_output_contains "sleep.data has no branch stacks"
	run -1 perf report --stdio -f -i "$PERF_SAMPLES/tracepoints.data" -i "$PERF_SAMPLES/sleep.data"
	assert_output_contains "sleep.data; --sort chooses other keys"
	run -1 perf report --stdio -f -i "$PERF_SAMPLES/sleep.data" -i absent
	assert_output_contains absent
}

@test "100 recordings of 100 binaries need fewer than 64 descriptors" {
	local inputs=()
	build_faults app-000
	perf record -q -N -e page-faults:u -c 1 -o first ./app-000 30 10
	for number in {100..199}; do
		cp app-000 "app-$number"
		LC_ALL=C sed "s/app-000/app-$number/g" first >"$number.data"
		inputs+=(-i "$number.data")
	done
	ulimit -n 64
	assert_equal "$(counts sym -S alpha,beta "${inputs[@]}")" "3000,[.] alpha
1000,[.] beta"
	assert_equal "$(counts dso,srcfile -S alpha "${inputs[@]}" | grep -c '^30,app-1..,fault-shares.c$')" 100
}
