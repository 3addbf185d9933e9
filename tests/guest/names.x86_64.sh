# shellcheck shell=dash
# Names for code of the kernel that is not in its image.
# program: busy-bpf busy-bpf.c
# module: brd

test_a_trampoline_that_was_attached_earlier() {
	busy-bpf traced >state &
	busy=$!
	trap 'kill $busy' EXIT
	until [ -s state ]; do sleep 0.1; done
	assert_equal "$(cat state)" ready

	# A breakpoint, since a timer would hit so little code only by chance.
	# shellcheck disable=SC2046 # address, type and name
	set -- $(grep ' bpf_trampoline_.*\[bpf\]' /proc/kallsyms)
	for _ in $(seq 20); do
		perf record -q -N -e "mem:0x$1:x" -c 100 -p $busy -- sleep 0.2
		[ -z "$(perf script -F ip)" ] || break
	done
	assert_equal "$(perf script -F ip,sym | sort -u | xargs)" "$1 $3"
}

test_truncated_symbols_of_a_module_are_not_used_and_are_replaced() {
	load_module brd rd_nr=1
	perf record -q -e mem:brd_submit_bio dd if=/dev/zero of=/dev/ram0 bs=4k count=5 oflag=direct
	entry=$(find "$HOME/.debug" -path '*brd*' -name kallsyms)
	cp "$entry" whole
	head -n 3 whole >"$entry"
	assert_equal "$(perf script -F ip,sym | grep -c ' brd_submit_bio$')" 5
	perf record -q -e mem:brd_submit_bio dd if=/dev/zero of=/dev/ram0 bs=4k count=5 oflag=direct
	cmp whole "$entry"
	rmmod brd
	assert_equal "$(perf script -F ip,sym | grep -c ' brd_submit_bio$')" 5
}
