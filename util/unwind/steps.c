#include "util/unwind/steps.h"

#include "util/unwind/infer.h"

/* Beside a DSO's address in a key, whose lowest bit says that the place is exact. */
#define KEY_IGNORES_CFI 2
#define KEY_FROM_START 4

static const struct step generated = { .kind = STEP_GENERATED, .has_record = true };
static const struct step unknown = { .kind = STEP_UNKNOWN };
static const struct step no_file = { .kind = STEP_NO_FILE };
static const struct step no_caller = { .kind = STEP_NO_CALLER };
static const struct step outermost = { .kind = STEP_OUTERMOST };

static const struct cfi_rule *find_rule(const struct cfi_row *row, u16 number)
{
	for (u32 i = 0; i < row->count; i++) {
		if (row->rules[i].number == number)
			return &row->rules[i];
	}
	return NULL;
}

static void find_record(struct step *step, const struct cfi_row *row, const struct unwind_abi *abi)
{
	const struct cfi_rule *link = find_rule(row, abi->frame_pointer), *ret = find_rule(row, row->return_register);

	if (!link || !ret || link->kind != CFI_AT_OFFSET || ret->kind != CFI_AT_OFFSET ||
	    (s64)ret->offset - link->offset != abi->word_size || row->cfa.kind != CFI_IS_REGISTER)
		return;
	step->record_offset = link->offset;

	/* arm64 compilers describe the CFA by the stack pointer even when they keep a frame pointer. */
	if (row->cfa.source == abi->frame_pointer)
		step->has_record = (s64)row->cfa.offset + link->offset == 0;
	else
		step->has_record = abi->has_link_register;
}

static void compact(struct step *step, const struct cfi_row *row, const struct unwind_abi *abi)
{
	s32 lowest = 0;

	if (row->is_signal_frame || row->cfa.kind != CFI_IS_REGISTER || row->count > ARRAY_SIZE(step->slots) ||
	    !find_rule(row, row->return_register))
		return;
	for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->count; rule++) {
		if (rule->kind != CFI_AT_OFFSET || rule->offset > -abi->word_size || rule->offset < -UINT16_MAX ||
		    rule->number == abi->stack_pointer)
			return;
		lowest = MIN(lowest, rule->offset);
	}
	step->cfa_register = row->cfa.source;
	step->cfa_offset = row->cfa.offset;
	step->depth = (u16)-lowest;
	step->kept = ~BIT(row->return_register);
	step->restored = BIT(abi->stack_pointer);
	for (const struct cfi_rule *rule = row->rules; rule < row->rules + row->count; rule++) {
		const u16 at = (u16)(rule->offset - lowest);

		if (rule->number == row->return_register) {
			step->return_slot = at;
		} else {
			step->slots[step->slot_count++] = (struct step_slot){ rule->number, at };
			step->restored |= BIT(rule->number);
		}
	}
}

/* A program has few distinct rows, so sharing their steps keeps them in the processor's cache. */
const struct step *step_cache__of_row(struct step_cache *cache, const struct cfi_row *row, enum step_kind kind)
{
	const struct cfi_rule *ret = find_rule(row, row->return_register);
	const size_t size = cfi_row__size(row);

	if (ret && ret->kind == CFI_UNDEFINED)
		return &outermost;

	union hashmap_value *shared = hashmap__slot(&cache->by_row, hash_bytes(row, size), size << 8 | kind);
	struct step *step = shared->pointer;

	if (step && !memcmp(step->row, row, size))
		return step;
	step = shared->pointer = arena__zalloc(&cache->arena, sizeof(*step));
	step->kind = kind;
	step->is_signal_frame = row->is_signal_frame;
	step->returns_by_link = !ret && cache->abi->has_link_register;
	step->row = arena__memdup(&cache->arena, row, size);
	find_record(step, row, cache->abi);
	compact(step, row, cache->abi);
	return step;
}

static const struct step *step_of_go(struct step_cache *cache, const struct go_step *go)
{
	const struct step *plain = step_cache__of_row(cache, &go->row, STEP_CFI);
	union hashmap_value *shared = hashmap__slot(&cache->by_row, (uintptr_t)plain, go->role << 1 | go->has_record);

	if (!shared->pointer) {
		struct step *step = shared->pointer = arena__memdup(&cache->arena, plain, sizeof(*plain));

		step->go_role = go->role;
		step->has_record = go->has_record;
		step->record_offset = -2 * cache->abi->word_size;
		step->depth = go->role >= GO_SWITCH ? 0 : step->depth;
	}
	return shared->pointer;
}

