# For tests that hold a recording against our reader and each upstream perf that is here.

# readers: "ours", then the versions of upstream.
readers() {
	local version
	echo ours
	for version in 6.1 6.12; do
		! peer_path $version >/dev/null || echo $version
	done
}

# read_with READER ARGUMENT...
read_with() {
	if [ "$1" = ours ]; then
		perf "${@:2}"
	else
		peer "$@"
	fi
}

# Ends a test that has used `readers`, so that it does not pass for more than it checked.
require_both_peers() {
	require_peer 6.1
	require_peer 6.12
}

# samples_in READER FILE SYMBOL: how many samples have that leaf.
samples_in() {
	read_with "$1" script -G -F ip,sym -i "$2" 2>>read.log | awk -v name="$3" '$2 == name { n++ } END { print n + 0 }'
}

# assert_hot READER FILE SYMBOL [LEAST]
assert_hot() {
	assert_between "$(samples_in "$1" "$2" "$3")" "${4:-20}" 1000000 || fail "$1 finds too little of $3 in $2" "$(cat read.log)"
}
