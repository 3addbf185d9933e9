/* The order queue against a stable sort. A record's pid is its place in the input. */
#include "tests/unit/unit.h"
#include "util/session/order.h"

#define RECORD_SIZE 8
#define MOST_RINGS 9

typedef VEC(struct queued_record) record_vec;

static void collect(void *context, const struct queued_record *records, size_t count)
{
	for (size_t i = 0; i < count; i++)
		vec_push((record_vec *)context, records[i]);
}

static void add_both(struct order_queue *queue, record_vec *sorted, u64 time, s32 place)
{
	const struct queued_record record = { .time = time, .pid = place, .size = RECORD_SIZE };
	size_t at = sorted->count;

	order_queue__add(queue, &record);
	vec_push(sorted, record);
	for (; at && sorted->items[at - 1].time > time; at--)
		sorted->items[at] = sorted->items[at - 1];
	sorted->items[at] = record;
}

static void flush_both(struct order_queue *queue, record_vec *sorted, u64 limit)
{
	record_vec delivered = { 0 };
	size_t due = 0, kept = 0;

	order_queue__flush(queue, limit, collect, &delivered);
	while (due < sorted->count && sorted->items[due].time <= limit)
		due++;
	assert_int_equal(delivered.count, due);
	for (size_t i = 0; i < delivered.count && i < due; i++)
		assert_int_equal(delivered.items[i].pid, sorted->items[i].pid);
	for (size_t i = due; i < sorted->count; i++)
		sorted->items[kept++] = sorted->items[i];
	sorted->count = kept;
	assert_int_equal(queue->bytes, kept * RECORD_SIZE);
	vec_free(&delivered);
}

TEST(rings_are_merged_as_a_stable_sort_would)
{
	u64 seed = 1;

	for (int trial = 0; trial < 200; trial++) {
		struct order_queue queue = { 0 };
		record_vec sorted = { 0 };
		u64 clocks[MOST_RINGS] = { 0 };
		s32 place = 0;

		for (int round = 0; round < 12; round++) {
			/* Small steps make many ties, within a ring and between rings. */
			for (int ring = 0; ring <= trial % MOST_RINGS; ring++) {
				for (u64 left = next_random(&seed) % 20; left; left--) {
					clocks[ring] += next_random(&seed) % 3;
					add_both(&queue, &sorted, clocks[ring], place++);
				}
			}
			flush_both(&queue, &sorted, next_random(&seed) % (queue.newest_time + 2));
		}
		flush_both(&queue, &sorted, UINT64_MAX);
		order_queue__free(&queue);
		vec_free(&sorted);
	}
}

TEST(so_are_those_of_256_cpus)
{
	struct order_queue queue = { 0 };
	record_vec sorted = { 0 };
	u64 seed = 3, clocks[256] = { 0 };
	s32 place = 0;

	for (int round = 0; round < 6; round++) {
		const u64 limit = queue.newest_time * 2 / 3;

		for (size_t i = 0; i < 8 * ARRAY_SIZE(clocks); i++)
			add_both(&queue, &sorted, clocks[i / 8] += next_random(&seed) % 3, place++);
		flush_both(&queue, &sorted, limit);
		assert_int_equal(queue.waiting, sorted.count);
	}
	flush_both(&queue, &sorted, UINT64_MAX);
	assert_int_equal(queue.flushed_time, queue.newest_time);
	order_queue__free(&queue);
	vec_free(&sorted);
}

TEST(records_in_no_order_at_all_are_sorted)
{
	struct order_queue queue = { 0 };
	record_vec sorted = { 0 };
	u64 seed = 2;

	for (s32 place = 0; place < 3000; place++)
		add_both(&queue, &sorted, place % 100 ? random_of_any_width(&seed) : UINT64_MAX, place);
	flush_both(&queue, &sorted, 0);
	flush_both(&queue, &sorted, UINT32_MAX);
	flush_both(&queue, &sorted, UINT64_MAX);
	assert_int_equal(queue.flushed_time, UINT64_MAX);
	order_queue__free(&queue);
	vec_free(&sorted);
}

static bool lack_place_7(UNUSED void *context, const struct queued_record *records, size_t count)
{
	while (count && records[count - 1].pid != 7)
		count--;
	return !count;
}

TEST(runs_go_unmerged_only_if_all_their_due_records_commute)
{
	struct order_queue queue = { 0 };
	record_vec sorted = { 0 }, delivered = { 0 };
	const s32 expected[] = { 0, 1, 2, 4, 5, 6 };

	for (s32 place = 0; place < 8; place++)
		add_both(&queue, &sorted, (u64)place % 4 * 10 + (u64)place / 4, place);
	assert_false(order_queue__flush_unmerged(&queue, 31, lack_place_7, collect, &delivered));
	assert_int_equal(delivered.count, 0);
	assert_true(order_queue__flush_unmerged(&queue, 21, lack_place_7, collect, &delivered));
	assert_int_equal(delivered.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < delivered.count; i++)
		assert_int_equal(delivered.items[i].pid, expected[i]);
	assert_int_equal(queue.flushed_time, 21);
	vec_keep_if(record, &sorted, record->time > 21);
	flush_both(&queue, &sorted, UINT64_MAX);
	order_queue__free(&queue);
	vec_free(&delivered);
	vec_free(&sorted);
}

TEST(the_median_releases_about_half)
{
	struct order_queue queue = { 0 };
	record_vec sorted = { 0 };

	for (s32 place = 0; place < 4000; place++)
		add_both(&queue, &sorted, (u64)place % 1000, place);
	flush_both(&queue, &sorted, order_queue__median_time(&queue));
	assert_in_range(sorted.count, 1800, 2200);
	flush_both(&queue, &sorted, UINT64_MAX);
	order_queue__free(&queue);
	vec_free(&sorted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rings_are_merged_as_a_stable_sort_would),
		cmocka_unit_test(so_are_those_of_256_cpus),
		cmocka_unit_test(records_in_no_order_at_all_are_sorted),
		cmocka_unit_test(runs_go_unmerged_only_if_all_their_due_records_commute),
		cmocka_unit_test(the_median_releases_about_half),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
