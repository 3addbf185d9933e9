#include "util/profile/memos.h"

#include "util/dwarf/cfi-entries.h"

static u64 key_by_name(struct collector *collector, const struct location *location)
{
	const struct sample_filter *filter = &collector->profile->filter;
	struct outbuf *name = &collector->scratch;

	/* The padding leaves room for KEY_HAS_LINE. */
	name->size = 0;
	outbuf__puts(name, location__dso_name(location));
	outbuf__fill(name, ' ', 2 * KEY_HAS_LINE - (s64)name->size);
	outbuf__put(name, (const char[]){ '\n', (char)('0' + location->cpumode), '\n' }, 3);
	if (!collector->profile->options.by_name)
		outbuf__put_u32(name, location->dso->index);
	if (location->symbol)
		location__format_symbol(location, name);
	else
		outbuf__put_u64(name, location__build_key(location));

	/* --dsos can tell equally named binaries apart by their paths. */
	if (filter->dsos.values.count)
		outbuf__putc(name, sample_filter__wants_dso(filter, location->dso) ? '+' : '-');
	return (uintptr_t)profile__string(collector->profile, name->data, name->size);
}

static u64 function_key(struct collector *collector, const struct location *location)
{
	if (location->symbol && frame_kind_goes_by_name(location->kind))
		return key_by_name(collector, location);

	const u64 origin = location->symbol ? (uintptr_t)location->symbol : (uintptr_t)location->dso;

	if (!collector->profile->options.by_name)
		return location->symbol ? origin : origin + location->cpumode;

	union hashmap_value *key = hashmap__slot(&collector->name_keys, origin, location->cpumode);

	if (!key->number)
		key->number = key_by_name(collector, location);
	return key->number;
}

static inline void set_location(struct collector *collector, struct location *location,
                                const struct stack_iterator *source)
{
	const enum granularity granularity = collector->profile->options.granularity;
	const struct frame *frame = source->frame;

	*location = (struct location){
		.dso = frame->dso, .symbol = source->function, .cpumode = frame->cpumode, .kind = source->kind
	};
	location->key = function_key(collector, location);
	if (granularity != BY_FUNCTION && source->file) {
		location->file = profile__string(collector->profile, source->file, strlen(source->file));
		location->line = source->line;
	}
	if (granularity == BY_LINE && location->file) {
		location->key += KEY_HAS_LINE;
		location->key2 = hash_pair((uintptr_t)location->file, 0) + location->line;
	} else if (granularity == BY_INSTRUCTION) {
		location->key2 = location->offset = frame->offset - frame->is_return;
	} else if (granularity == BY_ADDRESS ||
	           (!collector->profile->options.pools_unnamed && (granularity == BY_LINE || !location->symbol))) {
		const u32 inside = frame->symbol ? frame->symbol_offset
		                                 : dso__unnamed_offset(frame->dso, frame->offset, frame->is_return);

		location->key2 = location->offset = frame->offset - (granularity == BY_FUNCTION ? inside : 0);
		location->symbol_offset = granularity == BY_FUNCTION ? 0 : inside;

		/* The same address as a return address belongs to the line before, or the function before. */
		location->key2 ^= location->file && frame->is_return ? BIT(62) : 0;
		location->key2 ^= location->symbol ? 0 : (u64)location->symbol_offset << 32;
	}
}

static u32 add_location(struct collector *collector, const struct stack_iterator *source)
{
	struct location location;

	set_location(collector, &location, source);
	return aggregate__location(&collector->aggregate, &location);
}

u32 collector__self_location(struct collector *collector, struct resolver *resolver, struct frame *frame)
{
	if (unlikely(!frame->locations[MEMO_SELF])) {
		frame_for_each(own, resolver, frame, 0)
			frame->locations[MEMO_SELF] = add_location(collector, &own) + 1;
	}
	return frame->locations[MEMO_SELF] - 1;
}

u32 collector__inlined_location(struct collector *collector, struct resolver *resolver, struct frame *frame, u32 index)
{
	struct stack_iterator each = stack_iterator__at(resolver, frame, STACK_INLINES);

	while (stack_iterator__next(&each) && index--)
		;
	return add_location(collector, &each);
}

