#include "tests/unit/unit.h"
#include "util/base/cursor.h"
#include "util/base/interner.h"
#include "util/base/sort-text.h"
#include "util/base/sort.h"

#define MODEL_SIDE 64

static void assert_map_equals_model(const struct hashmap *map, u64 model[MODEL_SIDE][MODEL_SIDE])
{
	size_t present = 0, visited = 0;

	for (u64 key = 0; key < MODEL_SIDE; key++) {
		for (u64 key2 = 0; key2 < MODEL_SIDE; key2++) {
			assert_int_equal(hashmap__get(map, key, key2).number, model[key][key2]);
			present += model[key][key2] != 0;
		}
	}
	hashmap_for_each(entry, map) {
		assert_int_equal(entry->value.number, model[entry->key][entry->key2]);
		visited++;
	}
	assert_int_equal(visited, present);
	assert_int_equal(map->count, present);
}

TEST(hashmap_agrees_with_an_array)
{
	u64 model[MODEL_SIDE][MODEL_SIDE] = { 0 }, seed = 1;
	struct hashmap map = { 0 };

	hashmap__remove(&map, 1, 2);
	for (u64 step = 0; step < 200000; step++) {
		const u64 key = next_random(&seed) % MODEL_SIDE, key2 = next_random(&seed) % MODEL_SIDE;
		const u64 removals_in_ten = step / 20000 % 2 ? 9 : 2;

		if (step % 1000 == 0)
			assert_map_equals_model(&map, model);
		if (next_random(&seed) % 10 < removals_in_ten) {
			hashmap__remove(&map, key, key2);
			model[key][key2] = 0;
		} else {
			hashmap__slot(&map, key, key2)->number += step + 1;
			model[key][key2] += step + 1;
		}
	}
	hashmap__free(&map);
}

TEST(interner_numbers_distinct_strings_and_never_moves_them)
{
	struct interner interner = { 0 };
	const char *first = interner__string(&interner, "0");

	for (u32 i = 0; i < 40000; i++) {
		auto_free char *text = xasprintf("%u", i % 20000);

		assert_int_equal(interner__add(&interner, text, strlen(text)), i % 20000);
		assert_string_equal(interner__bytes(&interner, i % 20000), text);
	}
	assert_ptr_equal(interner__string(&interner, "0"), first);
	assert_int_equal(interner__find(&interner, "123", 3), 123);
	assert_int_equal(interner__find(&interner, "123\0", 4), -1);
	assert_int_equal(interner__add(&interner, "", 0), 20000);
	interner__free(&interner);
}

TEST(arena_objects_are_aligned_and_apart)
{
	struct arena arena = { 0 };
	u8 *objects[200];

	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		objects[i] = memset(arena__alloc(&arena, i * i * 7 + 1), (int)i, i * i * 7 + 1);
		assert_int_equal((uintptr_t)objects[i] % 8, 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		assert_int_equal(objects[i][0], i);
		assert_int_equal(objects[i][i * i * 7], i);
	}
	arena__reset(&arena);
	assert_string_equal(arena__strndup(&arena, "abcdef", 3), "abc");
	arena__free(&arena);
}

static int compare_key_then_value(const void *left, const void *right)
{
	const struct keyed *a = left, *b = right;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->value, b->value);
}

static int compare_in_context(const void *left, const void *right, UNUSED void *context)
{
	return compare_key_then_value(left, right);
}

TEST(sort_is_stable_and_agrees_with_qsort)
{
	static const size_t counts[] = { 0, 1, 2, 3, 31, 64, 65, 257, 5000, 100000, 100003 };
	static const u64 masks[] = { 0, 3, 0xff00, 0xffffff, 0x8000000000000001, 0xffff0000ffff0000, UINT64_MAX };
	auto_ptr(loop_pool) pool = loop_pool__new(3);
	u64 seed = 2;

	for (size_t i = 0; i < ARRAY_SIZE(counts) * ARRAY_SIZE(masks); i++) {
		const size_t count = counts[i / ARRAY_SIZE(masks)], size = (count + 1) * sizeof(struct keyed);
		auto_free struct keyed *items = xcalloc(1, size);

		for (size_t at = 0; at < count; at++)
			items[at] = (struct keyed){ next_random(&seed) & masks[i % ARRAY_SIZE(masks)], at };

		auto_free struct keyed *expected = xmemdup(items, size);

		qsort(expected, count, sizeof(*expected), compare_key_then_value);

		auto_free struct keyed *merged = xmemdup(items, size);

		qsort_in_parallel(i % 3 ? pool : NULL, merged, count, sizeof(*merged), compare_in_context, NULL);
		assert_int_equal(memcmp(merged, expected, size), 0);
		sort_keyed_in_parallel(i % 3 ? pool : NULL, items, count);
		assert_int_equal(memcmp(items, expected, size), 0);
	}
}

struct numbered_text {
	char text[300];
	u32 rank, number;
};

static const char *text_of(const void *item)
{
	return ((const struct numbered_text *)item)->text;
}

static int compare_text_then_rank(const void *left, const void *right)
{
	const struct numbered_text *a = left, *b = right;

	return strcmp(a->text, b->text) ?: COMPARE(a->rank, b->rank);
}

TEST(texts_of_any_length_and_bytes_sort_stably)
{
	static const size_t prefixes[] = { 0, 6, 8, 15, 254, 280 }, count = 20000;
	auto_free struct numbered_text *items = xcalloc(count, sizeof(*items));
	auto_free bool *seen = xcalloc(count, sizeof(*seen));
	auto_ptr(loop_pool) pool = loop_pool__new(3);
	u64 seed = 3;

	for (u32 i = 0; i < count; i++) {
		const size_t prefix = prefixes[next_random(&seed) % ARRAY_SIZE(prefixes)];

		memset(items[i].text, 'a', prefix);
		for (size_t at = prefix, end = prefix + next_random(&seed) % 5; at < end; at++)
			items[i].text[at] = "\001az\377"[next_random(&seed) % 4];
		items[i].rank = next_random(&seed) % 3;
		items[i].number = i;
	}
	sort_by_text(pool, items, count, sizeof(*items), text_of, compare_text_then_rank);
	for (size_t i = 0; i < count; i++) {
		assert_false(seen[items[i].number]);
		seen[items[i].number] = true;
		assert_true(!i || (compare_text_then_rank(&items[i - 1], &items[i])
		                           ?: COMPARE(items[i - 1].number, items[i].number)) < 0);
	}
}

TEST(cursor_swaps_and_stops_at_the_end)
{
	const u32 words[] = { 0x01020304, 0x05060708 };
	struct cursor cursor = cursor__over(words, sizeof(words), true);

	assert_int_equal(cursor__u32(&cursor), 0x04030201);
	assert_false(cursor.failed);
	assert_int_equal(cursor__u64(&cursor), 0);
	assert_true(cursor.failed);

	cursor = cursor__over(words, sizeof(words), false);
	assert_null(cursor__take_array(&cursor, BIT(61), 8));

	cursor = cursor__over(words, sizeof(words), false);
	assert_string_equal(cursor__string(&cursor), "");
	assert_true(cursor.failed);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hashmap_agrees_with_an_array),
		cmocka_unit_test(interner_numbers_distinct_strings_and_never_moves_them),
		cmocka_unit_test(arena_objects_are_aligned_and_apart),
		cmocka_unit_test(sort_is_stable_and_agrees_with_qsort),
		cmocka_unit_test(texts_of_any_length_and_bytes_sort_stably),
		cmocka_unit_test(cursor_swaps_and_stops_at_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
