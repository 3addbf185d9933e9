#include <stdatomic.h>

#include "tests/unit/unit.h"
#include "util/base/loops.h"
#include "util/base/workers.h"

#define JOB_COUNT 500

static const int thread_counts[] = { 1, 2, 3, 16 };

struct job {
	int runs, worker;
	useconds_t delay;
};

static void run_job(void *context UNUSED, void *argument, int worker)
{
	struct job *job = argument;

	usleep(job->delay);
	job->runs++;
	job->worker = worker;
}

TEST(jobs_run_once_and_return_in_order)
{
	for (size_t i = 0; i < ARRAY_SIZE(thread_counts); i++) {
		auto_ptr(loop_pool) pool = loop_pool__new(thread_counts[i]);
		struct workers *workers = workers__new(pool, run_job, NULL);
		struct job jobs[JOB_COUNT] = { 0 };
		size_t submitted = 0;
		u64 seed = 4;

		for (size_t collected = 0; collected < JOB_COUNT; collected++) {
			for (; submitted < JOB_COUNT && !workers__full(workers); submitted++) {
				jobs[submitted].delay = next_random(&seed) % 8 ? 0 : 300;
				workers__submit(workers, &jobs[submitted]);
			}
			assert_in_range(submitted - collected, 1, JOB_COUNT / 4);

			const struct job *job = workers__collect(workers, false);

			assert_ptr_equal(job ? job : workers__collect(workers, true), &jobs[collected]);
			assert_int_equal(jobs[collected].runs, 1);
			assert_in_range(jobs[collected].worker, 0, thread_counts[i] - 1);
		}
		assert_null(workers__collect(workers, true));
		workers__delete(workers);
	}
}

static void note_thread(void *thread, int number)
{
	*(_Atomic int *)thread = number;
}

TEST(a_call_gets_its_turn_while_jobs_keep_coming)
{
	auto_ptr(loop_pool) pool = loop_pool__new(2);
	struct workers *workers = workers__new(pool, run_job, NULL);
	struct job jobs[JOB_COUNT] = { 0 };
	_Atomic int thread = 0;
	size_t submitted = 0;

	for (; !workers__full(workers); submitted++) {
		jobs[submitted].delay = 1000;
		workers__submit(workers, &jobs[submitted]);
	}
	assert_true(loop_pool__call_helper(pool, note_thread, &thread));
	while (!thread) {
		struct job *done = workers__collect(workers, false);

		if (done)
			workers__submit(workers, done);
	}
	assert_int_equal(thread, 1);
	while (workers__collect(workers, true))
		submitted--;
	assert_int_equal(submitted, 0);
	workers__delete(workers);
}

TEST(a_pool_of_one_thread_has_no_helper_to_call)
{
	auto_ptr(loop_pool) pool = loop_pool__new(1);

	assert_false(loop_pool__call_helper(pool, note_thread, NULL));
}

static void count_visits(void *context, size_t first, size_t end)
{
	atomic_int *visits = context;

	while (first < end)
		visits[first++]++;
}

struct nested_loops {
	struct loop_pool *pool;
	atomic_int visits[JOB_COUNT + 1];
};

static void run_inner_loop(void *context, size_t outer, size_t end UNUSED)
{
	struct nested_loops *loops = context;

	parallel_for(loops->pool, JOB_COUNT, outer + 1, count_visits, loops->visits);
}

TEST(nested_loops_visit_each_index_once_at_any_step)
{
	static const size_t outer_count = 50;

	for (size_t i = 0; i <= ARRAY_SIZE(thread_counts); i++) {
		auto_ptr(loop_pool) pool = i ? loop_pool__new(thread_counts[i - 1]) : NULL;
		struct nested_loops loops = { .pool = pool };

		parallel_for(pool, 0, 1, run_inner_loop, &loops);
		parallel_for(pool, outer_count, 1, run_inner_loop, &loops);
		for (size_t index = 0; index <= JOB_COUNT; index++)
			assert_int_equal(loops.visits[index], index < JOB_COUNT ? outer_count : 0);
	}
}

static void format_index(void *context UNUSED, size_t index, struct outbuf *out)
{
	if (index % 7)
		outbuf__printf(out, "%*zu\n", (int)index, index);
}

static int write_part(void *fd, struct outbuf *text)
{
	struct error err;

	return outbuf__flush(text, *(const int *)fd, &err);
}

TEST(parallel_format_keeps_the_order)
{
	struct outbuf expected = { 0 };

	for (size_t index = 0; index < JOB_COUNT; index++)
		format_index(NULL, index, &expected);
	for (size_t i = 0; i < ARRAY_SIZE(thread_counts); i++) {
		const struct memory_file file = memory_file__new("", 0);
		auto_ptr(loop_pool) pool = loop_pool__new(thread_counts[i]);

		assert_int_equal(parallel_format(pool, JOB_COUNT, format_index, NULL, write_part, &(int){ file.fd }),
		                 0);

		auto_free char *written = read_file(file.path, NULL);

		assert_string_equal(written, outbuf__string(&expected));
		close(file.fd);
	}
	outbuf__free(&expected);
}

TEST(parallel_format_reports_a_failed_write)
{
	auto_ptr(loop_pool) pool = loop_pool__new(3);

	assert_int_equal(parallel_format(pool, JOB_COUNT, format_index, NULL, write_part, &(int){ -1 }), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(jobs_run_once_and_return_in_order),
		cmocka_unit_test(a_call_gets_its_turn_while_jobs_keep_coming),
		cmocka_unit_test(a_pool_of_one_thread_has_no_helper_to_call),
		cmocka_unit_test(nested_loops_visit_each_index_once_at_any_step),
		cmocka_unit_test(parallel_format_keeps_the_order),
		cmocka_unit_test(parallel_format_reports_a_failed_write),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
