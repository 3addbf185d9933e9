#include "tests/unit/unit.h"
#include "util/profile/timeline.h"

#define MILLI (UINT64_C(1) << 20)

static void add_wait(struct timeline *timeline, u32 node, u64 end, u64 duration)
{
	timeline__add(timeline, TIMELINE_SLOTS, (struct timed_sample){ end, duration, node, .is_wait = true });
}

static struct weight weight_at(const struct timeline *timeline, u32 node, u64 slot)
{
	vec_for_each(moment, &timeline->moments) {
		if (moment->node == node && moment->slot == slot)
			return moment->weight;
	}
	return (struct weight){ 0 };
}

static void a_wait_is_spread_over_its_slots(UNUSED void **state)
{
	struct timeline timeline = { 0 };

	add_wait(&timeline, 1, 12 * MILLI + 7, 5 + MILLI + 7);
	assert_int_equal(timeline.moments.count, 3);
	assert_int_equal(weight_at(&timeline, 1, 10).period, 5);
	assert_int_equal(weight_at(&timeline, 1, 11).period, MILLI);
	assert_int_equal(weight_at(&timeline, 1, 12).period, 7);
	assert_int_equal(weight_at(&timeline, 1, 11).count, 0);
	assert_int_equal(weight_at(&timeline, 1, 12).count, 1);
	timeline__free(&timeline);
}

static void merged_parts_equal_the_whole(UNUSED void **state)
{
	struct timeline whole = { 0 }, early = { 0 }, late = { 0 };

	for (u64 i = 0; i < 3000; i++) {
		add_wait(&whole, 1, (100 + i) * MILLI + i, 31 * i * i % (40 * MILLI));
		add_wait(i < 200 ? &early : &late, i < 200 ? 1 : 0, (100 + i) * MILLI + i, 31 * i * i % (40 * MILLI));
	}
	timeline__merge(&early, &late, (u32[]){ 1 }, NULL);
	assert_int_equal(whole.shift, 23);
	assert_int_equal(early.shift, 23);
	assert_int_equal(early.moments.count, whole.moments.count);
	vec_for_each(moment, &whole.moments) {
		assert_int_equal(weight_at(&early, 1, moment->slot).period, moment->weight.period);
		assert_int_equal(weight_at(&early, 1, moment->slot).count, moment->weight.count);
	}
	timeline__free(&whole);
	timeline__free(&early);
	timeline__free(&late);
}

static void a_bounded_one_turns_to_slots_however_it_was_shared_out(UNUSED void **state)
{
	for (u64 count = TIMELINE_MAX_SAMPLES; count <= TIMELINE_MAX_SAMPLES + 1; count++) {
		for (u64 apart = 0; apart <= 1; apart++) {
			struct timeline parts[2] = { 0 };
			u64 in_slots = 0;

			for (u64 i = 0; i < count; i++)
				timeline__add(&parts[i < apart], TIMELINE_BOUNDED,
				              (struct timed_sample){ .time = i, .period = 1 });
			timeline__merge(&parts[0], &parts[1], (u32[]){ 0 }, NULL);
			timeline__finish(&parts[0], (u32[]){ 0 }, NULL);
			vec_for_each(moment, &parts[0].moments)
				in_slots += moment->weight.count;
			assert_int_equal(in_slots, count > TIMELINE_MAX_SAMPLES ? count : 0);
			assert_int_equal(parts[0].samples.count, count - in_slots);
			timeline__free(&parts[0]);
			timeline__free(&parts[1]);
		}
	}
}

static void samples_come_back_in_the_order_of_the_recording(UNUSED void **state)
{
	const u32 positions[] = { 7, 8, 9, 0, 1, 20, 2, 3, 10, 5 }, expected[] = { 3, 4, 6, 7, 9, 0, 1, 2, 8, 5 };
	struct timeline timeline = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(positions); i++)
		timeline__add(&timeline, TIMELINE_SAMPLES, (struct timed_sample){ .position = positions[i] });

	auto_free u32 *order = timeline__order(&timeline);

	assert_memory_equal(order, expected, sizeof(expected));
	timeline__free(&timeline);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_is_spread_over_its_slots),
		cmocka_unit_test(merged_parts_equal_the_whole),
		cmocka_unit_test(a_bounded_one_turns_to_slots_however_it_was_shared_out),
		cmocka_unit_test(samples_come_back_in_the_order_of_the_recording),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
