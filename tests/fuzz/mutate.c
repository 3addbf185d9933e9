/* Blind changes mostly break a file's framing, and the reader then stops before it gets to the contents. */
#include <elf.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/vec.h"
#include "util/event/records.h"

#define PIPE_HEADER_SIZE 16
#define DATA_SECTION_AT 40
#define FEATURE_BITS_AT 72
#define MOST_CHANGES 8

struct span {
	size_t start, size;
};

typedef VEC(struct span) spans;

static u64 below(u64 *seed, u64 limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return (*seed >> 24) % limit;
}

static void add_span(spans *parts, size_t file_size, u64 start, u64 size)
{
	if (start < file_size && size <= file_size - start && size >= sizeof(u64))
		vec_push(parts, (struct span){ start, size });
}

static void find_records(spans *parts, const u8 *bytes, size_t at, size_t end)
{
	for (struct perf_event_header header; at + sizeof(header) <= end; at += header.size) {
		memcpy(&header, bytes + at, sizeof(header));
		if (header.size < sizeof(header) || header.size > end - at)
			return;
		if (header.type == RECORD_HEADER_TRACING_DATA && header.size > sizeof(header) + sizeof(u32))
			at += load_u32(bytes + at + sizeof(header));
		else
			add_span(parts, end, at, header.size);
	}
}

/* The records, the attrs and each feature. */
static void find_file_parts(spans *parts, const u8 *bytes, size_t size)
{
	const u64 start = load_u64(bytes + DATA_SECTION_AT), end = start + load_u64(bytes + DATA_SECTION_AT + 8);
	struct cursor table = cursor__over(bytes, size, false);

	if (start > end || !cursor__take(&table, end))
		return;
	find_records(parts, bytes, start, end);
	add_span(parts, size, load_u64(bytes + DATA_SECTION_AT - 16), load_u64(bytes + DATA_SECTION_AT - 8));
	for (int left = __builtin_popcountll(load_u64(bytes + FEATURE_BITS_AT)); left; left--) {
		const u64 offset = cursor__u64(&table);

		add_span(parts, size, offset, cursor__u64(&table));
	}
}

/* Of a 64-bit file: each section and its header. */
static void find_elf_parts(spans *parts, const u8 *bytes, size_t size)
{
	struct cursor table = cursor__over(bytes, size, false);

	cursor__take(&table, load_u64(bytes + offsetof(Elf64_Ehdr, e_shoff)));
	for (const u8 *header; (header = cursor__take(&table, sizeof(Elf64_Shdr)));) {
		add_span(parts, size, (u64)(header - bytes), sizeof(Elf64_Shdr));
		add_span(parts, size, load_u64(header + offsetof(Elf64_Shdr, sh_offset)),
		         load_u64(header + offsetof(Elf64_Shdr, sh_size)));
	}
}

/* An extreme, a neighbour, or what stands at the same place of another record: its pid, time or address. */
static void change_field(u8 *bytes, struct span part, struct span other, u64 *seed)
{
	const size_t width = (size_t)1 << below(seed, 4), at = below(seed, part.size / width) * width;
	const u64 bit = BIT(below(seed, width * 8)), sign = BIT(width * 8 - 1);
	u64 old = 0, borrowed = 0;

	memcpy(&old, bytes + part.start + at, width);
	memcpy(&borrowed, bytes + other.start + (at + width <= other.size ? at : 0), width);

	const u64 values[] = { 0,         UINT64_MAX, sign,    sign - 1,        bit,
		               old ^ bit, old + 1,    old - 1, below(seed, 90), -below(seed, 90),
		               borrowed,  borrowed };

	memcpy(bytes + part.start + at, &values[below(seed, ARRAY_SIZE(values))], width);
}

/* Removes a record, or repeats it before another. */
static size_t move_record(u8 *bytes, size_t size, size_t capacity, struct span part, size_t to, u64 *seed)
{
	if (below(seed, 2) || part.size > capacity - size) {
		memmove(bytes + part.start, bytes + part.start + part.size, size - part.start - part.size);
		return size - part.size;
	}

	auto_free u8 *copy = xmemdup(bytes + part.start, part.size);

	memmove(bytes + to + part.size, bytes + to, size - to);
	memcpy(bytes + to, copy, part.size);
	return size + part.size;
}

size_t mutate_fields(u8 *bytes, size_t size, size_t capacity, u64 seed)
{
	spans parts = { 0 };

	if (size < FEATURE_BITS_AT + sizeof(u64) || size > capacity)
		return 0;

	const bool is_pipe = load_u64(bytes + sizeof(u64)) == PIPE_HEADER_SIZE;

	if (is_pipe)
		find_records(&parts, bytes, PIPE_HEADER_SIZE, size);
	else if (!memcmp(bytes, ELFMAG, SELFMAG))
		find_elf_parts(&parts, bytes, size);
	else
		find_file_parts(&parts, bytes, size);
	if (!parts.count)
		return 0;
	for (u64 left = 1 + below(&seed, MOST_CHANGES); left; left--) {
		const struct span part = parts.items[below(&seed, parts.count)];
		const struct span other = parts.items[below(&seed, parts.count)];

		if (is_pipe && left == 1 && !below(&seed, 3))
			size = move_record(bytes, size, capacity, part, other.start, &seed);
		else
			change_field(bytes, part, other, &seed);
	}
	vec_free(&parts);
	return size;
}
