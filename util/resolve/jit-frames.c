/* A frame in generated code is good only while its function holds the address, so these have their own table. */
#include "util/resolve/resolver.h"
#include "util/runtime/jit/jit.h"

struct timed_frame {
	u64 from, until;
	const struct jit_function *function;
	struct frame *frame;
};

static struct frame *make_frame(struct resolver *resolver, struct dso *dso, u64 address, struct chain_entry entry,
                                const struct jit_answer *answer)
{
	const struct jit_line *line =
		answer->function ? jit_function__line(answer->function, address - entry.is_return) : NULL;
	const struct source_frame source = {
		.function = answer->symbol,
		.file = line ? line->file : NULL,
		.line = line ? line->line : 0,
	};
	const struct frame frame = {
		.dso = dso,
		.symbol = answer->symbol,
		.offset = address,
		.symbol_offset = answer->symbol ? (u32)(address - answer->symbol->start) : 0,
		.cpumode = entry.cpumode,
		.kind = frame_kind_of(dso, answer->symbol, entry.cpumode),
		.is_return = entry.is_return,
		.source_count = 1,
		.source = arena__memdup(&resolver->arena, &source, sizeof(source)),
	};

	return arena__memdup(&resolver->arena, &frame, sizeof(frame));
}

struct frame *resolver__jit_frame(struct resolver *resolver, struct dso *dso, u64 address, struct chain_entry entry,
                                  u64 time)
{
	union hashmap_value *slot = hashmap__slot(&resolver->jit_frames, address, frame_key(dso, entry));

	if (!slot->pointer)
		slot->pointer = arena__zalloc(&resolver->arena, sizeof(struct timed_frame));

	struct timed_frame *timed = slot->pointer;

	if (likely(time >= timed->from && time < timed->until))
		return timed->frame;

	const struct jit_answer answer = dso__find_jit_function(dso, address - entry.is_return, time);

	if (!timed->frame || timed->function != answer.function)
		timed->frame = make_frame(resolver, dso, address, entry, &answer);
	timed->function = answer.function;
	timed->from = time;
	timed->until = time ? answer.until : 1;
	return timed->frame;
}
