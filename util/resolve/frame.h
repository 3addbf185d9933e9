/* A frame is an address with its names. Several functions may run there, inlined into each other; see stack.h. */
#pragma once

#include "util/dwarf/source-index.h"
#include "util/event/records.h"

/* Beside the kernel's modes: the mark that stands for the missing frames of a stack. */
#define CPUMODE_CUT PERF_RECORD_MISC_CPUMODE_MASK
#define CUT_STACK_NAME "[cut stack]"

/* Where frames of different kinds merge, the earlier kind stays. */
enum frame_kind {
	FRAME_THREAD, /* and the root of a flame graph */
	FRAME_CUT,
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_GENERATED,
	FRAME_INLINED,
	FRAME_KERNEL_INLINED,
	FRAME_UNNAMED,
	FRAME_INTERPRETED,
	FRAME_LANGUAGE, /* a function of Python or Java, from a runtime's table */
	FRAME_MARKER,   /* a state of the thread, such as [waiting for CPU] */
	FRAME_KIND_COUNT,
};

/* For formats that tell fewer kinds apart. */
enum frame_category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_JIT,
	CATEGORY_BLOCKED,
	CATEGORY_COUNT,
};

struct frame_kind_info {
	const char *label;
	enum frame_category category;
	enum frame_kind inlined; /* the kind of the functions that are inlined into such a frame */

	/* As 0xRRGGBB. Each name gets a colour between the first two, so that neighbours differ. */
	u32 running, running_too, waiting;
};

extern const struct frame_kind_info frame_kinds[FRAME_KIND_COUNT];

enum frame_kind frame_kind_of(const struct dso *dso, const struct symbol *symbol, u8 cpumode);

static inline bool frame_kind_is_function(enum frame_kind kind)
{
	return frame_kinds[kind].category != CATEGORY_OTHER && kind != FRAME_MARKER;
}

/* Its code is compiled again and again, so only a name tells its functions apart. */
static inline bool frame_kind_goes_by_name(enum frame_kind kind)
{
	return kind == FRAME_GENERATED || kind == FRAME_INTERPRETED;
}

/* What resolver__text() keeps. */
struct frame_text {
	struct frame_text *other_style;
	union {
		u64 ip;      /* for a style that writes addresses into the text: the one that it holds now */
		size_t tail; /* for one that leaves a gap: where the text goes on */
	};
	u32 style, length;
	char text[];
};

struct frame {
	struct dso *dso; /* NULL when nothing is mapped there */
	const struct symbol *symbol;
	u64 offset; /* in the DSO; the address itself without one */
	u32 symbol_offset;
	u8 cpumode;
	u8 kind : 4;
	u8 is_return : 1; /* a caller's address, whose names are those of the call just before it */
	u8 verdict : 3;   /* see frame__verdict() */

	u16 source_count; /* zero until resolver__source() */
	const struct source_frame *source;

	/* A session either prints frames or sums them up. */
	union {
		struct frame_text *text;
		u32 locations[2]; /* see profile/memos.h */
	};
};

_Static_assert(FRAME_KIND_COUNT <= 16, "frame.kind has four bits");

/* Up to two bits that `judge` gives the frame. It is asked once, so a session has only one judge. */
static inline u8 frame__verdict(struct frame *frame, u8 (*judge)(const struct frame *frame, const void *context),
                                const void *context)
{
	if (unlikely(!frame->verdict))
		frame->verdict = judge(frame, context) | 4;
	return frame->verdict & 3;
}

/* Fills `functions`, innermost first, and returns their number. The last is the frame's own symbol. */
size_t frame__read_source(const struct frame *frame, bool with_lines, struct source_frame functions[MAX_SOURCE_FRAMES]);

/* The function's name or, without one, "[binary]". Not escaped. */
void format_frame_name(const struct dso *dso, const struct symbol *function, struct outbuf *out);

/* 'k' for the kernel, '.' for user code, 'g' and 'u' for a guest's, 'H' for the hypervisor. */
char cpumode_level(u8 cpumode);
