/* Puts a walk's frames among the native ones: each right outside the call of the interpreter that runs it. */
#include "util/base/text.h"
#include "util/runtime/python/python.h"

#define NOWHERE UINT32_MAX

enum native_kind {
	NATIVE_OTHER = 1,
	NATIVE_UNNAMED, /* in the interpreter's binary */
	NATIVE_CALL,    /* only passes a call on */
	NATIVE_LOOP,
};

/* One worker's. */
struct python_splicer {
	struct map_cache maps;
	struct hashmap kinds; /* by offset and DSO */
	u32_vec loops, hosts;
	VEC(struct chain_entry) chain;

	/* Of the sample at hand. */
	const struct task_view *task;
	const struct dso *interpreter;
	struct unwound_stack native;
	const struct python_walk *walk;
};

static enum native_kind classify(struct dso *dso, u64 offset)
{
	static const char *const calls[] = {
		"PyEval_Eval",
		"_PyEval_Eval",
		"_PyEval_Vector",
		"_PyFunction_Vectorcall",
		"PyObject_Call",
		"_PyObject_Call",
		"PyObject_Vectorcall",
		"_PyObject_Vectorcall",
		"_PyObject_FastCall",
		"_PyObject_MakeTpCall",
		"PyVectorcall_Call",
		"_PyVectorcall_Call",
		"method_vectorcall",
		"cfunction_",
		"call_function",
		"function_code_fastcall",
		"do_call_core",
		"gen_send_ex",
		"gen_iternext",
		"PyGen_am_send",
		"slot_tp_",
		"type_call",
		"vectorcall_method",
		"_TAIL_CALL_",
	};
	u64 address;
	const struct symbol *symbol =
		dso__address_of(dso, offset, &address) ? symtab__find(dso__symbols(dso), address) : NULL;

	if (!symbol)
		return NATIVE_UNNAMED;
	if (starts_with(symbol->raw_name, "_PyEval_EvalFrameDefault"))
		return NATIVE_LOOP;
	return starts_with_any(symbol->raw_name, calls, ARRAY_SIZE(calls)) ? NATIVE_CALL : NATIVE_OTHER;
}

static enum native_kind kind_at(struct python_splicer *self, u32 index)
{
	const struct chain_entry *entry = &self->native.entries[index];
	const u64 pc = entry->ip - entry->is_return;
	const struct map *map = map_cache__find(&self->maps, &self->task->maps, pc);

	if (pc - self->walk->loop < self->walk->loop_size)
		return NATIVE_LOOP;

	/* With -X perf, a trampoline calls the interpreter. */
	if (map && map->dso->identity.kind == DSO_JIT && !is_table_address(pc) && index &&
	    self->native.entries[index - 1].ip - self->walk->loop < self->walk->loop_size)
		return NATIVE_CALL;
	if (!map || map->dso != self->interpreter)
		return NATIVE_OTHER;

	union hashmap_value *kind = hashmap__slot(&self->kinds, map__offset(map, pc), (uintptr_t)map->dso);

	kind->number = kind->number ?: classify(map->dso, map__offset(map, pc));
	return (enum native_kind)kind->number;
}

static u32 frame_size(const struct python_splicer *self, u32 index)
{
	const struct chain_entry *entries = self->native.entries;

	return index + 1 < self->native.length ? entries[index + 1].stack_offset - entries[index].stack_offset : 0;
}

/* In a stripped binary, the interpreter's cold part is known only by the size of its frame. */
static void find_loops(struct python_splicer *self, u32 size)
{
	self->loops.count = 0;
	for (u32 i = 0; i < self->native.length; i++) {
		const enum native_kind kind = kind_at(self, i);

		if (kind == NATIVE_LOOP || (kind == NATIVE_UNNAMED && size && frame_size(self, i) == size))
			vec_push(&self->loops, i);
	}
}

