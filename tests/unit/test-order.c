/* The order queue against a stable sort. A record's pid is its place in the input. */
#include "tests/unit/unit.h"
#include "util/session/order.h"

#define RECORD_SIZE 8
#define MOST_RINGS 9
#define PIECES 60
#define LONGEST_PIECE 100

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

static size_t count_to_barrier(UNUSED void *context, const struct queued_record *records, size_t count)
{
	size_t done = 0;

	while (done < count && records[done].type == PERF_RECORD_SAMPLE)
		done++;
	return done;
}

TEST(runs_that_commute_go_one_after_the_other)
{
	struct order_queue queue = { 0 };
	record_vec delivered = { 0 };
	const s32 expected[] = { 0, 1, 2, 4, 5, 6 };

	for (s32 place = 0; place < 8; place++)
		order_queue__add(&queue, &(struct queued_record){ .time = (u64)place % 4 * 10 + (u64)place / 4,
		                                                  .pid = place,
		                                                  .type = PERF_RECORD_SAMPLE });
	order_queue__flush_unmerged(&queue, 21, count_to_barrier, collect, &delivered);
	assert_int_equal(delivered.count, ARRAY_SIZE(expected));
	for (size_t i = 0; i < delivered.count; i++)
		assert_int_equal(delivered.items[i].pid, expected[i]);
	assert_int_equal(queue.flushed_time, 21);
	order_queue__free(&queue);
	vec_free(&delivered);
}

/* Each ring's records come in pieces, of which some are lent. One in `rarity` does not commute. */
static void fill_with_pieces(struct order_queue *queue, record_vec *input, u64 rings, u64 rarity, u64 *seed)
{
	static const u8 chunk[PIECES * LONGEST_PIECE * RECORD_SIZE];
	u64 clocks[MOST_RINGS] = { 0 };

	vec_reserve(input, PIECES * LONGEST_PIECE);
	for (u64 piece = 0, ring = 0; piece < PIECES; piece++, ring = (ring + next_random(seed) % 2) % rings) {
		const size_t first = input->count;

		for (u64 left = 1 + next_random(seed) % LONGEST_PIECE; left; left--) {
			const struct queued_record record = {
				.time = clocks[ring] += next_random(seed) % 3,
				.record = (const struct record *)&chunk[input->count * RECORD_SIZE],
				.pid = (s32)input->count,
				.type = next_random(seed) % rarity ? PERF_RECORD_SAMPLE : PERF_RECORD_MMAP,
				.size = RECORD_SIZE,
			};

			vec_push(input, record);
		}
		if (next_random(seed) % 2)
			order_queue__lend(queue, &input->items[first], input->count - first);
		else
			for (size_t i = first; i < input->count; i++)
				order_queue__add(queue, &input->items[i]);
	}
}

static int compare_records(const void *left, const void *right)
{
	const struct queued_record *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->pid, b->pid);
}

/* Those that do not commute must be at their sorted places, and the others between the right two of them. */
static void assert_sorted_but_for_samples(record_vec *delivered, record_vec *input)
{
	qsort(input->items, input->count, sizeof(*input->items), compare_records);
	assert_int_equal(delivered->count, input->count);
	for (size_t first = 0, length; first < delivered->count; first += length + 1) {
		length = count_to_barrier(NULL, delivered->items + first, delivered->count - first);
		qsort(delivered->items + first, length, sizeof(*delivered->items), compare_records);
	}
	for (size_t i = 0; i < input->count; i++)
		assert_int_equal(delivered->items[i].pid, input->items[i].pid);
}

TEST(no_record_passes_one_that_does_not_commute)
{
	u64 seed = 4;

	for (u64 trial = 0; trial < 300; trial++) {
		auto_vec record_vec input = { 0 }, delivered = { 0 };
		struct order_queue queue = { 0 };

		fill_with_pieces(&queue, &input, 1 + trial % MOST_RINGS, BIT(trial % 11), &seed);
		for (u64 part = 0; part <= 3; part++)
			order_queue__flush_unmerged(&queue, queue.newest_time * part / 3, count_to_barrier, collect,
			                            &delivered);
		assert_int_equal(queue.bytes, 0);
		assert_sorted_but_for_samples(&delivered, &input);
		order_queue__free(&queue);
	}
}

static void collect_slice(void *context, struct order_queue *slice)
{
	order_queue__flush(slice, UINT64_MAX, collect, context);
}

TEST(slices_of_time_hold_all_records_in_order)
{
	u64 seed = 5;

	for (u64 trial = 0; trial < 300; trial++) {
		auto_vec record_vec input = { 0 }, delivered = { 0 };
		struct order_queue queue = { 0 };

		fill_with_pieces(&queue, &input, 1 + trial % MOST_RINGS, 1, &seed);
		for (u64 part = 1; part <= 3; part++)
			order_queue__flush_slices(&queue, queue.newest_time * part / 3, BIT(trial % 13), collect_slice,
			                          &delivered);
		assert_int_equal(queue.bytes, 0);
		assert_sorted_but_for_samples(&delivered, &input);
		order_queue__free(&queue);
	}
}

static void note_largest_slice(void *largest, struct order_queue *slice)
{
	*(size_t *)largest = MAX(*(size_t *)largest, slice->waiting);
}

TEST(long_runs_are_cut_into_slices)
{
	struct order_queue queue = { 0 };
	size_t largest = 0;

	for (u64 place = 0; place < 100000; place++)
		order_queue__add(&queue, &(struct queued_record){ .time = 1 + place % 25000 });
	order_queue__flush_slices(&queue, UINT64_MAX, 4000, note_largest_slice, &largest);
	assert_in_range(largest, 2000, 5000);
	assert_int_equal(queue.waiting, 0);
	order_queue__free(&queue);
}

static void count_slice(void *slices, UNUSED struct order_queue *slice)
{
	++*(size_t *)slices;
}

TEST(many_runs_that_overlap_make_few_slices)
{
	struct order_queue queue = { 0 };
	size_t slices = 0;

	for (u64 place = 0; place < 100000; place++)
		order_queue__add(&queue, &(struct queued_record){ .time = 1 + place + place % 2 * 1000000 });
	for (u64 place = 0; place < 100000; place++)
		order_queue__add(&queue, &(struct queued_record){ .time = 200000 + place });
	order_queue__flush_slices(&queue, UINT64_MAX, 100, count_slice, &slices);
	assert_in_range(slices, 2, 40);
	order_queue__free(&queue);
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
		cmocka_unit_test(runs_that_commute_go_one_after_the_other),
		cmocka_unit_test(no_record_passes_one_that_does_not_commute),
		cmocka_unit_test(slices_of_time_hold_all_records_in_order),
		cmocka_unit_test(long_runs_are_cut_into_slices),
		cmocka_unit_test(many_runs_that_overlap_make_few_slices),
		cmocka_unit_test(the_median_releases_about_half),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
