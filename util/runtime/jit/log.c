#include "util/runtime/jit/log.h"

#define SMALLEST_STORED_LINE (2 * sizeof(u32) + 1)

static struct jit_function *make_function(struct jit_log *log, u64 start, u64 size, const char *name)
{
	struct jit_function *function = arena__alloc(&log->arena, sizeof(*function));

	size = MIN(size, UINT64_MAX - start);
	*function = (struct jit_function){
		.symbol = { .start = start, .size = (u32)MIN(size, UINT32_MAX), .raw_name = name },
	};
	return function;
}

struct jit_function *jit_log__make(struct jit_log *log, u64 start, u64 size, const char *name)
{
	return make_function(log, start, size, arena__strdup(&log->arena, name));
}

void jit_log__free(struct jit_log *log)
{
	vec_free(&log->functions);
	arena__free(&log->arena);
}

const struct jit_line *jit_function__line(const struct jit_function *function, u64 address)
{
	const struct jit_line *best = NULL;

	for (u32 i = 0; i < function->line_count; i++) {
		const struct jit_line *line = &function->lines[i];

		if (line->offset <= address - function->symbol.start && (!best || line->offset >= best->offset))
			best = line;
	}
	return best;
}

static void put_text(const char *text, struct outbuf *out)
{
	outbuf__put(out, text, strlen(text) + 1);
}

static void put_function(const struct jit_function *function, struct outbuf *out)
{
	outbuf__put_u64(out, function->symbol.start);
	outbuf__put_u64(out, function->earliest);
	outbuf__put_u64(out, function->latest);
	outbuf__put_u32(out, function->symbol.size);
	outbuf__put_u32(out, function->line_count);
	put_text(function->symbol.raw_name, out);
	for (u32 i = 0; i < function->line_count; i++) {
		const struct jit_line *line = &function->lines[i];

		outbuf__put_u32(out, line->offset);
		outbuf__put_u32(out, line->line);
		put_text(i && line->file == line[-1].file ? "" : line->file, out);
	}
}

void jit_section__put(const struct jit_section *section, const struct jit_log *log, struct outbuf *out)
{
	outbuf__put_u64(out, 0);

	const size_t start = out->size;

	outbuf__put_u32(out, section->pid);
	outbuf__put_u32(out, section->uid);
	outbuf__put_u64(out, section->first_time);
	outbuf__put_u64(out, section->started_at);
	outbuf__put_u32(out, section->format);
	vec_for_each(function, &log->functions)
		put_function(*function, out);

	const u64 size = out->size - start;

	memcpy(out->data + start - sizeof(size), &size, sizeof(size));
}

bool jit_section__take(struct jit_section *section, struct cursor *cursor)
{
	const u64 size = cursor__u64(cursor);
	struct cursor body = cursor__split(cursor, size);

	section->pid = cursor__u32(&body);
	section->uid = cursor__u32(&body);
	section->first_time = cursor__u64(&body);
	section->started_at = cursor__u64(&body);
	section->format = cursor__u32(&body);
	section->functions = body;
	return !body.failed;
}

static const struct jit_line *take_lines(struct jit_log *log, struct cursor *cursor, u32 count)
{
	if (count > cursor__left(cursor) / SMALLEST_STORED_LINE)
		cursor__fail(cursor);
	if (!count || cursor->failed)
		return NULL;

	struct jit_line *lines = arena__alloc(&log->arena, count * sizeof(*lines));

	for (u32 i = 0; i < count; i++) {
		lines[i].offset = cursor__u32(cursor);
		lines[i].line = cursor__u32(cursor);
		lines[i].file = cursor__string(cursor);
		if (i && !*lines[i].file)
			lines[i].file = lines[i - 1].file;
	}
	return lines;
}

void jit_log__decode(struct jit_log *log, struct cursor functions)
{
	while (cursor__left(&functions)) {
		const u64 start = cursor__u64(&functions);
		const u64 earliest = cursor__u64(&functions), latest = cursor__u64(&functions);
		const u32 size = cursor__u32(&functions), line_count = cursor__u32(&functions);
		struct jit_function *function = make_function(log, start, size, cursor__string(&functions));

		function->earliest = earliest;
		function->latest = latest;
		function->lines = take_lines(log, &functions, line_count);
		function->line_count = line_count;
		if (size && !functions.failed)
			vec_push(&log->functions, function);
	}
}
