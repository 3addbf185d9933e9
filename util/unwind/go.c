#include "util/unwind/go.h"

#include "util/base/text.h"
#include "util/symbol/go-table.h"

static bool go_function__is_named(const struct go_function *function, const char *name)
{
	return starts_with(function->name, "runtime.") && !strcmp(function->name + strlen("runtime."), name);
}

static bool is_root(const struct go_function *function)
{
	return (function->flags & GO_TOP_FRAME) ||
	       (starts_with(function->name, "_rt0_") && !strstr(function->name, "_lib"));
}

static enum go_role role_of(const struct go_function *function)
{
	/* In clone the stack pointer changes only for the new thread, which has no callers. */
	if (!(function->flags & GO_WRITES_SP) || go_function__is_named(function, "clone"))
		return GO_ORDINARY;
	if (go_function__is_named(function, "cgocallback"))
		return GO_CALLBACK;
	return go_function__is_named(function, "mcall")       ? GO_MCALL
	       : go_function__is_named(function, "morestack") ? GO_MORESTACK
	                                                      : GO_SWITCH;
}

struct cursor go_code_at(const struct elf_file *image, u64 address, u64 size)
{
	u64 offset;

	return elf_file__offset_of(image, address, &offset) ? elf_file__bytes(image, offset, size)
	                                                    : (struct cursor){ .failed = true };
}

enum record_state {
	RECORD_NONE,
	RECORD_STORED, /* but the frame pointer is the caller's */
	RECORD_IN_USE,
};

/* The table does not follow the frame pointer, but the assembler writes each prologue and epilogue in a fixed way. */
static enum record_state record_state_at(const struct elf_file *image, u64 address)
{
	struct cursor code = go_code_at(image, address, 5);
	const u32 start = cursor__u32(&code), opcode = start & 0xffffff;

	if (start == 0x246c8948 || start == 0x24ac8948 || start == 0x242c8948) /* mov %rbp,N(%rsp) */
		return RECORD_NONE;
	if (start == 0x246c8d48 || start == 0x24ac8d48 || start == 0x242c8d48 || /* lea N(%rsp),%rbp */
	    opcode == 0xe58948 ||                                                /* mov %rsp,%rbp */
	    (opcode == 0xc48348 && cursor__u8(&code) == 0xc3))                   /* add $N,%rsp; ret */
		return RECORD_STORED;
	return RECORD_IN_USE;
}

/* Before Go 1.21, what mcall pushes is no frame pointer. */
static bool lacks_record(const struct elf_file *image, const struct go_function *function)
{
	struct cursor code = go_code_at(image, function->start, 1);

	return role_of(function) == GO_MCALL && cursor__u8(&code) != 0x55;
}

static bool is_edge(const struct elf_file *image, const struct go_function *function, u64 address)
{
	struct cursor code = go_code_at(image, address, 1);

	return address == function->start || cursor__u8(&code) == 0xc3;
}

bool go_step__find(struct go_step *step, struct dso *dso, u64 address, bool is_exact, const struct unwind_abi *abi)
{
	const struct pclntab *table = dso__go_table(dso);
	struct cfi_row *row = &step->row;
	struct go_function function;

	if (!table || dso->image->header.e_machine != abi->elf_machine || !pclntab__find(table, address, &function))
		return false;
	*step = (struct go_step){ GO_ORDINARY, .row = { .count = 1, .return_register = abi->return_address } };
	row->rules[0] = (struct cfi_rule){ .number = abi->return_address, .kind = CFI_UNDEFINED };
	if (is_root(&function))
		return true;

	const s32 size = pclntab__frame_size(table, &function, address), word = abi->word_size;

	if (abi->elf_machine != EM_X86_64 || size < 0 || size > INT32_MAX - word)
		return false;

	const bool is_frameless = !size || lacks_record(dso->image, &function);
	const enum record_state record = is_frameless ? RECORD_NONE
	                                 : is_exact   ? record_state_at(dso->image, address)
	                                              : RECORD_IN_USE;

	row->cfa = (struct cfi_rule){ .kind = CFI_IS_REGISTER, .source = abi->stack_pointer, .offset = size + word };
	row->rules[0].kind = CFI_AT_OFFSET;
	row->rules[0].offset = -word;
	if (record != RECORD_NONE)
		row->rules[row->count++] =
			(struct cfi_rule){ .number = abi->frame_pointer, .kind = CFI_AT_OFFSET, .offset = -2 * word };
	step->has_record = record == RECORD_IN_USE;

	/* A signal handler makes it look as if the interrupted instruction had called these. */
	row->is_signal_frame = go_function__is_named(&function, "asyncPreempt") ||
	                       go_function__is_named(&function, "sigpanic0") ||
	                       go_function__is_named(&function, "sigpanic");

	/* In a prologue or an epilogue the stack is still the caller's. */
	if (step->has_record || (is_frameless && !(is_exact && is_edge(dso->image, &function, address))))
		step->role = role_of(&function);
	if (step->role == GO_SWITCH && step->has_record) {
		row->cfa.source = abi->frame_pointer;
		row->cfa.offset = 2 * word;
		step->role = GO_ORDINARY;
	}
	return true;
}

bool go_find_function(struct dso *dso, u64 offset, struct go_function *function, u64 *address)
{
	const struct pclntab *table = dso__go_table(dso);

	return table && dso__address_of(dso, offset, address) && pclntab__find(table, *address, function);
}

bool go_plants_return(struct dso *dso, u64 offset)
{
	struct go_function function;
	u64 address;

	return go_find_function(dso, offset, &function, &address) && address != function.start &&
	       (go_function__is_named(&function, "goexit") || go_function__is_named(&function, "systemstack_switch"));
}
