#include "util/unwind/libunwind.h"

#include <libunwind.h>

#include "arch/arch.h"
#include "util/base/library.h"

#define QUOTE(text) #text
#define EXPAND_AND_QUOTE(text) QUOTE(text)

/* The .eh_frame_hdr that linkers write: version 1, a 4-byte pointer and count, then pairs of 4-byte offsets. */
#define TABLE_FORMAT 0x3b031b01
#define TABLE_HEADER_SIZE 12

struct libunwind {
	typeof(unw_create_addr_space) *create_space;
	typeof(unw_destroy_addr_space) *destroy_space;
	typeof(unw_set_caching_policy) *set_caching_policy;
	typeof(unw_flush_cache) *flush_cache;
	typeof(unw_init_remote) *init_remote;
	typeof(unw_step) *step;
	typeof(unw_get_reg) *get_reg;
	int (*search_table)(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table, unw_proc_info_t *info,
	                    int need_unwind_info, void *context);

	unw_addr_space_t space;
	u64 maps_version; /* that the space's cache was filled under */
	struct walk *walk;

	/* Tables need not be mapped as code, so they are read through the file of the latest look-up. */
	const struct elf_file *image;
	u64 load_bias;
	bool left_copy;
};

static bool enter_file(struct libunwind *self, u64 ip, struct map *map)
{
	const struct map *found = map_cache__find(self->walk->map_cache, self->walk->maps, ip);
	const struct elf_file *image = found ? dso__image(found->dso) : NULL;
	u64 address;

	if (!image || !elf_file__address_of(image, map__offset(found, ip), &address))
		return false;
	*map = *found;
	self->image = image;
	self->load_bias = ip - address;
	return true;
}

static bool read_file(const struct libunwind *self, u64 address, u64 *word)
{
	u64 offset;

	if (!self->image || !elf_file__offset_of(self->image, address - self->load_bias, &offset) ||
	    offset >= self->image->size)
		return false;
	*word = 0;
	memcpy(word, self->image->bytes + offset, MIN(sizeof(*word), self->image->size - offset));
	return true;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info, int need_unwind_info,
                          void *context)
{
	struct libunwind *self = context;
	u64 header, format, count;
	struct map map;

	if (!enter_file(self, ip, &map) || !cfi__search_table(map.dso, &header))
		return -UNW_ENOINFO;
	header += self->load_bias;
	if (!read_file(self, header, &format) || (u32)format != TABLE_FORMAT || !read_file(self, header + 8, &count))
		return -UNW_ENOINFO;

	unw_dyn_info_t table = {
		.start_ip = map.start,
		.end_ip = map.end,
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.u.rti = { .segbase = header, .table_data = header + TABLE_HEADER_SIZE, .table_len = (u32)count },
	};

	return self->search_table(space, ip, &table, info, need_unwind_info, context);
}

static int access_mem(UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write, void *context)
{
	struct libunwind *self = context;
	const struct cfi_state *state = &self->walk->state;
	struct map map;

	if (write)
		return -UNW_EINVAL;
	if (cfi_state__read(state, address, value) || read_file(self, address, value))
		return 0;

	/* Cached rules point at expressions in files that were looked up earlier. */
	for (const struct map *code = maps__next(self->walk->maps, address > GIB ? address - GIB : 0);
	     code && code->start < address + GIB; code = maps__next(self->walk->maps, code->end)) {
		if (enter_file(self, code->start + (code->end - code->start) / 2, &map) &&
		    read_file(self, address, value))
			return 0;
	}
	self->left_copy |= address >= state->stack_start;
	return -UNW_EINVAL;
}

/* libunwind numbers registers as DWARF does. */
static int access_reg(UNUSED unw_addr_space_t space, unw_regnum_t number, unw_word_t *value, int write, void *context)
{
	const struct cfi_state *state = &((const struct libunwind *)context)->walk->state;

	if (write || number < 0 || number >= CFI_REGISTERS || !(state->known & BIT(number)))
		return -UNW_EBADREG;
	*value = state->values[number];
	return 0;
}

