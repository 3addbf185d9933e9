/* A frame as script prints it. Each worker formats a frame once, and after that copies the text. */
#pragma once

#include "util/script/fields.h"
#include "util/session/session.h"

/* Styles beyond the fields: a call chain's line rather than part of the sample's line, with its inlined functions. */
#define STYLE_CHAIN (1U << 30)
#define STYLE_INLINES (1U << 31)
#define FRAME_FIELDS (FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE)

struct frame_text {
	struct frame_text *other_style;
	u64 ip; /* the address that the text holds now; processes can map the same code at different ones */
	u32 style, length;
	char text[];
};

struct frame_text *frame_text__find(struct resolver *resolver, struct frame *frame, u64 ip, u32 style);

static inline void put_frame(struct resolver *resolver, struct frame *frame, u64 ip, u32 style, struct outbuf *out)
{
	const struct frame_text *text = frame->memo.pointer;

	if (unlikely(!text || text->ip != ip || text->style != style))
		text = frame_text__find(resolver, frame, ip, style);
	outbuf__put(out, text->text, text->length);
}

/* "name+0x12" and " (path)", as far as `fields` asks for the offsets. */
void put_symbol(const struct symbol *symbol, const struct frame *frame, u32 fields, struct outbuf *out);
void put_dso(const struct frame *frame, u32 fields, struct outbuf *out);
