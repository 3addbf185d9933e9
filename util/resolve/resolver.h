/*
 * From addresses to frames. Each worker has its own resolver, which looks every distinct address of a DSO up once
 * and from then on answers from its own tables, without locks.
 */
#pragma once

#include "util/event/sample.h"
#include "util/machine/machine.h"
#include "util/resolve/frame.h"
#include "util/unwind/unwinder.h"

/* So many mostly stay in the cache. */
#define FEW_FRAMES 8192

/* What a frame is filed under, together with its entry's mode. */
struct frame_address {
	struct dso *dso;
	u64 offset;
};

/* One that a later sample will need, with the place of its entry in resolver->frames. */
struct expected_frame {
	struct frame_address at;
	size_t place;
};

/* Leaf first. Valid until the resolver's next chain. */
struct call_chain {
	const struct chain_entry *entries;
	u32 length;
	bool is_checked; /* a frame-pointer chain does not say whether it is whole */
	enum unwind_end end;
	bool is_cut; /* by the unwinder, by --max-stack or, as far as one can tell, by the kernel's limit */
};

/* Which frames a stack keeps where a runtime has added its own, those of FRAME_LANGUAGE. */
enum frame_view {
	VIEW_DEFAULT, /* as VIEW_MIXED, unless the command chooses another */
	VIEW_MIXED,   /* the runtime's functions in the place of its interpreter */
	VIEW_LANGUAGE,
	VIEW_NATIVE,
	VIEW_ALL,
};

/* An option_callback. */
int frame_view__parse(void *view, const char *text, struct error *err);

struct resolver_options {
	enum frame_view view;
	int max_stack;       /* zero for no limit */
	bool source_lines;   /* source frames carry files and lines, not only functions */
	bool pools_unmapped; /* addresses in no map share a frame: a broken chain has a new one each time */
	enum unwind_backend unwinder;
	struct stack_source stacks;
	const struct maps *guest_kernel; /* may be NULL */
};

struct resolver {
	struct resolver_options options;
	const struct header *header;
	struct dso *cut_mark;
	struct unwinder *unwinder; /* made for the first stack dump */
	struct map_cache maps;
	struct hashmap frames, jit_frames, function_frames;
	struct function_span *spans; /* a cache in front of the last of those; may be NULL */
	struct arena arena;
	VEC(struct chain_entry) chain;
	u64_vec viewed;
	struct outbuf scratch;
	struct symbol_place searches[2]; /* for expected frames, the later one first */
};

struct resolver *resolver__new(const struct resolver_options *options, const struct header *header, struct dsos *dsos);
void resolver__delete(struct resolver *resolver);
void resolver__forget_frames(struct resolver *resolver);

struct frame *resolver__new_frame(struct resolver *resolver, struct frame_address at, struct chain_entry entry);
struct frame *resolver__jit_frame(struct resolver *resolver, struct dso *dso, u64 address, struct chain_entry entry,
                                  u64 time);

static inline u64 frame_key(const struct dso *dso, struct chain_entry entry)
{
	return (u64)(uintptr_t)dso << 1 | (u64)entry.cpumode << 1 | entry.is_return;
}

static inline __attribute__((always_inline)) struct frame_address
resolver__address(struct resolver *resolver, const struct task_view *task, struct chain_entry entry)
{
	const struct map *map = NULL;

	if (entry.cpumode == PERF_RECORD_MISC_USER)
		map = map_cache__find(&resolver->maps, &task->maps, entry.ip);
	else if (entry.cpumode == PERF_RECORD_MISC_KERNEL)
		map = map_cache__find(&resolver->maps, &task->kernel_maps, entry.ip);
	if (map)
		return (struct frame_address){ map->dso, map__offset(map, entry.ip) };
	if (entry.cpumode == CPUMODE_CUT)
		return (struct frame_address){ resolver->cut_mark, 0 };

	/* A guest's maps are searched later, by this address. */
	const bool pools = resolver->options.pools_unmapped && entry.cpumode != PERF_RECORD_MISC_GUEST_KERNEL;

	return (struct frame_address){ NULL, pools ? 0 : entry.ip };
}

static inline bool frame_address__is_generated(struct frame_address at)
{
	return at.dso && at.dso->identity.kind == DSO_JIT;
}

/* The frame lives as long as the resolver. `time` matters for generated code, whose memory is reused. */
static inline __attribute__((always_inline)) struct frame *
resolver__frame_at(struct resolver *resolver, struct frame_address at, struct chain_entry entry, u64 time)
{
	struct frame *frame = hashmap__get(&resolver->frames, at.offset, frame_key(at.dso, entry)).pointer;

	if (likely(frame))
		return frame;
	return frame_address__is_generated(at) ? resolver__jit_frame(resolver, at.dso, at.offset, entry, time)
	                                       : resolver__new_frame(resolver, at, entry);
}

static inline __attribute__((always_inline)) struct frame *
resolver__frame(struct resolver *resolver, const struct task_view *task, struct chain_entry entry, u64 time)
{
	return resolver__frame_at(resolver, resolver__address(resolver, task, entry), entry, time);
}

