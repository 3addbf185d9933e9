/* A growable array of any type. A zeroed one is empty. */
#pragma once

#include "util/base/base.h"

#define VEC(type)                                                                                                      \
	struct {                                                                                                       \
		type *items;                                                                                           \
		size_t count, capacity;                                                                                \
	}

/* The items are a vector's first member. */
#define auto_vec auto_free

static inline void *vec_storage(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (likely(needed <= *capacity))
		return items;
	*capacity = MAX(needed, MAX(*capacity * 2, (size_t)8));
	return xreallocarray(items, *capacity, item_size);
}

#define vec_reserve(vec, needed)                                                                                       \
	((vec)->items = vec_storage((vec)->items, &(vec)->capacity, (needed), sizeof(*(vec)->items)))

/*
 * Makes room for more items in a vector that may get very large. From a megabyte on it takes a great step, since
 * memory that is not touched costs nothing, and a copy touches it twice.
 */
#define large_vec_make_room(vec, more)                                                                                 \
	vec_reserve(vec, large_vec_capacity((vec)->count + (more), sizeof(*(vec)->items)))

static inline size_t large_vec_capacity(size_t needed, size_t item_size)
{
	return needed * item_size < MIB ? needed : MAX(needed, OWN_MAPPING_SIZE / item_size + 1);
}

/* Appends an item that is not initialized, and evaluates to its address. */
#define vec_extend(vec) (vec_reserve(vec, (vec)->count + 1), &(vec)->items[(vec)->count++])

#define vec_push(vec, ...)                                                                                             \
	do {                                                                                                           \
		vec_reserve(vec, (vec)->count + 1);                                                                    \
		(vec)->items[(vec)->count] = (__VA_ARGS__);                                                            \
		(vec)->count++;                                                                                        \
	} while (0)

/* Grows to `wanted` items, zeroing the new ones. Never shrinks. */
#define vec_grow_zeroed(vec, wanted)                                                                                   \
	do {                                                                                                           \
		const size_t wanted_count = (wanted);                                                                  \
		if (wanted_count > (vec)->count) {                                                                     \
			vec_reserve(vec, wanted_count);                                                                \
			memset((vec)->items + (vec)->count, 0, (wanted_count - (vec)->count) * sizeof(*(vec)->items)); \
			(vec)->count = wanted_count;                                                                   \
		}                                                                                                      \
	} while (0)

/* The address of an item, after growing as vec_grow_zeroed() does to hold it. */
#define vec_item_for(vec, index)                                                                                       \
	({                                                                                                             \
		vec_grow_zeroed(vec, (size_t)(index) + 1);                                                             \
		&(vec)->items[index];                                                                                  \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
#define vec_sort(vec, compare)                                                                                         \
	((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* `compare` gets `context` as its third argument. */
#define vec_sort_with(vec, compare, context)                                                                           \
	((vec)->count > 1 ? qsort_r((vec)->items, (vec)->count, sizeof(*(vec)->items), compare, context) : (void)0)

/* Declares `item` as a pointer to each element in turn. The vector must not grow meanwhile. */
#define vec_for_each(item, vec)                                                                                        \
	for (typeof(*(vec)->items) *item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

/* Keeps, in their order, the elements for which the condition holds. It sees each as the pointer `item`. */
#define vec_keep_if(item, vec, ...)                                                                                    \
	do {                                                                                                           \
		size_t kept_count = 0;                                                                                 \
		vec_for_each(item, vec) {                                                                              \
			if (__VA_ARGS__)                                                                               \
				(vec)->items[kept_count++] = *item;                                                    \
		}                                                                                                      \
		(vec)->count = kept_count;                                                                             \
	} while (0)

typedef VEC(u32) u32_vec;
typedef VEC(u64) u64_vec;
typedef VEC(int) int_vec;

/* Owns its strings. */
typedef VEC(char *) string_vec;

static inline void string_vec__free(string_vec *strings)
{
	vec_for_each(string, strings)
		free(*string);
	vec_free(strings);
}

#define auto_strings __attribute__((cleanup(string_vec__free)))

static inline int compare_string_items(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline void string_vec__sort(string_vec *strings)
{
	vec_sort(strings, compare_string_items);
}
