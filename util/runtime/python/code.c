/* From a code object's bytes to its function and its lines. The formats are in Objects/lnotab_notes.txt and
 * locations.md. */
#include "util/base/text.h"
#include "util/runtime/python/python.h"
#include "util/sys/procfs.h"

#define LONGEST_LINE_TABLE (4 * MIB)
#define MOST_CODES (1 << 20)

typedef VEC(struct python_line) line_vec;

static void add_line(line_vec *lines, u32 end, u32 number)
{
	if (lines->count && vec_last(lines)->number == number)
		vec_last(lines)->end = end;
	else
		vec_push(lines, (struct python_line){ end, number });
}

/* Pairs of distances. In 3.9 the line changes after the bytecode, and in 3.10 before it. */
static void read_pairs(line_vec *lines, struct cursor table, u32 line, bool changes_before)
{
	u32 end = 0;

	while (cursor__left(&table) >= 2) {
		const u8 size = cursor__u8(&table);
		const int8_t change = (int8_t)cursor__u8(&table);

		if (changes_before && change != INT8_MIN)
			line += (u32)change;
		if (size)
			add_line(lines, end += size, line);
		if (!changes_before)
			line += (u32)change;
	}
	if (!changes_before)
		add_line(lines, INT32_MAX, line);
}

static u32 read_signed(struct cursor *table)
{
	u32 value = 0;

	for (u32 shift = 0, byte = 0x40; (byte & 0x40) && shift < 32; shift += 6) {
		byte = cursor__u8(table);
		value |= (byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* Only an entry's first byte has the top bit. Instructions without a line get the one before. */
static void read_locations(line_vec *lines, struct cursor table, u32 line)
{
	enum {
		ONE_LINE = 10,
		NO_COLUMNS = 13,
		LONG_FORM = 14
	};
	u32 end = 0;

	while (cursor__left(&table)) {
		const u8 first = cursor__u8(&table), form = first >> 3 & 0xf;

		if (!(first & 0x80))
			continue;
		if (form == NO_COLUMNS || form == LONG_FORM)
			line += read_signed(&table);
		else if (form >= ONE_LINE && form < NO_COLUMNS)
			line += form - ONE_LINE;
		add_line(lines, end += 2 * ((first & 7U) + 1), line);
	}
}

/* A character of a file name that was not UTF-8 is its byte plus 0xdc00. */
static void put_text(const u8 *bytes, size_t size, size_t width, struct outbuf *out)
{
	for (size_t at = 0; (width == 1 || width == 2 || width == 4) && at + width <= size; at += width) {
		u32 code = 0;

		memcpy(&code, bytes + at, width);
		if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
			outbuf__putc(out, (char)code);
			continue;
		}

		const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

		outbuf__putc(out, (char)(0xff80 >> more | (code & 0x1fffff) >> 6 * more));
		for (int i = more; i--;)
			outbuf__putc(out, (char)(0x80 | (code >> 6 * i & 0x3f)));
	}
}

/* BPF cannot read a page that the process has not touched, as of a string in the binary. Such a one stays there. */
static void put_string(const struct python_layout *layout, pid_t tid, const struct python_part *part, const u8 *bytes,
                       struct outbuf *out)
{
	u8 object[LARGEST_STRING_HEAD + LONGEST_PYTHON_TEXT];

	if (part->is_copied) {
		put_text(bytes, MIN(part->size, (u32)LONGEST_PYTHON_TEXT), part->width, out);
		return;
	}

	const size_t size = procfs__read_memory(tid, part->object, object, sizeof(object));

	if (size > MAX(layout->ascii_size, STRING_STATE) && (object[STRING_STATE] & STRING_IS_ASCII))
		put_text(object + layout->ascii_size,
		         MIN(load_u64(object + OBJECT_LENGTH), (u64)(size - layout->ascii_size)), 1, out);
}

/* A table that was too long to copy. It is good if the code object still has it afterwards. */
static struct cursor read_table_late(const struct python_layout *layout, const struct python_code_message *message,
                                     u8 **block)
{
	const pid_t tid = (pid_t)message->tid;
	u64 size = 0, table = 0;

	procfs__read_memory(tid, message->lines.object + OBJECT_LENGTH, &size, sizeof(size));
	size = MIN(size, LONGEST_LINE_TABLE);
	*block = xmalloc(size + 1);
	size = procfs__read_memory(tid, message->lines.object + BYTES_DATA, *block, size);
	procfs__read_memory(tid, message->address + layout->code_lines, &table, sizeof(table));
	return cursor__over(*block, table == message->lines.object ? size : 0, false);
}

/* Every file has a <module>, and every package an __init__.py. */
static void name_module(const char *file, struct outbuf *name)
{
	const char *start = path_basename(file);

	if (!strcmp(start, "__init__.py") && start > file) {
		for (start--; start > file && start[-1] != '/';)
			start--;
	}
	outbuf__printf(name, ":%s", start);
}

void python_image__add_code(struct python_image *image, struct dso *table, const struct python_code_message *message)
{
	const struct python_layout *layout = &image->program.layout;
	auto_outbuf struct outbuf name = { 0 }, file = { 0 };
	auto_vec line_vec lines = { 0 };
	auto_free u8 *block = NULL;
	u32 first = MAX(message->first_line, 1U), last = first;

	if (hashmap__get(&image->codes, message->key, 0).pointer || image->codes.count >= MOST_CODES)
		return;
	put_string(layout, (pid_t)message->tid, &message->name, message->name_bytes, &name);
	put_string(layout, (pid_t)message->tid, &message->file, message->file_bytes, &file);

	const struct cursor bytes =
		message->lines.is_copied
			? cursor__over(message->line_bytes,
	                               MIN((size_t)message->lines.size, sizeof(message->line_bytes)), false)
			: read_table_late(layout, message, &block);

	if (layout->minor >= 11)
		read_locations(&lines, bytes, message->first_line);
	else if (message->lines.is_copied || cursor__left(&bytes))
		read_pairs(&lines, bytes, message->first_line, layout->minor == 10);
	vec_for_each(line, &lines) {
		first = (s32)line->number > 0 ? MIN(first, line->number) : first;
		last = (s32)line->number > 0 ? MAX(last, line->number) : last;
	}
	if (!strcmp(outbuf__string(&name), "<module>"))
		name_module(outbuf__string(&file), &name);

	struct python_code *code = arena__alloc(&image->arena, sizeof(*code) + lines.count * sizeof(*code->lines));

	/* From 3.13 on, a call of a class has a frame that only checks what __init__ returns. */
	code->function = strcmp(outbuf__string(&file), "__init__")
	                         ? dso__add_function(table, name.size ? outbuf__string(&name) : "[unknown]",
	                                             outbuf__string(&file), first, last)
	                         : NULL;
	for (code->count = 0; code->count < lines.count; code->count++)
		code->lines[code->count] = lines.items[code->count];
	hashmap__slot(&image->codes, message->key, 0)->pointer = code;
}

u32 python_code__line(const struct python_code *code, u32 offset)
{
	u32 low = 0, high = code->count;

	if ((s32)offset < 0)
		return code->function->first_line;
	while (low < high) {
		const u32 middle = (low + high) / 2;

		if (code->lines[middle].end <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low < code->count ? code->lines[low].number : 0;
}
