/* Recognizes the stubs of a procedure linkage table, in whichever order and spacing a linker wrote them. */
#pragma once

#include "util/base/cursor.h"

enum plt_target {
	PLT_SLOT,              /* the address of the GOT slot that the stub jumps through */
	PLT_SLOT_FROM_GOT,     /* the same, counted from the GOT's base */
	PLT_RELOCATION_INDEX,  /* the half of a stub that binds lazily names only its relocation */
	PLT_RELOCATION_OFFSET, /* the same, in bytes */
};

struct plt_stub {
	u64 target;
	enum plt_target kind;
	u32 longest; /* it ends sooner if the next stub starts sooner */
};

struct plt_shape {
	u32 alignment;

	/* Whether a stub starts at `code`, which lies at `address`. Sets *skip to the bytes in which no other starts.
	 */
	bool (*decode)(struct cursor code, u64 address, struct plt_stub *stub, u32 *skip);
	u32 indirect_relocation; /* the type whose addend is the address of an IFUNC's resolver */
};

extern const struct plt_shape plt_x86_64, plt_i386, plt_arm64;
