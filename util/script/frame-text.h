/* A frame as script prints it. Each worker formats a frame once, and after that copies the text. */
#pragma once

#include "util/script/fields.h"

#define FRAME_STYLES                                                                                                   \
	(FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE | STYLE_CHAIN | STYLE_INLINES |            \
	 STYLE_KERNEL_PATH)

struct frame_text *frame_text__find(struct resolver *resolver, struct frame *frame, u64 ip, u32 style);

/* Processes can map the same code at different addresses, so `ip` is written into the text when it changes. */
static inline void put_frame(struct resolver *resolver, struct frame *frame, u64 ip, u32 style, struct outbuf *out)
{
	const struct frame_text *text = frame->text;

	if (unlikely(!text || text->ip != ip || text->style != style))
		text = frame_text__find(resolver, frame, ip, style);
	outbuf__put(out, text->text, text->length);
}

/* A frame of resolver__function(), for a style that shows no more of the address than this. */
void put_function(struct resolver *resolver, struct frame *frame, u64 ip, u32 symbol_offset, u32 style,
                  struct outbuf *out);

static inline bool style__goes_by_function(u32 style)
{
	return !(style & (FIELD_DSOFF | FIELD_SRCLINE));
}

/* "name+0x12" and " (path)", as far as `fields` asks for the offsets. */
void put_symbol(const struct symbol *symbol, const struct frame *frame, u32 fields, struct outbuf *out);
void put_dso(const struct frame *frame, u32 fields, struct outbuf *out);
