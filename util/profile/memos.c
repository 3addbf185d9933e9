#include "util/profile/memos.h"

/* A pointer that stands for the function or, without a symbol, for the binary. */
static u64 owner_key(struct collector *collector, const struct location *location)
{
	struct outbuf *name = &collector->scratch;

	if (!collector->profile->options.by_name)
		return location->symbol ? (uintptr_t)location->symbol : (uintptr_t)location->dso + location->cpumode;

	/* The padding leaves room for KEY_HAS_LINE. */
	name->size = 0;
	outbuf__printf(name, "%-16s\n%u\n", location__dso_name(location), location->cpumode);
	if (location->symbol)
		location__format_symbol(location, name);
	else
		outbuf__put_u64(name, location__build_key(location));

	/* --dsos can tell equally named binaries apart by their paths. */
	if (collector->profile->filter.dsos.values.count)
		outbuf__putc(name, sample_filter__wants_dso(&collector->profile->filter, location->dso) ? '+' : '-');
	return (uintptr_t)profile__string(collector->profile, name->data, name->size);
}

static inline void set_location(struct collector *collector, struct location *location, const struct frame *frame,
                                const struct source_frame *source)
{
	const enum granularity granularity = collector->profile->options.granularity;

	*location = (struct location){ .dso = frame->dso, .symbol = source->function, .cpumode = frame->cpumode };
	location->key = owner_key(collector, location);
	if (granularity != BY_FUNCTION && source->file) {
		location->file = profile__string(collector->profile, source->file, strlen(source->file));
		location->line = source->line;
	}
	if (granularity == BY_LINE && location->file) {
		location->key += KEY_HAS_LINE;
		location->key2 = hash_pair((uintptr_t)location->file, 0) + location->line;
	} else if (granularity == BY_INSTRUCTION) {
		location->key2 = location->offset = frame->offset - frame->is_return;
	} else if (granularity != BY_FUNCTION || (!location->symbol && !collector->profile->options.pools_unnamed)) {
		location->key2 = location->offset = frame->offset;
		location->symbol_offset = frame->symbol_offset;

		/* The same address as a return address belongs to the line before. */
		location->key2 ^= location->file && frame->is_return ? BIT(62) : 0;
	}
}

static u32 add_location(struct collector *collector, const struct frame *frame, const struct source_frame *source)
{
	struct location location;

	set_location(collector, &location, frame, source);
	return aggregate__location(&collector->aggregate, &location);
}

/* The frame's own function, at the line where its innermost inlined code stands. */
static u32 add_self_location(struct collector *collector, struct resolver *resolver, struct frame *frame)
{
	struct source_frame own = { .function = frame->symbol };

	if (collector->profile->options.granularity != BY_FUNCTION) {
		resolver__source(resolver, frame);
		own.file = frame->source[0].file;
		own.line = frame->source[0].line;
	}
	return add_location(collector, frame, &own);
}

u32 collector__self_location(struct collector *collector, struct resolver *resolver, struct frame *frame)
{
	if (unlikely(!frame->memo.ids[MEMO_SELF]))
		frame->memo.ids[MEMO_SELF] = add_self_location(collector, resolver, frame) + 1;
	return frame->memo.ids[MEMO_SELF] - 1;
}

static u32 make_chain_memo(struct collector *collector, struct resolver *resolver, struct frame *frame)
{
	if (collector->profile->options.inlines && frame->dso)
		resolver__source(resolver, frame);
	if (!collector->profile->options.inlines || frame->source_count <= 1)
		return collector__self_location(collector, resolver, frame) + 1;

	const u32 place = (u32)collector->inline_locations.count;

	vec_push(&collector->inline_locations, frame->source_count);
	for (u32 i = frame->source_count; i--;) {
		const u32 location = add_location(collector, frame, &frame->source[i]);

		vec_push(&collector->inline_locations, location);
	}
	return place | HAS_INLINES;
}

static u32 memo_of_frame(struct collector *collector, struct resolver *resolver, struct frame *frame,
                         enum memo_kind kind)
{
	if (kind == MEMO_SELF)
		return collector__self_location(collector, resolver, frame) + 1;
	if (!frame->memo.ids[MEMO_CHAIN])
		frame->memo.ids[MEMO_CHAIN] = make_chain_memo(collector, resolver, frame);
	return frame->memo.ids[MEMO_CHAIN];
}

static u32 add_waiting(struct collector *collector, struct recent_address *recent, struct frame_address at,
                       const struct chain_entry *entry)
{
	struct waiting_address *waiting = vec_extend(&collector->waiting_addresses);

	*waiting = (struct waiting_address){ .recent = recent, .at = at, .cpumode = entry->cpumode };
	if (at.dso) {
		waiting->symtab = dso__symbols(at.dso);
		if (dso__address_of(at.dso, at.offset - entry->is_return, &waiting->address))
			waiting->slice = symtab__slice(waiting->symtab, waiting->address);
		prefetch(waiting->slice);
	}
	return (u32)(collector->waiting_addresses.count - 1) | IS_PENDING;
}

u32 collector__learn_address(struct collector *collector, const struct sample_source *source,
                             struct recent_address *recent, struct frame_address at, const struct chain_entry *entry,
                             enum memo_kind kind)
{
	struct resolver *resolver = source->worker->resolver;
	const bool wants_inlines = kind == MEMO_CHAIN && collector->profile->options.inlines;

	/* Generated code changes with time, so it is never remembered here. */
	if (frame_address__is_generated(at))
		return memo_of_frame(collector, resolver,
		                     resolver__frame_at(resolver, at, *entry, source->sample->time), kind);
	if (!recent_address__is(recent, at, entry))
		*recent = (struct recent_address){ .offset = at.offset, .key = frame_key(at.dso, *entry) };

	/* Only the resolver knows a guest's binaries. */
	if (!collector->locations_are_cheap || entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    (wants_inlines && at.dso && dso__has_source(at.dso))) {
		struct frame *kept = resolver__frame_at(resolver, at, *entry, 0);

		recent->memo[kind] = memo_of_frame(collector, resolver, kept, kind);
		recent->memo[MEMO_SELF] = kept->memo.ids[MEMO_SELF];
		return recent->memo[kind];
	}
	return recent->memo[kind] = recent->memo[MEMO_SELF] = add_waiting(collector, recent, at, entry) + 1;
}

void collector__locate_waiting(struct collector *collector)
{
	vec_for_each(waiting, &collector->waiting_addresses) {
		if (waiting->slice)
			symtab__prefetch(waiting->symtab, waiting->slice);
	}
	vec_for_each(waiting, &collector->waiting_addresses) {
		struct location *location = vec_extend(&collector->pending.locations);
		const struct frame frame = { .dso = waiting->at.dso,
			                     .offset = waiting->at.offset,
			                     .cpumode = waiting->cpumode };
		const struct symbol *symbol = waiting->slice ? symtab__find(waiting->symtab, waiting->address) : NULL;

		set_location(collector, location, &frame, &(struct source_frame){ .function = symbol });
		location_index__prefetch(&collector->aggregate.location_index, location->key, location->key2);
	}
}
