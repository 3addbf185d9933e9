#include "util/script/frame-text.h"

#include "util/base/text.h"

void put_symbol(const struct symbol *symbol, const struct frame *frame, u32 fields, struct outbuf *out)
{
	outbuf__put_name(out, symbol ? symbol__name(symbol) : "[unknown]");
	if (symbol && (fields & FIELD_SYMOFF)) {
		outbuf__puts(out, "+0x");
		outbuf__put_hex(out, frame->symbol_offset, 0, '0');
	}
}

void put_dso(const struct frame *frame, u32 fields, struct outbuf *out)
{
	struct dso *dso = frame->dso;
	const struct elf_file *kernel =
		(fields & STYLE_KERNEL_PATH) && dso && dso__is_kernel(dso) ? dso__image(dso) : NULL;

	outbuf__puts(out, " (");
	outbuf__put_name(out, kernel ? kernel->path : dso ? dso__long_name(dso) : "[unknown]");
	if (frame->dso && (fields & FIELD_DSOFF) && frame->dso->identity.kind != DSO_KERNEL) {
		outbuf__puts(out, "+0x");
		outbuf__put_hex(out, frame->offset, 0, '0');
	}
	outbuf__putc(out, ')');
}

static void put_source_line(const struct frame *frame, const struct stack_iterator *source, struct outbuf *out)
{
	if (!frame->dso)
		return;
	outbuf__puts(out, "\n  ");
	if (source->file) {
		outbuf__put_name(out, dso__source_name(frame->dso, source->file));
		outbuf__putc(out, ':');
		outbuf__put_unsigned(out, source->line, 0, ' ');
	} else {
		outbuf__put_name(out, frame->dso->name);
		outbuf__printf(out, "[%" PRIx64 "]", frame->offset);
	}
}

static void put_line(const struct frame *frame, const struct stack_iterator *source, u32 style, struct outbuf *out)
{
	const bool inlined = source->function && (source->function->flags & SYMBOL_INLINED);

	outbuf__putc(out, style & STYLE_CHAIN ? '\t' : ' ');
	outbuf__put_hex(out, 0, 16, ' ');
	if (style & FIELD_SYM) {
		outbuf__putc(out, ' ');
		put_symbol(source->function, frame, style, out);
	}
	if ((style & FIELD_DSO) && !inlined)
		put_dso(frame, style, out);
	if (style & FIELD_SRCLINE)
		put_source_line(frame, source, out);
	if (inlined)
		outbuf__puts(out, " (inlined)");
	if (style & STYLE_CHAIN)
		outbuf__putc(out, '\n');
}

static void format_lines(struct resolver *resolver, struct frame *frame, u32 style, struct outbuf *out)
{
	frame_for_each(each, resolver, frame, style & STYLE_INLINES ? STACK_INLINES : 0)
		put_line(frame, &each, style, out);
}

struct frame_text *frame_text__find(struct resolver *resolver, struct frame *frame, u64 ip, u32 style)
{
	struct frame_text *text = resolver__text(resolver, frame, style, format_lines);

	if (text->ip == ip)
		return text;

	/* Names have their tabs escaped, so each tab starts a line, and an address follows it. */
	char *const end = text->text + text->length;

	for (char *line = text->text; line;
	     line = style & STYLE_INLINES ? memchr(line, '\t', (size_t)(end - line)) : NULL)
		format_hex16(++line, ip, ' ');
	text->ip = ip;
	return text;
}

/* What follows the address, with a NUL in the place of the offset. */
static void format_function(UNUSED struct resolver *resolver, struct frame *frame, u32 style, struct outbuf *out)
{
	if (style & FIELD_SYM) {
		outbuf__putc(out, ' ');
		put_symbol(frame->symbol, frame, 0, out);
		outbuf__puts(out, frame->symbol && (style & FIELD_SYMOFF) ? "+0x" : "");
	}
	outbuf__putc(out, '\0');
	if (style & FIELD_DSO)
		put_dso(frame, style, out);
	if (style & STYLE_CHAIN)
		outbuf__putc(out, '\n');
}

void put_function(struct resolver *resolver, struct frame *frame, u64 ip, u32 symbol_offset, u32 style,
                  struct outbuf *out)
{
	struct frame_text *text = resolver__text(resolver, frame, style, format_function);
	char *at = outbuf__reserve(out, 17);

	if (unlikely(!text->tail))
		text->tail = strlen(text->text) + 1;
	*at = style & STYLE_CHAIN ? '\t' : ' ';
	format_hex16(at + 1, ip, ' ');
	out->size += 17;
	outbuf__put(out, text->text, text->tail - 1);
	if (frame->symbol && (style & FIELD_SYM) && (style & FIELD_SYMOFF))
		outbuf__put_hex(out, symbol_offset, 0, '0');
	outbuf__put(out, text->text + text->tail, text->length - text->tail);
}
