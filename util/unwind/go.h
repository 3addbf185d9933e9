/*
 * Go's code. Its runtime runs C, the vDSO, the allocator and the scheduler on a thread's own stack, and the sample
 * holds a copy of only one stack. The kernel's chain of frame pointers leads to the other, or else a stack_piece does.
 */
#pragma once

#include "util/dwarf/cfi.h"

enum go_role {
	GO_NONE,
	GO_ORDINARY,

	/* From here on the stack pointer does not lead to the caller. */
	GO_SWITCH,
	GO_CALLBACK, /* from C */

	/* These leave the goroutine for good, so they are roots when its frames are gone. */
	GO_MCALL,
	GO_MORESTACK,
};

struct go_step {
	enum go_role role;
	bool has_record;
	struct cfi_row row;
};

/* By link-time address, which for a return address is one less. Fails outside Go code. */
bool go_step__find(struct go_step *step, struct dso *dso, u64 address, bool is_exact, const struct unwind_abi *abi);

/* Whether it is a return address that the runtime writes to a stack itself, as it does goexit's. */
bool go_plants_return(struct dso *dso, u64 offset);

struct go_function;
struct cursor go_code_at(const struct elf_file *image, u64 address, u64 size);
bool go_find_function(struct dso *dso, u64 offset, struct go_function *function, u64 *address);
