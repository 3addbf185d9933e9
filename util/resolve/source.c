#include "util/resolve/resolver.h"

void resolver__source(struct resolver *resolver, struct frame *frame)
{
	struct source_frame found[MAX_SOURCE_FRAMES];
	size_t count = 1;
	u64 address;

	if (frame->source_count)
		return;
	found[0] = (struct source_frame){ 0 };
	if (frame->dso && dso__address_of(frame->dso, frame->offset - frame->is_return, &address))
		count = dso__source_frames(frame->dso, address, resolver->options.source_lines, found);
	found[count - 1].function = frame->symbol;
	frame->source = arena__memdup(&resolver->arena, found, count * sizeof(*found));
	frame->source_count = (u16)count;
}
