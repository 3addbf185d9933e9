# shellcheck shell=dash
# program: known-heap known-heap.c -fomit-frame-pointer

test_an_ordinary_user_sees_leaks_through_threads_forks_and_execs() {
	as_user perf record --heap=1 "$(which known-heap)" tasks
	run as_user perf flame -e heap-live -o -
	assert_output_matches '^known-heap;_start;.*;main;.*in_parent 1111$'
	assert_output_matches '^worker;.*;work;in_thread 17776$'
	refute_output_matches 'by_malloc|before_exec|cut stack'
}
