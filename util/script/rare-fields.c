#include "util/script/rare-fields.h"

#include "util/script/frame-text.h"

void rare_fields__free(struct rare_fields *rare)
{
	interner__free(&rare->stop_functions);
	interner__free(&rare->source_paths);
	vec_for_each(source, &rare->sources)
		source_text__free(source);
	vec_free(&rare->sources);
	hashmap__free(&rare->last_lines);
}

/* Synthesized records have no time, and are no start. */
void put_relative_time(struct script_line *line)
{
	const u64 time = line->sample->time, base = line->rare->time_base ?: time;

	outbuf__put_time(line->out, time - MIN(time, base), 5, line->flags & STYLE_NANOSECONDS);
	outbuf__puts(line->out, ": ");
	line->rare->time_base = time && (line->flags & STYLE_DELTA_TIME) ? time : base;
}

void put_time_of_day(struct script_line *line)
{
	const bool has_nanoseconds = line->flags & STYLE_NANOSECONDS;
	u64 wall = 0;

	header__time_of_day(line->worker->session->header, line->sample->time, &wall);

	const time_t second = (time_t)(wall / NSEC_PER_SEC);
	struct tm local;

	if (second != line->second || !*line->date) {
		line->second = second;
		strftime(line->date, sizeof(line->date), "%F %T.", localtime_r(&second, &local));
	}
	outbuf__puts(line->out, line->date);
	outbuf__put_unsigned(line->out, wall % NSEC_PER_SEC / (has_nanoseconds ? 1 : NSEC_PER_USEC),
	                     has_nanoseconds ? 9 : 6, '0');
	outbuf__putc(line->out, ' ');
}

static struct frame *sampled_frame(const struct script_line *line)
{
	return resolver__sample_frame(line->worker->resolver, line->event->task, line->sample);
}

void put_instruction(struct script_line *line)
{
	static const struct sampled_instruction missing;
	struct instruction_source *source = line->rare->instructions;
	const struct frame *frame = sampled_frame(line);
	union hashmap_value *known = hashmap__slot(&line->instructions, (uintptr_t)frame, 0);

	known->pointer = known->pointer ?: (void *)(source->read(source, frame) ?: &missing);

	const struct sampled_instruction *instruction = known->pointer;

	if (instruction->size && (line->flags & FIELD_INSNLEN))
		outbuf__printf(line->out, " ilen: %u", instruction->size);
	for (u8 i = 0; i < instruction->size && (line->flags & FIELD_INSN); i++) {
		outbuf__puts(line->out, i ? " " : " insn: ");
		outbuf__put_hex(line->out, instruction->bytes[i], 2, '0');
	}
	if (instruction->size && (line->flags & FIELD_DISASM)) {
		outbuf__puts(line->out, "\t\t");
		outbuf__puts(line->out, instruction->text);
	}
}

/* Returns the file's number. One that cannot be read has no lines. */
static u32 read_source(struct rare_fields *rare, const char *root, const char *path)
{
	const u32 number = interner__add(&rare->source_paths, path, strlen(path));

	if (number < rare->sources.count)
		return number;

	struct source_text *source = vec_item_for(&rare->sources, number);
	auto_free char *rooted = xasprintf("%s%s", *path == '/' ? root : "", path);

	if (source_text__read(source, rooted) && source_text__read(source, path))
		pr_debug("cannot read the source file %s", path);
	return number;
}

/* A thread's line is shown when it is not that of its last sample. */
void put_source_code(struct script_line *line)
{
	struct stack_iterator place = stack_iterator__at(line->worker->resolver, sampled_frame(line), 0);

	if (!stack_iterator__next(&place) || !place.file || !place.line)
		return;

	const u32 file = read_source(line->rare, place.frame->dso ? dso__root(place.frame->dso) : "", place.file);
	const char *text = source_text__line(&line->rare->sources.items[file], place.line);
	union hashmap_value *last = hashmap__slot(&line->rare->last_lines, (u32)line->sample->tid, 0);
	const u64 where = (u64)file << 32 | place.line;

	if (text && last->number != where) {
		outbuf__printf(line->out, "\n|%-8u ", place.line);
		for (size_t length; *text; text += length + !!text[length]) {
			length = strcspn(text, "\t");
			outbuf__put_escaped(line->out, text, length);
			outbuf__fill(line->out, '\t', !!text[length]);
		}
	}
	last->number = where;
}

static bool stops_at(const struct script_line *line, struct frame *frame)
{
	frame_for_each(each, line->worker->resolver, frame, line->flags & STYLE_INLINES ? STACK_INLINES : 0) {
		const char *name = each.function ? symbol__name(each.function) : NULL;

		if (name && interner__find(&line->rare->stop_functions, name, strlen(name)) >= 0)
			return true;
	}
	return false;
}

void put_chain_to_stop(struct script_line *line)
{
	struct resolver *resolver = line->worker->resolver;

	outbuf__putc(line->out, '\n');
	stack_for_each_frame(each, resolver, line->event->task, line->event->layout, line->sample,
	                     line->flags & FIELD_CUT ? STACK_MARKED : 0) {
		put_frame(resolver, each.frame, each.address, line->flags & FRAME_STYLES, line->out);
		if (stops_at(line, each.frame))
			break;
	}
}
