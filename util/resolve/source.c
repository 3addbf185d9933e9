#include "util/resolve/resolver.h"

void resolver__source(struct resolver *resolver, struct frame *frame)
{
	if (frame->source_count)
		return;

	const struct source_frame own = { .function = frame->symbol };

	frame->source = arena__memdup(&resolver->arena, &own, sizeof(own));
	frame->source_count = 1;
}