/* Before 3.11 each frame has its own call of the interpreter. */
static void place_by_count(struct python_splicer *self)
{
	const u32 count = self->walk->count;

	find_loops(self, 0);
	if (self->loops.count && self->loops.count < count)
		find_loops(self, frame_size(self, *vec_last(&self->loops)));

	/* The innermost call may have no frame yet, so whole stacks are matched from the outside. */
	const u32 loops = (u32)self->loops.count;
	const s64 shift = self->native.end == UNWIND_WHOLE && self->walk->is_whole ? (s64)loops - count : 0;

	for (u32 i = 0; i < count; i++)
		self->hosts.items[i] = MAX(i + shift, 0) < loops ? self->loops.items[MAX(i + shift, 0)] : NOWHERE;
}

static void place_by_address(struct python_splicer *self)
{
	const struct chain_entry *entries = self->native.entries;
	u32 native = 0, first = 0;

	for (u32 i = 0; i < self->walk->count; i++) {
		const u32 place = self->walk->frames[i].native_place;

		self->hosts.items[i] = NOWHERE;
		if (!place)
			continue;
		while (native + 1 < self->native.length && entries[native + 1].stack_offset < place)
			native++;
		for (; first <= i; first++)
			self->hosts.items[first] = native + 1 < self->native.length ? native : NOWHERE;
	}
}

static bool is_plumbing(struct python_splicer *self, u32 index)
{
	return self->native.entries[index].is_return && kind_at(self, index) != NATIVE_OTHER;
}

static void copy_native(struct python_splicer *self, u32 *next, u32 end)
{
	while (*next < end)
		self->chain.items[self->chain.count++] = self->native.entries[(*next)++];
}

/* Frames without a place lie beyond a cut. If there is none, they follow the last that had one. */
static void merge(struct python_splicer *self)
{
	const u32 *hosts = self->hosts.items, count = self->walk->count, length = self->native.length;
	u32 next = 0, shown = 0; /* the native frames from `shown` on are not stood for */

	self->chain.count = 0;
	vec_reserve(&self->chain, (size_t)length + count);
	for (u32 i = 0; i < count; i++) {
		const u32 host = hosts[i], after = i + 1 < count ? hosts[i + 1] : NOWHERE;
		struct frame_role role = { .is_root = i + 1 == count && self->walk->is_whole };

		if (host != NOWHERE && host >= next && kind_at(self, host) != NATIVE_OTHER) {
			for (role.inner = 1; role.inner < MOST_STOOD_FOR && host >= shown + role.inner &&
			                     is_plumbing(self, host - role.inner);)
				role.inner++;
		}
		copy_native(self, &next, host != NOWHERE ? host + 1 : self->native.end ? length : 1);
		if (host != NOWHERE && after != host) {
			while (role.outer < MOST_STOOD_FOR && next + role.outer < MIN(after, length - 1) &&
			       is_plumbing(self, next + role.outer))
				role.outer++;
			shown = next + role.outer;
		}
		self->chain.items[self->chain.count++] =
			(struct chain_entry){ address_with_role(self->walk->frames[i].slot, role),
			                      PERF_RECORD_MISC_USER, true, 0 };
	}
	copy_native(self, &next, length);
}

struct unwound_stack python__splice(struct python *python, int worker, struct unwinder *unwinder,
                                    const struct task_view *task, const struct sample *sample)
{
	struct python_splicer *self = python->splicers[worker] = python->splicers[worker] ?: xcalloc(1, sizeof(*self));
	struct stack_pieces pieces = { 0 };
	const struct thread_reading *reading = readings__find(&python->readings, sample, &pieces);

	self->native = unwinder__walk_with(unwinder, task, sample, &pieces);
	if (!reading || !self->native.length)
		return self->native;
	self->walk = (const struct python_walk *)reading->extra;

	const struct map *loop = maps__find(&task->maps, self->walk->loop);

	self->task = task;
	self->interpreter = loop ? loop->dso : NULL;
	vec_reserve(&self->hosts, self->walk->count);
	(self->walk->has_places ? place_by_address : place_by_count)(self);
	merge(self);
	return (struct unwound_stack){ self->chain.items, (u32)self->chain.count,
		                       self->walk->is_whole ? self->native.end : self->native.end ?: UNWIND_STUCK };
}

void python_splicer__delete(struct python_splicer *self)
{
	if (!self)
		return;
	hashmap__free(&self->kinds);
	vec_free(&self->loops);
	vec_free(&self->hosts);
	vec_free(&self->chain);
	free(self);
}
