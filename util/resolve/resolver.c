#include "util/resolve/resolver.h"

#include "util/dwarf/source-index.h"
#include "util/runtime/table/table.h"

#define FUNCTION_SPANS 16384

/* Offsets in one granule of a binary that have one symbol, or none. */
struct function_span {
	u64 key, first;
	struct frame *frame;
	u32 length;        /* less one */
	u32 symbol_offset; /* of the first */
};

struct resolver *resolver__new(const struct resolver_options *options, const struct header *header, struct dsos *dsos)
{
	struct resolver *resolver = xcalloc(1, sizeof(*resolver));

	resolver->options = *options;
	resolver->header = header;
	resolver->cut_mark =
		dsos__get(dsos, &(struct dso_identity){ .kind = DSO_KSYMBOL, .path = CUT_STACK_NAME, .size = 1 });
	return resolver;
}

void resolver__forget_frames(struct resolver *resolver)
{
	hashmap__free(&resolver->frames);
	hashmap__free(&resolver->jit_frames);
	hashmap__free(&resolver->function_frames);
	free(resolver->spans);
	resolver->spans = NULL;
	arena__free(&resolver->arena);
}

void resolver__delete(struct resolver *resolver)
{
	if (!resolver)
		return;
	unwinder__delete(resolver->unwinder);
	resolver__forget_frames(resolver);
	vec_free(&resolver->chain);
	vec_free(&resolver->viewed);
	outbuf__free(&resolver->scratch);
	free(resolver);
}

static void describe(const struct resolver *resolver, struct frame *frame, struct frame_address at,
                     const struct chain_entry *entry)
{
	const struct maps *guest =
		entry->cpumode == PERF_RECORD_MISC_GUEST_KERNEL ? resolver->options.guest_kernel : NULL;
	const struct map *guest_map = guest ? maps__find(guest, entry->ip) : NULL;
	u64 address;

	/* A guest's maps never change, so its frames are filed under their bare addresses. */
	if (guest_map)
		at = (struct frame_address){ guest_map->dso, map__offset(guest_map, entry->ip) };
	*frame = (struct frame){
		.dso = at.dso, .offset = at.offset, .cpumode = entry->cpumode, .is_return = entry->is_return
	};
	if (!at.dso)
		return;

	const struct symtab *symtab = dso__symbols(at.dso);

	if (!dso__address_of(at.dso, at.offset - entry->is_return, &address))
		return;
	frame->symbol = at.dso->identity.kind == DSO_TABLE ? (const struct symbol *)dso__table_function(at.dso, address)
	                                                   : symtab__find(symtab, address);
	if (frame->symbol)
		frame->symbol_offset = (u32)(address + entry->is_return - frame->symbol->start);
}

struct frame *resolver__new_frame(struct resolver *resolver, struct frame_address at, struct chain_entry entry)
{
	struct frame *frame = arena__alloc(&resolver->arena, sizeof(*frame));

	hashmap__slot(&resolver->frames, at.offset, frame_key(at.dso, entry))->pointer = frame;
	describe(resolver, frame, at, &entry);
	frame->kind = frame_kind_of(frame->dso, frame->symbol, frame->cpumode);
	return frame;
}

static __attribute__((noinline)) bool fill_span(struct resolver *resolver, struct function_span *span,
                                                struct frame_address at, struct chain_entry entry)
{
	struct reach reach = reach_in_granule(at.offset);
	u64 address;

	if (has_many_symbols(at.dso))
		return false;

	const struct symtab *symtab = dso__symbols(at.dso);

	if (!dso__address_of(at.dso, at.offset, &address))
		return false;

	const struct symbol *symbol = symtab__find_with_reach(symtab, address, &reach);
	union hashmap_value *known =
		hashmap__slot(&resolver->function_frames, (uintptr_t)symbol, frame_key(at.dso, entry));

	if (!known->pointer) {
		const struct frame frame = { at.dso, symbol, .cpumode = entry.cpumode,
			                     .kind = frame_kind_of(at.dso, symbol, entry.cpumode) };

		known->pointer = arena__memdup(&resolver->arena, &frame, sizeof(frame));
	}
	if (!dso__is_linear(at.dso, at.offset, address, reach))
		reach = (struct reach){ 0 };
	*span = (struct function_span){ frame_key(at.dso, entry), at.offset - reach.below, known->pointer,
		                        (u32)(reach.below + reach.above),
		                        symbol ? (u32)(address - reach.below - symbol->start) : 0 };
	return true;
}

struct frame *resolver__find_function(struct resolver *resolver, struct frame_address at, struct chain_entry entry,
                                      bool wants_inlines, u32 *symbol_offset)
{
	if (!at.dso || (at.dso->identity.kind != DSO_FILE && at.dso->identity.kind != DSO_KERNEL) ||
	    (wants_inlines && dso__has_source(at.dso)))
		return NULL;
	if (unlikely(!resolver->spans))
		resolver->spans = xcalloc(FUNCTION_SPANS, sizeof(*resolver->spans));

	struct function_span *span =
		&resolver->spans[(at.offset / SPAN_GRANULE + at.dso->index * 2477U) % FUNCTION_SPANS];

	if ((span->key != frame_key(at.dso, entry) || at.offset - span->first > span->length) &&
	    !fill_span(resolver, span, at, entry))
		return NULL;
	*symbol_offset = span->symbol_offset + (u32)(at.offset - span->first);
	return span->frame;
}

void resolver__prefetch_symbols(struct resolver *resolver, struct frame_address next)
{
	struct symbol_place *searches = resolver->searches;

	if (searches[1].slice)
		symbols__prefetch(NULL, symtab__find(searches[1].symtab, searches[1].address));
	symbol_place__prefetch(&searches[0]);
	searches[1] = searches[0];
	dso__start_search(next.dso, next.offset, &searches[0]);
}

struct frame *resolver__any_frame(struct resolver *resolver, const struct task_view *task, u64 address, u64 time)
{
	struct chain_entry entry = { .ip = address, .cpumode = PERF_RECORD_MISC_USER };

	if (!map_cache__find(&resolver->maps, &task->maps, address) && address &&
	    ((s64)address < 0 || map_cache__find(&resolver->maps, &task->kernel_maps, address)))
		entry.cpumode = PERF_RECORD_MISC_KERNEL;
	return resolver__frame(resolver, task, entry, time);
}

void resolver__source(struct resolver *resolver, struct frame *frame)
{
	struct source_frame found[MAX_SOURCE_FRAMES];

	frame->source_count = (u16)frame__read_source(frame, resolver->options.source_lines, found);
	frame->source = arena__memdup(&resolver->arena, found, frame->source_count * sizeof(*found));
}

struct frame_text *resolver__find_text(struct resolver *resolver, struct frame *frame, u32 style,
                                       frame_format_fn *format)
{
	struct outbuf *out = &resolver->scratch;
	struct frame_text *text = frame->text;

	while (text && text->style != style)
		text = text->other_style;
	if (text)
		return text;
	out->size = 0;
	format(resolver, frame, style, out);
	text = arena__alloc(&resolver->arena, sizeof(*text) + out->size);
	*text = (struct frame_text){ .other_style = frame->text, .style = style, .length = (u32)out->size };
	memcpy(text->text, outbuf__string(out), out->size);
	return frame->text = text;
}
