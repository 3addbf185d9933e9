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

static u32 make_chain_memo(struct collector *collector, struct frame *frame)
{
	struct stack_iterator each =
		stack_iterator__at(collector->resolver, frame, collector->profile->options.inlines ? STACK_INLINES : 0);
	u32_vec *words = &collector->inline_locations;
	const size_t place = words->count;

	if (each.functions_left == 1)
		return collector__self_location(collector, collector->resolver, frame);
	vec_grow_zeroed(words, place + INLINES_FIRST + each.functions_left);
	words->items[place + INLINES_FRAME] = (u32)collector->inline_frames.count;
	words->items[place + INLINES_COUNT] = each.functions_left;
	vec_push(&collector->inline_frames, frame);
	while (stack_iterator__next(&each))
		words->items[place + INLINES_FIRST + each.functions_left] = add_location(collector, &each);
	return (u32)place | HAS_INLINES;
}

u32 collector__memo(struct collector *collector, struct frame *frame, enum memo_kind kind)
{
	if (kind == MEMO_SELF)
		return collector__self_location(collector, collector->resolver, frame);
	if (!frame->locations[MEMO_CHAIN])
		frame->locations[MEMO_CHAIN] = make_chain_memo(collector, frame) + 1;
	return frame->locations[MEMO_CHAIN] - 1;
}

/* Only the resolver knows a guest's binaries, and a runtime's functions. */
static bool needs_frame(const struct collector *collector, const struct pending_frame *frame)
{
	struct dso *dso = frame->at.dso;

	return !collector->locations_are_cheap ||
	       pending_frame__entry(frame).cpumode == PERF_RECORD_MISC_GUEST_KERNEL ||
	       (dso && (dso->identity.kind == DSO_TABLE || (collector->profile->options.inlines &&
	                                                    !(frame->owner & OWNER_IS_SELF) && dso__has_source(dso))));
}

static void start_search(struct symbol_search *search, const struct pending_frame *frame)
{
	struct dso *dso = frame->at.dso;

	search->slice = NULL;
	if (!dso)
		return;

	const struct symtab *whole = dso__symbols(dso);

	if (dso__address_of(dso, frame->at.offset - (frame->owner & OWNER_IS_RETURN), &search->address)) {
		search->symtab = symtab__part_at(whole, search->address);
		search->slice = slices__find(&search->symtab->slices, search->address);
	}
	prefetch(search->slice);
}

static void end_searches(struct collector *collector, const struct pending_frame *frames, u32 *memos)
{
	const size_t count = collector->searches.count;
	const struct symbol_search *searches = collector->searches.items;
	struct location *locations = vec_reserve(&collector->found, count);
	u32 *numbers = vec_reserve(&collector->found_numbers, count);

	/* Zeroing these for each address would cost as much as finding its symbol. */
	struct frame frame = { 0 };
	struct stack_iterator own = { .frame = &frame };

	for (size_t i = 0; i < count; i++) {
		if (searches[i].slice)
			symtab__prefetch(searches[i].symtab, searches[i].slice);
	}
	for (size_t i = 0; i < count; i++) {
		const struct pending_frame *wanted = &frames[searches[i].frame];
		const struct chain_entry entry = pending_frame__entry(wanted);

		frame.dso = wanted->at.dso;
		frame.offset = wanted->at.offset;
		frame.cpumode = entry.cpumode;
		frame.is_return = entry.is_return;
		own.function = searches[i].slice ? symtab__find(searches[i].symtab, searches[i].address) : NULL;
		own.kind = frame_kind_of(frame.dso, own.function, frame.cpumode);
		set_location(collector, &locations[i], &own);
		location_index__prefetch(&collector->aggregate.location_index, locations[i].key, locations[i].key2);
	}
	aggregate__add_locations(&collector->aggregate, locations, count, numbers);
	for (size_t i = 0; i < count; i++)
		memos[searches[i].frame] = numbers[i];
}

void collector__find_memos(struct collector *collector, const struct pending_frame *frames, const u32 *wanted,
                           size_t count, u32 *memos)
{
	struct symbol_search *search = vec_reserve(&collector->searches, count);

	for (size_t i = 0; i < count; i++) {
		const struct pending_frame *frame = &frames[wanted[i]];

		if (unlikely(frame->owner & OWNER_HAS_MEMO)) {
			memos[wanted[i]] = (u32)frame->at.offset;
		} else if (needs_frame(collector, frame)) {
			memos[wanted[i]] = collector__memo(
				collector,
				resolver__frame_at(collector->resolver, frame->at, pending_frame__entry(frame), 0),
				frame->owner & OWNER_IS_SELF ? MEMO_SELF : MEMO_CHAIN);
		} else {
			search->frame = wanted[i];
			start_search(search++, frame);
		}
	}
	collector->searches.count = count ? (size_t)(search - collector->searches.items) : 0;
	end_searches(collector, frames, memos);
}
