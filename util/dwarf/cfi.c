#include "util/dwarf/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "util/dwarf/cfi-section.h"

struct debug_frame {
	bool loaded;
	struct outbuf bytes;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *cfi;
};

/* It has libelf handles of its own, so that a walk never waits while the DSO's symbols or lines are read. */
struct call_frames {
	pthread_mutex_t lock;
	Elf *image;
	Dwarf_CFI *eh_frame;
	struct debug_frame debug_frames[2]; /* by enum cfi_source */
};

static void *create_call_frames(UNUSED struct dso *dso)
{
	struct call_frames *frames = xcalloc(1, sizeof(*frames));

	pthread_mutex_init(&frames->lock, NULL);
	return frames;
}

static void destroy_call_frames(void *value)
{
	struct call_frames *frames = value;

	for (size_t i = 0; i < ARRAY_SIZE(frames->debug_frames); i++) {
		dwarf_end(frames->debug_frames[i].dwarf);
		elf_end(frames->debug_frames[i].elf);
		outbuf__free(&frames->debug_frames[i].bytes);
	}
	dwarf_cfi_end(frames->eh_frame);
	elf_end(frames->image);
	pthread_mutex_destroy(&frames->lock);
	free(frames);
}

static struct call_frames *lock_call_frames(struct dso *dso)
{
	struct call_frames *frames = dso__attachment(dso, DSO_CALL_FRAMES, create_call_frames, destroy_call_frames);

	pthread_mutex_lock(&frames->lock);
	return frames;
}

static Dwarf_CFI *load_eh_frame(struct call_frames *frames, const struct elf_file *image)
{
	if (!frames->image) {
		frames->image = elf_memory((char *)image->bytes, image->size);
		frames->eh_frame = dwarf_getcfi_elf(frames->image);
	}
	return frames->eh_frame;
}

static Dwarf_CFI *load_debug_frame(struct debug_frame *section, const struct elf_file *file)
{
	if (section->loaded)
		return section->cfi;
	section->loaded = true;

	struct elf_file own = *file;

	own.elf = elf_memory((char *)file->bytes, file->size);
	if (own.elf && cfi__isolate_debug_frame(&own, &section->bytes)) {
		section->elf = elf_memory((char *)section->bytes.data, section->bytes.size);
		section->dwarf = section->elf ? dwarf_begin_elf(section->elf, DWARF_C_READ, NULL) : NULL;
		section->cfi = dwarf_getcfi(section->dwarf);
	}
	elf_end(own.elf);
	return section->cfi;
}

static bool set_offset(struct cfi_rule *rule, enum cfi_kind kind, u64 offset)
{
	rule->kind = kind;
	rule->offset = (s32)offset;
	return rule->offset == (s64)offset;
}

static bool set_register(struct cfi_rule *rule, u64 source, u64 offset)
{
	rule->source = (u8)source;
	return source < CFI_REGISTERS && set_offset(rule, CFI_IS_REGISTER, offset);
}

static bool set_expression(struct cfi_rule *rule, enum cfi_kind kind, const Dwarf_Op *operations, size_t count)
{
	rule->kind = kind;
	rule->operations = operations;
	rule->operation_count = (u8)count;
	return count <= UINT8_MAX;
}

static bool read_cfa(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op *operations;
	size_t count;

	*rule = (struct cfi_rule){ 0 };
	if (dwarf_frame_cfa(frame, &operations, &count) || !count)
		return false;
	if (count == 1 && operations->atom == DW_OP_bregx)
		return set_register(rule, operations->number, operations->number2);
	return set_expression(rule, CFI_IS_EXPRESSION, operations, count);
}

/* libdw spells the simple rules as expressions too, in the caller's buffer. Real expressions it keeps. */
static bool convert_rule(struct cfi_rule *rule, const Dwarf_Op *operations, size_t count, bool is_simple)
{
	const bool is_value = operations[count - 1].atom == DW_OP_stack_value;

	count -= is_value;
	if (!is_simple)
		return set_expression(rule, is_value ? CFI_IS_EXPRESSION : CFI_AT_EXPRESSION, operations, count);
	if (operations->atom == DW_OP_regx)
		return set_register(rule, operations->number, 0);
	return set_offset(rule, is_value ? CFI_IS_OFFSET : CFI_AT_OFFSET, count > 1 ? operations[1].number : 0);
}

static bool read_rule(Dwarf_Frame *frame, u8 number, const struct unwind_abi *abi, struct cfi_row *row)
{
	struct cfi_rule rule = { .number = number, .kind = CFI_UNDEFINED };
	Dwarf_Op buffer[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, number, buffer, &operations, &count))
		return false;

	/* libdw calls some unsaved registers undefined, so only the return address is believed to be. */
	if (!count && (!operations || number != row->return_register))
		return true;
	if (count && !convert_rule(&rule, operations, count, operations == buffer))
		return false;
	if (number != abi->stack_pointer || rule.kind != CFI_IS_OFFSET || rule.offset)
		row->rules[row->count++] = rule;
	return true;
}

static bool read_row(Dwarf_CFI *cfi, u64 address, const struct unwind_abi *abi, struct cfi_row *row)
{
	auto_free Dwarf_Frame *frame = NULL;
	bool is_signal_frame;

	if (!cfi || dwarf_cfi_addrframe(cfi, address, &frame))
		return false;

	const int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);

	if (return_register < 0 || return_register >= abi->register_count || !read_cfa(frame, &row->cfa))
		return false;
	row->count = 0;
	row->return_register = (u16)return_register;
	row->is_signal_frame = is_signal_frame;
	for (u8 number = 0; number < abi->register_count; number++) {
		if (!read_rule(frame, number, abi, row))
			return false;
	}
	return true;
}

bool cfi__find_row(struct dso *dso, enum cfi_source source, u64 address, const struct unwind_abi *abi,
                   struct cfi_row *row)
{
	const struct elf_file *file = source == CFI_IN_IMAGE ? dso__image(dso) : dso__debug_file(dso);

	if (!file || file->header.e_machine != abi->elf_machine)
		return false;

	struct call_frames *frames = lock_call_frames(dso);
	const bool found = (source == CFI_IN_IMAGE && read_row(load_eh_frame(frames, file), address, abi, row)) ||
	                   read_row(load_debug_frame(&frames->debug_frames[source], file), address, abi, row);

	pthread_mutex_unlock(&frames->lock);
	return found;
}

bool cfi__find_row_in(struct cursor section, u64 section_address, u64 address, const struct unwind_abi *abi,
                      struct cfi_row *row)
{
	auto_outbuf struct outbuf bytes = { 0 };

	elf_version(EV_CURRENT);
	cfi__wrap_eh_frame(section, section_address, abi, &bytes);

	Elf *elf = elf_memory((char *)bytes.data, bytes.size);
	Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	bool found = read_row(cfi, address, abi, row) && !row->cfa.operations;

	for (u32 i = 0; found && i < row->count; i++)
		found = !row->rules[i].operations;
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return found;
}

bool cfi__search_table(struct dso *dso, u64 *address)
{
	const struct elf_file *image = dso__image(dso);
	GElf_Phdr segment;
	bool found = false;

	if (!image)
		return false;

	struct call_frames *frames = lock_call_frames(dso);

	load_eh_frame(frames, image);
	for (int i = 0; !found && gelf_getphdr(frames->image, i, &segment); i++) {
		found = segment.p_type == PT_GNU_EH_FRAME;
		*address = segment.p_vaddr;
	}
	pthread_mutex_unlock(&frames->lock);
	return found;
}
