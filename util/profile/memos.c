#include "util/profile/memos.h"

#include "util/dwarf/cfi-entries.h"

static u64 key_by_name(const struct collector *collector, const struct location *location)
{
	const struct sample_filter *filter = &collector->profile->filter;
	const struct symbol *symbol = location->symbol;

	/* --dsos can tell equally named binaries apart by their paths. */
	const u64 traits = (collector->profile->options.by_name ? 0 : (u64)location->dso->index << 32) |
	                   (u32)(symbol && symbol->flags & SYMBOL_INLINED) << 9 |
	                   (u32)(filter->dsos.values.count && sample_filter__wants_dso(filter, location->dso)) << 8 |
	                   location->cpumode;
	const u64 binary = fingerprint_text(traits, location__dso_name(location));

	return symbol ? fingerprint_text(binary, symbol__name(symbol))
	              : scramble(binary ^ location__build_key(location));
}

static u64 function_key(const struct collector *collector, const struct location *location)
{
	if (collector->profile->options.by_name || (location->symbol && frame_kind_goes_by_name(location->kind)))
		return key_by_name(collector, location);
	return location->symbol ? (uintptr_t)location->symbol : (uintptr_t)location->dso + location->cpumode;
}

static inline void set_location(struct collector *collector, struct location *location,
                                const struct stack_iterator *source, struct reach *reach)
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
		                                 : dso__unnamed_offset_with_reach(frame->dso, frame->offset,
		                                                                  frame->is_return, reach);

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

	set_location(collector, &location, source, &(struct reach){ 0 });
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

/* Of the instruction itself, in a binary. */
static inline u64 place_of(const struct pending_frame *frame)
{
	return frame->at.offset - (frame->owner & OWNER_IS_RETURN);
}

static inline struct span_slot span_key(const struct pending_frame *frame)
{
	return (struct span_slot){ .granule = (u32)(place_of(frame) / SPAN_GRANULE),
		                   .owner = frame->owner & ~(u32)OWNER_IS_RETURN,
		                   .high_granule = (u16)(place_of(frame) / SPAN_GRANULE >> 32) };
}

static inline struct span_slot *span_slot(struct collector *collector, const struct pending_frame *frame)
{
	const struct span_slot key = span_key(frame);
	const u32 hash = (key.granule + key.owner * 0x85ebca6bU) * 0x9e3779b1U;

	return &collector->pending.caches->spans[hash >> (32 - SPAN_CACHE_BITS)];
}

static void remember_span(struct collector *collector, const struct pending_frame *frame,
                          const struct symbol_search *search, u32 memo)
{
	const u64 place = place_of(frame);
	const struct reach reach = search->reach;
	struct span_slot span = span_key(frame);

	if (!(reach.below | reach.above) || !dso__is_linear(frame->at.dso, place, search->place.address, reach))
		return;
	span.first = (u8)(place - reach.below);
	span.length = (u8)(reach.below + reach.above);
	span.memo = memo;
	*span_slot(collector, frame) = span;
}

static inline void find_symbol(const struct collector *collector, struct symbol_search *search, u64 offset)
{
	const struct symbol_place *place = &search->place;

	search->reach = place->symtab ? reach_in_granule(offset) : (struct reach){ 0 };
	search->symbol = place->symtab ? symtab__find_with_reach(place->symtab, place->address, &search->reach) : NULL;
	if (collector->profile->options.by_name)
		symbols__prefetch(NULL, search->symbol);
}

