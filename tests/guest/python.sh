# shellcheck shell=dash
# runtime: python
# library: libbpf.so.1

SCRIPT='
import time
def spin(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(1000): pass
def key(_):
    spin(0.3)
def caller():
    tuple(map(key, [1]))
def settle():
    spin(0.3)
settle()
caller()'

# assert_python_stacks [LEFT-OUT]: the C function that calls key() tells which stacks must have it.
assert_python_stacks() {
	perf flame -q -f -o - | grep -v "${1:-^$}" >folded
	assert_between "$(grep ';PySequence_Tuple;' folded | awk '{ all += $NF }
		/^python3;_start;.*;<module>:<string>;caller;.*PySequence_Tuple;(.*;)?key;spin/ { right += $NF }
		END { print 100 * right / all }')" 90 100
}

test_python_has_its_functions_by_bpf() {
	run perf record -g -F 500 -e cpu-clock python3 -I -S -c "$SCRIPT"
	refute_output_contains Python
	assert_python_stacks
}

test_python_has_its_functions_on_the_whole_machine() {
	perf record -q -a -g -F 500 -e cpu-clock sh -c "python3 -I -S -c 'import time; time.sleep(3)$SCRIPT'"
	assert_python_stacks
}

test_python_has_its_functions_for_a_user() {
	as_user perf record -q -g -F 500 python3 -I -S -c "$SCRIPT"
	# The PMU's interrupt can come after a system call has begun, and stopping a thread serves only user mode.
	assert_python_stacks 'clock_gettime;.unknown.'
}

test_a_user_is_told_why_yama_hides_them() {
	[ -e /proc/sys/kernel/yama/ptrace_scope ] || skip "needs Yama"
	set_sysctl yama/ptrace_scope 1
	# shellcheck disable=SC2016 # for the inner shell
	run as_user sh -c 'python3 -I -S -c "open(\"up\", \"w\")
while True: pass" & until [ -e up ]; do sleep 0.1; done; perf record -g -p $! sleep 0.1; kill $!'
	set_sysctl yama/ptrace_scope 0
	assert_output_contains 'ptrace_scope forbids stopping it. Let perf start it'
}
