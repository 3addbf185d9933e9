#include "util/runtime/go/pclntab.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/* Places in a function's two lists of further tables. */
#define INLINE_INDEXES 2
#define INLINE_TREE 3
#define ABSENT UINT32_MAX

static struct cursor from(struct cursor bytes, u64 offset)
{
	cursor__take(&bytes, offset);
	return bytes;
}

static u32 u32_at(struct cursor bytes, u64 offset)
{
	bytes = from(bytes, offset);
	return cursor__u32(&bytes);
}

static const char *string_at(struct cursor bytes, u64 offset)
{
	bytes = from(bytes, offset);

	const char *text = cursor__string(&bytes);

	return *text ? text : NULL;
}

static u64 read_word(const struct pclntab *table, struct cursor *bytes)
{
	return table->word_size == sizeof(u64) ? cursor__u64(bytes) : cursor__u32(bytes);
}

bool pclntab__open(struct pclntab *table, struct cursor bytes)
{
	struct cursor header = bytes;
	const u32 magic = cursor__u32(&header);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor__u16(&header))
		return false;
	*table = (struct pclntab){ .has_start_lines = magic == MAGIC_1_20 };
	table->instruction_size = cursor__u8(&header);
	table->word_size = cursor__u8(&header);
	if (!table->instruction_size || (table->word_size != sizeof(u32) && table->word_size != sizeof(u64)))
		return false;

	const u64 count = read_word(table, &header);
	struct cursor *parts[] = { &table->names, &table->units, &table->files, &table->values, &table->functions };

	/* The number of files, and the start of the code, which newer linkers leave out. */
	cursor__take(&header, 2 * (u64)table->word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		*parts[i] = from(bytes, read_word(table, &header));
		if (parts[i]->failed)
			return false;
	}
	table->function_count = (u32)count;
	return !header.failed && count && count < MIN(cursor__left(&table->functions) / (2 * sizeof(u32)), UINT32_MAX);
}

/* The index has a pair for each function, its start and where its record is, and then the end of the last. */
static u32 start_of(const struct pclntab *table, u32 index)
{
	return u32_at(table->functions, 2 * sizeof(u32) * index);
}

bool pclntab__function(const struct pclntab *table, u32 index, struct go_function *function)
{
	struct cursor record = from(table->functions, u32_at(table->functions, (2 * (u64)index + 1) * sizeof(u32)));
	const u32 start = cursor__u32(&record), end = start_of(table, index + 1);

	function->start = table->text + start;
	function->room = end - start;
	function->name = string_at(table->names, cursor__u32(&record));
	cursor__take(&record, 2 * sizeof(u32)); /* of arguments and deferred calls */
	function->frame_sizes = cursor__u32(&record);
	function->files = cursor__u32(&record);
	function->lines = cursor__u32(&record);

	const u32 value_tables = cursor__u32(&record);

	function->unit = cursor__u32(&record);
	cursor__take(&record, (table->has_start_lines ? sizeof(u32) : 0) + 1);
	function->flags = cursor__u8(&record);
	cursor__u8(&record);

	const u8 data_tables = cursor__u8(&record);

	function->inline_indexes = value_tables > INLINE_INDEXES ? u32_at(record, INLINE_INDEXES * sizeof(u32)) : 0;
	function->inline_tree =
		data_tables > INLINE_TREE ? u32_at(record, ((u64)value_tables + INLINE_TREE) * sizeof(u32)) : ABSENT;
	return !record.failed && function->name && start == start_of(table, index) && start < end;
}

bool pclntab__find(const struct pclntab *table, u64 address, struct go_function *function)
{
	const u64 offset = address - table->text;
	u32 low = 0;

	for (u32 length = table->function_count; length > 1; length -= length / 2)
		low += start_of(table, low + length / 2) <= offset ? length / 2 : 0;
	return pclntab__function(table, low, function) && address - function->start < function->room;
}

static u32 read_varint(struct cursor *bytes)
{
	u32 value = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		const u8 byte = cursor__u8(bytes);

		value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			break;
	}
	return value;
}

/*
 * A table of values is a list of runs: a zigzag change of the value, which starts at -1, and a length. Gives the value
 * at `offset` in the function. Without one it gives -1, and `end` is how far the table reaches.
 */
static s32 scan_values(const struct pclntab *table, u32 place, u64 offset, u64 *end)
{
	struct cursor runs = from(table->values, place);
	u32 value = UINT32_MAX;

	for (*end = 0; place;) {
		const u32 change = read_varint(&runs);
		const u64 length = change || !*end ? (u64)read_varint(&runs) * table->instruction_size : 0;

		/* Only the first run may be empty, so the function's size bounds the work. */
		if (!length && (*end || value != UINT32_MAX || !change))
			break;
		value += -(change & 1) ^ change >> 1;
		*end += length;
		if (offset < *end)
			return (s32)value;
	}
	return -1;
}

static s32 value_at(const struct pclntab *table, u32 place, u64 offset)
{
	u64 end;

	return scan_values(table, place, offset, &end);
}

u32 pclntab__code_size(const struct pclntab *table, const struct go_function *function)
{
	u64 end;

	scan_values(table, function->frame_sizes, function->room, &end);
	return end && end < function->room ? (u32)end : function->room;
}

s32 pclntab__frame_size(const struct pclntab *table, const struct go_function *function, u64 address)
{
	return value_at(table, function->frame_sizes, address - function->start);
}

static struct go_frame place_at(const struct pclntab *table, const struct go_function *function, u64 offset)
{
	const s32 file = value_at(table, function->files, offset), line = value_at(table, function->lines, offset);

	if (file < 0 || line <= 0)
		return (struct go_frame){ 0 };

	const char *path =
		string_at(table->files, u32_at(table->units, ((u64)function->unit + (u32)file) * sizeof(u32)));

	return (struct go_frame){ .file = path, .line = path ? (u32)line : 0 };
}

size_t pclntab__frames(const struct pclntab *table, const struct go_function *function, u64 address,
                       struct go_frame *frames, size_t room)
{
	/* An inlined call has its name and then an instruction that stands for the call in its caller. */
	const u64 call_size = table->has_start_lines ? 16 : 20, name_place = table->has_start_lines ? 4 : 12;
	const struct cursor tree = from(table->function_data, function->inline_tree);
	u64 offset = address - function->start;
	s32 callee = INT32_MAX;

	for (size_t count = 1;; count++) {
		struct go_frame *frame = &frames[count - 1];
		const s32 index = value_at(table, function->inline_indexes, offset);

		*frame = place_at(table, function, offset);

		/* A caller comes earlier in the tree. */
		if (index < 0 || index >= callee || function->inline_tree == ABSENT || count == room)
			return count;

		struct cursor call = from(tree, (u64)index * call_size + name_place);
		const char *name = string_at(table->names, cursor__u32(&call));

		offset = cursor__u32(&call);
		if (call.failed || !name || offset >= function->room)
			return count;
		frame->inlined = name;
		callee = index;
	}
}
