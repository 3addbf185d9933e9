/* One instruction at a time, through capstone, which is loaded on first use. */
#pragma once

#include "util/base/cursor.h"
#include "util/base/outbuf.h"

enum control_flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
};

enum referent {
	TARGET_NONE,
	TARGET_CODE, /* the last operand, of a direct jump or call */
	TARGET_DATA, /* memory at a distance from the instruction */
};

struct decoded {
	u8 size;
	enum control_flow flow;
	enum referent target_kind;
	u64 target;
	struct outbuf text; /* without a TARGET_CODE operand */
};

struct disassembler;

/* For an ELF machine. Each serves one thread, and two must not be made at the same time. */
struct disassembler *disassembler__new(u16 machine, bool intel_syntax, struct error *err);
void disassembler__delete(struct disassembler *self);
u16 disassembler__machine(const struct disassembler *self);

/*
 * Decodes the start of `code`, which must not be empty. What capstone does not know becomes one directive of the
 * instruction's true length. The result is valid until the next call.
 */
const struct decoded *disassembler__decode(struct disassembler *self, struct cursor code, u64 address);