static u32 make_chain_memo(struct collector *collector, struct resolver *resolver, struct frame *frame)
{
	struct stack_iterator each =
		stack_iterator__at(resolver, frame, collector->profile->options.inlines ? STACK_INLINES : 0);
	const u32 place = (u32)collector->inline_locations.count;

	if (each.functions_left == 1)
		return collector__self_location(collector, resolver, frame) + 1;
	vec_push(&collector->inline_locations, each.functions_left);
	vec_grow_zeroed(&collector->inline_locations, (size_t)place + 1 + each.functions_left);
	while (stack_iterator__next(&each))
		collector->inline_locations.items[place + 1 + each.functions_left] = add_location(collector, &each);
	return place | HAS_INLINES;
}

static u32 memo_of_frame(struct collector *collector, struct resolver *resolver, struct frame *frame,
                         enum memo_kind kind)
{
	if (kind == MEMO_SELF)
		return collector__self_location(collector, resolver, frame) + 1;
	if (!frame->locations[MEMO_CHAIN])
		frame->locations[MEMO_CHAIN] = make_chain_memo(collector, resolver, frame);
	return frame->locations[MEMO_CHAIN];
}

static u32 add_waiting(struct collector *collector, struct address_slot *recent, struct frame_address at,
                       const struct chain_entry *entry)
{
	struct waiting_address *waiting = vec_extend(&collector->waiting_addresses);

	*waiting = (struct waiting_address){
		.recent = recent, .at = at, .cpumode = entry->cpumode, .is_return = entry->is_return
	};
	if (at.dso) {
		const struct symtab *whole = dso__symbols(at.dso);

		if (dso__address_of(at.dso, at.offset - entry->is_return, &waiting->address)) {
			waiting->symtab = symtab__part_at(whole, waiting->address);
			waiting->slice = slices__find(&waiting->symtab->slices, waiting->address);
		}
		prefetch(waiting->slice);
	}
	return (u32)(collector->waiting_addresses.count - 1) | IS_PENDING;
}

u32 collector__learn_address(struct collector *collector, const struct sample_source *source,
                             struct address_slot *recent, struct frame_address at, const struct chain_entry *entry,
                             enum memo_kind kind)
{
	struct resolver *resolver = source->worker->resolver;
	const bool wants_inlines = kind == MEMO_CHAIN && collector->profile->options.inlines;

	/* Generated code changes with time, so it is never remembered here. */
	if (frame_address__is_generated(at))
		return memo_of_frame(collector, resolver,
		                     resolver__frame_at(resolver, at, *entry, source->sample->time), kind);

	/* Only the resolver knows a guest's binaries, and a runtime's functions. */
	if (!collector->locations_are_cheap || entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    (at.dso && at.dso->identity.kind == DSO_TABLE) || (wants_inlines && at.dso && dso__has_source(at.dso))) {
		struct frame *kept = resolver__frame_at(resolver, at, *entry, 0);

		recent->memo[kind] = memo_of_frame(collector, resolver, kept, kind);
		recent->memo[MEMO_SELF] = kept->locations[MEMO_SELF];
		return recent->memo[kind];
	}
	return recent->memo[kind] = recent->memo[MEMO_SELF] = add_waiting(collector, recent, at, entry) + 1;
}

void collector__locate_waiting(struct collector *collector)
{
	/* Zeroing these for each address would cost as much as finding its symbol. */
	struct frame frame = { 0 };
	struct stack_iterator own = { .frame = &frame };

	vec_for_each(waiting, &collector->waiting_addresses) {
		if (waiting->slice)
			symtab__prefetch(waiting->symtab, waiting->slice);
	}
	vec_for_each(waiting, &collector->waiting_addresses) {
		struct location *location = vec_extend(&collector->pending.locations);
		const struct symbol *symbol = waiting->slice ? symtab__find(waiting->symtab, waiting->address) : NULL;

		frame.dso = waiting->at.dso;
		frame.offset = waiting->at.offset;
		frame.cpumode = waiting->cpumode;
		frame.is_return = waiting->is_return;
		own.function = symbol;
		own.kind = frame_kind_of(frame.dso, symbol, frame.cpumode);
		set_location(collector, location, &own);
		location_index__prefetch(&collector->aggregate.location_index, location->key, location->key2);
	}
}
