# What the tests of Python, Java and the like share.

# require_conda NAME: sets $PREFIX to that environment of scripts/fetch-conda.
require_conda() {
	PREFIX=$PERF_DEV_CACHE/$1
	[ -e "$PREFIX/complete" ] || skip "needs $1, which scripts/fetch-conda gets with micromamba"
}

require_bpf() {
	require_root
	perf check feature -q bpf,clang || skip "needs a build with BPF"
	[ -e /sys/kernel/btf/vmlinux ] || skip "needs a kernel with BTF"
}

# as_user_with FOLDER PROGRAM...: as a user who finds the folder at $TEST_DIR/prefix, wherever it is.
as_user_with() {
	mkdir -p "$TEST_DIR/prefix"
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -c 'mount --bind "$1" "$TEST_DIR/prefix" && shift && exec as_user "$@"' - "$@"
}

# fold OPTION...: writes the recording's folded stacks to the file `folded`.
fold() {
	perf flame -q -f -o - "$@" >folded </dev/null
}

# milliseconds PATTERN: of the folded stacks that match.
milliseconds() {
	{ grep -aE -- "$1" folded || true; } | awk '{ sum += $NF } END { printf "%d\n", sum / 1e6 }'
}

# assert_time PATTERN LOW HIGH, in milliseconds.
assert_time() {
	assert_between "$(milliseconds "$1")" "$2" "$3" || fail "for: $1" "$(awk '{ print $NF, $0 }' folded | sort -rn | head -n 8 | cut -c -600)"
}

# assert_share PART WHOLE LOW HIGH, in percent. The part is of the stacks that match both.
assert_share() {
	local share
	share=$(grep -aE -- "$2" folded | PART=$1 awk '{ all += $NF } $0 ~ ENVIRON["PART"] { part += $NF } END { print 100 * part / all }')
	assert_between "$share" "$3" "$4" || fail "for: $1" "$(awk '{ print $NF, $0 }' folded | sort -rn | head -n 8 | cut -c -600)"
}

# line_of FILE TEXT
line_of() {
	grep -n -- "$2" "$1" | cut -d : -f 1
}

# first_row OPTION...: of a report by self time.
first_row() {
	perf report -q -f --stdio --no-children -g none "$@" | grep -m 1 %
}