/* libunwind frees what its own table search allocated, and needs this only for information of ours. */
static void put_unwind_info(UNUSED unw_addr_space_t space, UNUSED unw_proc_info_t *info, UNUSED void *context)
{
}

static int get_dyn_info_list_addr(UNUSED unw_addr_space_t space, UNUSED unw_word_t *address, UNUSED void *context)
{
	return -UNW_ENOINFO;
}

static int access_fpreg(UNUSED unw_addr_space_t space, UNUSED unw_regnum_t number, UNUSED unw_fpreg_t *value,
                        UNUSED int write, UNUSED void *context)
{
	return -UNW_EBADREG;
}

/* The header turns each name into one for this architecture. */
/* clang-format off */
#define FUNCTION(field, name) { EXPAND_AND_QUOTE(name), offsetof(struct libunwind, field) }
/* clang-format on */

static const struct library_symbol functions[] = {
	FUNCTION(create_space, unw_create_addr_space),
	FUNCTION(destroy_space, unw_destroy_addr_space),
	FUNCTION(set_caching_policy, unw_set_caching_policy),
	FUNCTION(flush_cache, unw_flush_cache),
	FUNCTION(init_remote, unw_init_remote),
	FUNCTION(step, unw_step),
	FUNCTION(get_reg, unw_get_reg),
	FUNCTION(search_table, UNW_OBJ(dwarf_search_unwind_table)),
};

struct libunwind *libunwind__new(struct error *err)
{
	struct libunwind *self = xcalloc(1, sizeof(*self));
	unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
		.access_fpreg = access_fpreg,
	};

	if (library__load(LIBRARY_UNWIND, functions, ARRAY_SIZE(functions), self, err)) {
		libunwind__delete(self);
		return NULL;
	}
	self->space = self->create_space(&accessors, 0);
	if (!self->space)
		out_of_memory();
	self->set_caching_policy(self->space, UNW_CACHE_GLOBAL);
	return self;
}

void libunwind__delete(struct libunwind *libunwind)
{
	if (!libunwind)
		return;
	if (libunwind->space)
		libunwind->destroy_space(libunwind->space);
	free(libunwind);
}

/*
 * libunwind alone finds the addresses. It does not say why it stopped, and names signal frames a step late, so our
 * own steps tell what kind of frame each address is.
 */
enum unwind_end libunwind__walk(struct libunwind *libunwind, struct walk *walk, const struct step *first)
{
	const struct step *step = first;
	unw_cursor_t cursor;
	unw_word_t pc;

	if (walk->abi != arch__find(NULL)->unwind_abi)
		return UNWIND_NO_INFO;
	if (libunwind->maps_version != walk->maps->version)
		libunwind->flush_cache(libunwind->space, 0, 0);
	libunwind->maps_version = walk->maps->version;
	libunwind->walk = walk;
	libunwind->image = NULL;
	libunwind->left_copy = false;
	if (libunwind->init_remote(&cursor, libunwind->space, libunwind))
		return UNWIND_STUCK;
	while (step->kind != STEP_OUTERMOST) {
		const bool is_exact = step->is_signal_frame;

		if (step->kind == STEP_NO_FILE)
			return UNWIND_NO_INFO;
		if (libunwind->step(&cursor) <= 0 || libunwind->get_reg(&cursor, UNW_REG_IP, &pc))
			return libunwind->left_copy ? UNWIND_OUT_OF_STACK : UNWIND_STUCK;
		pc &= walk->code_mask;
		step = walk__step_at(walk, pc, is_exact);
		if (!step)
			return UNWIND_STUCK;
		if (!walk__add_frame(walk, pc, is_exact || step->is_signal_frame))
			return UNWIND_OUT_OF_STACK;
	}
	return UNWIND_WHOLE;
}
