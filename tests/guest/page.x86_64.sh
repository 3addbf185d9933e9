# shellcheck shell=dash
# program: known-counts known-counts.c
# library: libcapstone.so.4

# copy_process() has the addresses of the kernel's variables in its instructions.
test_the_page_has_the_running_kernels_instructions_but_not_its_addresses() {
	perf record -q -g -e mem:tasklist_lock:w -c 1 known-counts child=0
	perf flame -q -c known-counts
	sed -n '/^<script type="application\/gzip"/ { n; p }' flame.html | base64 -d | gzip -d >names
	run grep -oE '0x…|lock cmpxchgl|ffffffff[89a-f][0-9a-f]{7}' names
	assert_output_contains '0x…'
	assert_output_contains 'lock cmpxchgl'
	refute_output_contains ffffffff
}