/*
 * Sampled addresses are too many for the cache, and finding a frame misses it twice. So a batch first asks for the
 * table entry of a later sample's address, and then for the frame that the entry points to.
 */
static inline bool resolver__needs_prefetching(const struct resolver *resolver)
{
	return resolver->frames.count > FEW_FRAMES;
}

static inline struct expected_frame resolver__prefetch_entry(struct resolver *resolver, const struct task_view *task,
                                                             struct chain_entry entry)
{
	const struct frame_address at = resolver__address(resolver, task, entry);
	const struct hashmap_entry *home = hashmap__home(&resolver->frames, at.offset, frame_key(at.dso, entry));

	prefetch(home);
	prefetch(home + 1);
	return (struct expected_frame){ at, (size_t)(home - resolver->frames.entries) };
}

static inline bool has_many_symbols(const struct dso *dso)
{
	return dso && dso->identity.kind == DSO_FILE && dso__has_loaded_symbols(dso) &&
	       dso->symtab.symbols.count > 100000;
}

/* There a new frame has three more misses ahead: the index, the symbol and its name. Each call takes a step. */
void resolver__prefetch_symbols(struct resolver *resolver, struct frame_address next);

/* A frame's text follows it. */
static inline void resolver__prefetch_frame(struct resolver *resolver, const struct expected_frame *expected)
{
	const struct hashmap_entry *home = &resolver->frames.entries[expected->place];

	home += (home->key != expected->at.offset) & (expected->place + 1 < resolver->frames.capacity);
	for (u64 at = 0; at < 3 * 64; at += 64)
		prefetch((const void *)(uintptr_t)((home->value.number ?: (uintptr_t)home) + at));
	if (unlikely(has_many_symbols(expected->at.dso) || resolver->searches[0].slice || resolver->searches[1].slice))
		resolver__prefetch_symbols(resolver,
		                           home->key == expected->at.offset || !has_many_symbols(expected->at.dso)
		                                   ? (struct frame_address){ 0 }
		                                   : expected->at);
}

/*
 * Better still is to need no frame for each address. Once there are many, this gives one frame for all of a
 * function or, without a name, of a binary: its offsets mean nothing, and it has no source. NULL means
 * resolver__frame().
 */
struct frame *resolver__find_function(struct resolver *resolver, struct frame_address at, struct chain_entry entry,
                                      bool wants_inlines, u32 *symbol_offset);

static inline struct frame *resolver__function(struct resolver *resolver, const struct task_view *task,
                                               struct chain_entry entry, bool wants_inlines, u32 *symbol_offset)
{
	if (resolver->frames.count < FEW_FRAMES / 2 || entry.is_return)
		return NULL;
	return resolver__find_function(resolver, resolver__address(resolver, task, entry), entry, wants_inlines,
	                               symbol_offset);
}

/* The frame of the sampled instruction. */
static inline struct frame *resolver__sample_frame(struct resolver *resolver, const struct task_view *task,
                                                   const struct sample *sample)
{
	return resolver__frame(resolver, task, (struct chain_entry){ .ip = sample->ip, .cpumode = sample->cpumode },
	                       sample->time);
}

/* For a branch's ends or a data address, which come without a mode. */
struct frame *resolver__any_frame(struct resolver *resolver, const struct task_view *task, u64 address, u64 time);

/* Fills frame->source, for the iterator of stack.h. */
void resolver__source(struct resolver *resolver, struct frame *frame);

typedef void frame_format_fn(struct resolver *resolver, struct frame *frame, u32 style, struct outbuf *out);

struct frame_text *resolver__find_text(struct resolver *resolver, struct frame *frame, u32 style,
                                       frame_format_fn *format);

/* What `format` makes of the frame, which it is asked once for each style. */
static inline struct frame_text *resolver__text(struct resolver *resolver, struct frame *frame, u32 style,
                                                frame_format_fn *format)
{
	return likely(frame->text && frame->text->style == style) ? frame->text
	                                                          : resolver__find_text(resolver, frame, style, format);
}

static inline struct unwinder *resolver__unwinder(struct resolver *resolver)
{
	if (unlikely(!resolver->unwinder)) {
		resolver->unwinder = unwinder__new(resolver->header->arch, resolver->options.unwinder);
		unwinder__set_source(resolver->unwinder, resolver->options.stacks);
	}
	return resolver->unwinder;
}

/*
 * Gives the sample the address and the chain that it has in a view, until the next call. The session does that before
 * a consumer gets it. One that wants several views asks for VIEW_ALL, and passes copies here if task->has_runtime.
 */
void resolver__view(struct resolver *resolver, const struct task_view *task, enum frame_view view,
                    struct sample *sample);

/* The addresses of the sample's stack, as recorded. */
struct call_chain resolver__chain(struct resolver *resolver, const struct task_view *task, const struct evsel *evsel,
                                  const struct sample *sample);

/* Up to this many stored addresses are the chain as they stand, in a sample without registers or further markers. */
u32 resolver__longest_plain_chain(const struct resolver *resolver, const struct evsel *evsel);