static void end_searches(struct collector *collector, const struct pending_frame *frames, u32 *memos)
{
	const size_t count = collector->searches.count;
	struct symbol_search *searches = collector->searches.items;
	struct location *locations = vec_reserve(&collector->found, count);
	u32 *numbers = vec_reserve(&collector->found_numbers, count);

	/* Zeroing these for each address would cost as much as finding its symbol. */
	struct frame frame = { 0 };
	struct stack_iterator own = { .frame = &frame };

	for (size_t i = 0; i < count; i++)
		symbol_place__prefetch(&searches[i].place);
	for (size_t i = 0; i < count; i++)
		find_symbol(collector, &searches[i], place_of(&frames[searches[i].frame]));
	for (size_t i = 0; i < count; i++) {
		struct symbol_search *search = &searches[i];
		const struct pending_frame *wanted = &frames[search->frame];
		const struct chain_entry entry = pending_frame__entry(wanted);

		frame.dso = wanted->at.dso;
		frame.offset = wanted->at.offset;
		frame.cpumode = entry.cpumode;
		frame.is_return = entry.is_return;
		own.function = search->symbol;
		own.kind = frame_kind_of(frame.dso, own.function, frame.cpumode);
		set_location(collector, &locations[i], &own, &search->reach);
		number_index__prefetch(&collector->aggregate.location_index, location__hash(&locations[i]));
	}
	aggregate__add_locations(&collector->aggregate, locations, count, numbers);
	for (size_t i = 0; i < count; i++) {
		memos[searches[i].frame] = numbers[i];
		remember_span(collector, &frames[searches[i].frame], &searches[i], numbers[i]);
	}
}

static inline bool is_in_span(struct collector *collector, const struct pending_frame *frame, u32 *memo)
{
	const struct span_slot key = span_key(frame), span = *span_slot(collector, frame);
	const u64 differences = (span.granule ^ key.granule) | (span.owner ^ key.owner) |
	                        (span.high_granule ^ place_of(frame) / SPAN_GRANULE >> 32);

	*memo = span.memo;
	return !(differences | ((u8)(place_of(frame) - span.first) > span.length));
}

/*
 * Sets the memos that the spans have, and lists the other frames in `left`. Returns how many those are. The stray
 * addresses of broken chains come first, so that later branches can be predicted.
 */
static size_t look_in_spans(struct collector *collector, const struct pending_frame *frames, const u32 *wanted,
                            size_t count, u32 *memos, u32 *left)
{
	u32 *mapped = left + count;
	size_t mapped_count = 0, missed = 0;

	for (size_t i = 0; i < count; i++) {
		const bool is_mapped = frames[wanted[i]].at.dso;

		left[missed] = mapped[mapped_count] = wanted[i];
		missed += !is_mapped;
		mapped_count += is_mapped;
	}
	for (size_t i = 0; i < mapped_count; i++)
		prefetch(span_slot(collector, &frames[mapped[i]]));
	for (size_t i = 0; i < mapped_count; i++) {
		left[missed] = mapped[i];
		missed += !is_in_span(collector, &frames[mapped[i]], &memos[mapped[i]]);
	}
	return missed;
}

void collector__find_memos(struct collector *collector, const struct pending_frame *frames, const u32 *wanted,
                           size_t count, u32 *memos)
{
	struct symbol_search *search = vec_reserve(&collector->searches, count);
	u32 *left = vec_reserve(&collector->unspanned, 2 * count + 1);

	count = look_in_spans(collector, frames, wanted, count, memos, left);
	for (size_t i = 0; i < count; i++) {
		const struct pending_frame *frame = &frames[left[i]];

		if (unlikely(frame->owner & OWNER_HAS_MEMO)) {
			memos[left[i]] = (u32)frame->at.offset;
		} else if (needs_frame(collector, frame)) {
			memos[left[i]] = collector__memo(
				collector,
				resolver__frame_at(collector->resolver, frame->at, pending_frame__entry(frame), 0),
				frame->owner & OWNER_IS_SELF ? MEMO_SELF : MEMO_CHAIN);
		} else {
			search->frame = left[i];
			dso__start_search(frame->at.dso, place_of(frame), &search++->place);
		}
	}
	collector->searches.count = count ? (size_t)(search - collector->searches.items) : 0;
	end_searches(collector, frames, memos);
}
