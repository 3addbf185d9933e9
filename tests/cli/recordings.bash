# Recordings for the tests of the reading commands.

# craft OUTPUT CASE [OPTION...]: see tests/programs/craft-recording.py.
craft() {
	command -p python3 -S "$PROGRAMS/craft-recording.py" "$@"
}

# upstream_record OUTPUT ARGUMENT...: without the BPF thread, which costs a second.
upstream_record() {
	peer 7.2 record -q --no-bpf-event -o "$1" "${@:2}" >/dev/null </dev/null
}

# Any address will do, so a fault in looking symbols up is no reason to skip.
has_breakpoints() {
	perf record -q -N -e mem:0x1000:w -o "$TEST_DIR/probe.data" true 2>/dev/null
}

# Single spaces between words, and no empty lines.
squeeze() {
	awk 'NF { $1 = $1; print }'
}

# build_id FILE: by readelf.
build_id() {
	readelf -n "$1" | awk '/Build ID/ { print $3 }'
}

# build_workload OUTPUT [FLAG...]: a private copy of short-stack.c.
build_workload() {
	cp "$(program short-stack.c "${@:2}")" "$1"
}

# assert_same_samples OURS THEIRS: script's text. Of a function's several names, we show the one that people call.
assert_same_samples() {
	command -p python3 -S "$PROGRAMS/unalias.py" "$1" "$2" >"$1.unaliased"
	assert_same_file "$1.unaliased" "$2"
}