static const struct step *derive(struct step_cache *cache, struct dso *dso, u64 offset, bool is_exact)
{
	const struct unwind_abi *abi = cache->abi;
	const struct elf_file *image = dso__image(dso);
	struct cfi_row row;
	struct go_step go;
	u64 address;

	/* A call may be the last instruction of its function, so a return address is looked up at one less. */
	if (!dso__address_of(dso, offset - !is_exact, &address))
		return image ? NULL : &no_file;
	if (go_step__find(&go, dso, address, is_exact, abi))
		return step_of_go(cache, &go);
	if (cfi__find_row(dso, CFI_IN_IMAGE, address, abi, &row) ||
	    cfi__find_row(dso, CFI_IN_DEBUG_FILE, address, abi, &row))
		return step_cache__of_row(cache, &row, STEP_CFI);
	if (!image || image->header.e_machine != abi->elf_machine)
		return &no_file;

	/* A signal handler returns to the first byte of a trampoline, whose CFI need not cover the byte before. */
	if (!is_exact && cfi__find_row(dso, CFI_IN_IMAGE, address + 1, abi, &row) && row.is_signal_frame)
		return step_cache__of_row(cache, &row, STEP_CFI);
	if (is_entry_code(image, offset, is_exact, false, abi) || (!is_exact && is_thread_start(image, offset, abi)))
		return &outermost;
	if (infer_row(image, offset, is_exact, abi, &row))
		return step_cache__of_row(cache, &row, STEP_INFERRED);

	/* Older linkers make a library's first function its entry point, but that one returns. */
	return is_entry_code(image, offset, is_exact, true, abi) ? &outermost : &unknown;
}

static bool can_be_returned_to(const struct step_cache *cache, struct dso *dso, u64 offset, const struct step *step)
{
	const struct elf_file *image = dso__image(dso);

	return step == &no_file || step->is_signal_frame || !image || is_after_call(image, offset, cache->abi) ||
	       go_plants_return(dso, offset);
}

const struct step *step_cache__add(struct step_cache *cache, struct dso *dso, u64 offset, bool is_exact)
{
	if (dso->identity.kind == DSO_JIT)
		return &generated;
	if (dso->identity.kind != DSO_FILE && dso->identity.kind != DSO_VDSO)
		return NULL;

	const struct step *step = derive(cache, dso, offset, is_exact);

	if (step && !is_exact && !can_be_returned_to(cache, dso, offset, step))
		step = &no_caller;

	/* The recorder may yet get hold of a missing file. */
	if (step && step != &no_file)
		hashmap__slot(&cache->by_place, offset, (uintptr_t)dso | is_exact)->pointer = (void *)step;
	return step;
}

const struct step *step_cache__infer(struct step_cache *cache, struct dso *dso, u64 offset)
{
	const struct elf_file *image = dso__image(dso);
	struct cfi_row row;

	if (!image || image->header.e_machine != cache->abi->elf_machine)
		return NULL;

	union hashmap_value *cached = hashmap__slot(&cache->by_place, offset, (uintptr_t)dso | KEY_IGNORES_CFI);

	if (!cached->pointer)
		cached->pointer = (void *)(infer_row(image, offset, true, cache->abi, &row)
		                                   ? step_cache__of_row(cache, &row, STEP_INFERRED)
		                                   : &unknown);
	return cached->pointer == &unknown ? NULL : cached->pointer;
}

const struct step *step_cache__infer_from(struct step_cache *cache, struct dso *dso, u64 start, u64 offset)
{
	union hashmap_value *cached =
		hashmap__slot(&cache->by_place, start << 32 ^ offset, (uintptr_t)dso | KEY_FROM_START);
	struct cfi_row row;

	if (!cached->pointer)
		cached->pointer = (void *)(infer_row_from_start(dso__image(dso), start, offset, cache->abi, &row)
		                                   ? step_cache__of_row(cache, &row, STEP_INFERRED)
		                                   : &unknown);
	return cached->pointer == &unknown ? NULL : cached->pointer;
}

void step_cache__free(struct step_cache *cache)
{
	hashmap__free(&cache->by_place);
	hashmap__free(&cache->by_row);
	hashmap__free(&cache->generated);
	arena__free(&cache->arena);
}
