#include "util/runtime/jit/dump.h"

#include "util/base/text.h"

#define DUMP_MAGIC UINT32_C(0x4a695444)
#define DUMP_HEADER_SIZE 40
#define DUMP_FLAG_PROCESSOR_TIMES 1
#define RECORD_PREFIX_SIZE 16
#define SMALLEST_LINE_SIZE 17
#define LONGEST_TRAMPOLINE 256

/* V8 fills the header's padding with this, and adds the size of an ELF header to the address of each line. */
#define V8_PADDING UINT32_C(0xdeadbeef)
#define V8_LINE_BIAS 64

enum {
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	CODE_DEBUG_INFO = 2,
	CODE_UNWINDING_INFO = 4,
};

struct waiting_lines {
	u32 count;
	struct jit_line lines[];
};

bool is_jit_dump_path(const char *path)
{
	const char *pid = after_prefix(path_basename(path), "jit-");
	const size_t digits = pid ? strspn(pid, "0123456789") : 0;

	return digits && (!strcmp(pid + digits, ".dump") || !strcmp(pid + digits, ".dump (deleted)"));
}

static size_t parse_header(struct jit_dump *dump, const void *bytes, size_t size)
{
	if (size < DUMP_HEADER_SIZE)
		return 0;
	dump->swap = load_u32(bytes) != DUMP_MAGIC;

	struct cursor header = cursor__over(bytes, size, dump->swap);
	const u32 magic = cursor__u32(&header);

	cursor__u32(&header); /* version */

	const u32 header_size = cursor__u32(&header);

	dump->elf_machine = cursor__u32(&header);
	dump->line_bias = cursor__u32(&header) == V8_PADDING ? V8_LINE_BIAS : 0;
	cursor__take(&header, sizeof(u32) + sizeof(u64)); /* pid, time */
	dump->has_times = !(cursor__u64(&header) & DUMP_FLAG_PROCESSOR_TIMES);
	dump->damaged = magic != DUMP_MAGIC || header_size < DUMP_HEADER_SIZE;
	dump->has_header = !dump->damaged && header_size <= size;
	return dump->has_header ? header_size : 0;
}

static void parse_debug_info(struct jit_dump *dump, struct jit_log *log, struct cursor body)
{
	const u64 start = cursor__u64(&body), count = cursor__u64(&body);
	const char *file = "";

	if (!count || count > cursor__left(&body) / SMALLEST_LINE_SIZE)
		return;

	struct waiting_lines *waiting = arena__alloc(&log->arena, sizeof(*waiting) + count * sizeof(struct jit_line));

	waiting->count = 0;
	for (u64 i = 0; i < count; i++) {
		const u64 offset = cursor__u64(&body) - dump->line_bias - start;
		const u32 line = cursor__u32(&body);

		cursor__u32(&body); /* discriminator */

		/* A name of one 0xff byte repeats the one before. */
		const char *name = cursor__string(&body);

		if (strcmp(name, "\xff") != 0 && strcmp(name, file) != 0)
			file = arena__strdup(&log->arena, name);
		if (!body.failed && *file && offset <= UINT32_MAX)
			waiting->lines[waiting->count++] = (struct jit_line){ (u32)offset, line, file };
	}
	hashmap__slot(&dump->lines_by_address, start, 0)->pointer = waiting;
}

/* .eh_frame, then .eh_frame_hdr. V8 writes the latter alone for code that has a frame pointer. */
static void parse_unwinding_info(struct jit_dump *dump, struct jit_log *log, struct cursor body)
{
	const u64 size = cursor__u64(&body), header_size = cursor__u64(&body);

	cursor__u64(&body); /* how much of it is mapped */
	if (dump->swap || size > cursor__left(&body) || header_size >= size)
		return;
	dump->eh_frame_size = (u32)(size - header_size);
	dump->eh_frame = arena__memdup(&log->arena, body.at, dump->eh_frame_size);
}

static struct jit_function *parse_load(struct jit_dump *dump, struct jit_log *log, struct cursor body)
{
	cursor__take(&body, 2 * sizeof(u32) + sizeof(u64)); /* pid, tid, vma */

	const u64 start = cursor__u64(&body), size = cursor__u64(&body), code_index = cursor__u64(&body);
	const char *name = cursor__string(&body);
	const struct waiting_lines *waiting = hashmap__get(&dump->lines_by_address, start, 0).pointer;
	const u8 *eh_frame = dump->eh_frame;

	dump->eh_frame = NULL;
	if (waiting)
		hashmap__remove(&dump->lines_by_address, start, 0);
	if (body.failed || !size || !*name)
		return NULL;

	struct jit_function *function = jit_log__make(log, start, size, name);

	function->code_index = code_index;
	function->eh_frame = eh_frame;
	function->eh_frame_size = dump->eh_frame_size;
	if ((dump->keep_code || size <= LONGEST_TRAMPOLINE) && size <= cursor__left(&body))
		function->code = arena__memdup(&log->arena, body.at, size);
	if (waiting) {
		function->lines = waiting->lines;
		function->line_count = waiting->count;
	}
	hashmap__slot(&dump->by_code_index, code_index, 0)->pointer = function;
	return function;
}

static struct jit_function *parse_move(const struct jit_dump *dump, struct jit_log *log, struct cursor body)
{
	cursor__take(&body, 2 * sizeof(u32) + 2 * sizeof(u64)); /* pid, tid, vma, old address */

	const u64 start = cursor__u64(&body);

	cursor__u64(&body); /* size */

	const struct jit_function *loaded = hashmap__get(&dump->by_code_index, cursor__u64(&body), 0).pointer;

	if (!loaded || body.failed)
		return NULL;

	struct jit_function *moved = jit_log__make(log, start, loaded->symbol.size, loaded->symbol.raw_name);

	moved->lines = loaded->lines;
	moved->line_count = loaded->line_count;
	moved->code_index = loaded->code_index;
	moved->code = loaded->code;
	moved->eh_frame = loaded->eh_frame;
	moved->eh_frame_size = loaded->eh_frame_size;
	return moved;
}

size_t jit_dump__parse(struct jit_dump *dump, struct jit_log *log, const void *bytes, size_t size)
{
	size_t done = dump->has_header ? 0 : parse_header(dump, bytes, size);

	while (dump->has_header && !dump->damaged && size - done >= RECORD_PREFIX_SIZE) {
		struct cursor rest = cursor__over((const u8 *)bytes + done, size - done, dump->swap);
		const u32 type = cursor__u32(&rest), record_size = cursor__u32(&rest);
		const u64 time = cursor__u64(&rest);
		struct jit_function *function = NULL;

		dump->damaged = record_size < RECORD_PREFIX_SIZE;
		if (dump->damaged || record_size > size - done)
			break;

		const struct cursor body = cursor__split(&rest, record_size - RECORD_PREFIX_SIZE);

		if (type == CODE_LOAD)
			function = parse_load(dump, log, body);
		else if (type == CODE_MOVE)
			function = parse_move(dump, log, body);
		else if (type == CODE_DEBUG_INFO)
			parse_debug_info(dump, log, body);
		else if (type == CODE_UNWINDING_INFO)
			parse_unwinding_info(dump, log, body);
		if (function) {
			function->earliest = function->latest = dump->has_times ? time : 0;
			vec_push(&log->functions, function);
		}
		done += record_size;
	}
	return done;
}

void jit_dump__reset(struct jit_dump *dump)
{
	hashmap__free(&dump->lines_by_address);
	hashmap__free(&dump->by_code_index);
	*dump = (struct jit_dump){ .keep_code = dump->keep_code };
}
