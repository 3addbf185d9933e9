/* The few instructions with which HotSpot's compilers build a frame, leave it, and call. */
#include <elf.h>

#include "util/runtime/hotspot/jvm.h"

#define IS(code, bytes) (!memcmp(code, bytes, sizeof(bytes) - 1))

#define X86_PUSH_RBP "\x55"
#define X86_POP_RBP "\x5d"
#define X86_RETURN "\xc3"
#define X86_SET_RBP "\x48\x8b\xec"
#define X86_JUMP_IF_ABOVE "\x0f\x87"

static bool x86_lowers_stack(const u8 *code)
{
	return IS(code, "\x48\x83\xec") || IS(code, "\x48\x81\xec");
}

static bool x86_stores_rbp(const u8 *code)
{
	return IS(code, "\x48\x89\x6c\x24") || IS(code, "\x48\x89\xac\x24") || IS(code, "\x48\x89\x2c\x24");
}

/* Of a method with its frame popped: cmp rsp, [r15 + poll]; ja; ret. */
static bool x86_is_leaving(const u8 *code)
{
	code += IS(code, "\x49\x3b\xa7") ? 7 : IS(code, "\x49\x3b\x67") ? 4 : 0;
	return IS(code, X86_RETURN) || (IS(code, X86_JUMP_IF_ABOVE) && IS(code + 6, X86_RETURN));
}

/* A prologue is push rbp; sub rsp, or sub rsp; mov [rsp + n], rbp. A check for the collector may follow it. */
static enum frame_progress x86_state(const u8 *code, bool is_in_prologue)
{
	if (x86_is_leaving(code))
		return FRAME_IS_ABSENT;
	if (IS(code, X86_POP_RBP) || IS(code, X86_SET_RBP))
		return FRAME_HAS_ONLY_LINK;
	if (!is_in_prologue)
		return FRAME_IS_WHOLE;
	if (x86_lowers_stack(code))
		return IS(code - 1, X86_PUSH_RBP) || IS(code - 3, X86_SET_RBP) ? FRAME_HAS_ONLY_LINK : FRAME_IS_ABSENT;
	if (x86_stores_rbp(code))
		return FRAME_LACKS_LINK;
	for (int back = 4; back <= BYTES_AROUND_SITE; back++) {
		if (x86_lowers_stack(code - back))
			return FRAME_IS_WHOLE;
	}
	return FRAME_IS_ABSENT;
}

#define ARM64_RETURN 0xd65f03c0

static bool arm64_moves_stack(u32 instruction, bool down)
{
	return (instruction & 0xff8003ff) == (down ? 0xd10003ff : 0x910003ff);
}

/* stp or ldp of x29 and x30, at the stack pointer. */
static bool arm64_moves_link(u32 instruction, bool loads)
{
	return (instruction & 0xfe407fff) == (loads ? 0xa8407bfd : 0xa8007bfd);
}

/* Small frames are sub sp; stp x29, x30, and large ones the other way round, with a stp that pushes. */
static enum frame_progress arm64_state(const u8 *code, bool is_in_prologue)
{
	const u32 own = load_u32(code), changes_stack = BIT(23);

	if (arm64_moves_link(own, true))
		return own & changes_stack ? FRAME_HAS_ONLY_LINK : FRAME_IS_WHOLE;
	if (arm64_moves_link(own, false))
		return own & changes_stack ? FRAME_IS_ABSENT : FRAME_LACKS_LINK;
	for (int back = 4; back <= 5 * 4 && !arm64_moves_stack(own, false); back += 4) {
		for (int ahead = 0; arm64_moves_link(load_u32(code - back), true) && ahead + back <= 5 * 4;
		     ahead += 4) {
			if (load_u32(code + ahead) == ARM64_RETURN)
				return FRAME_IS_ABSENT;
		}
	}
	for (int back = 4; is_in_prologue && back <= BYTES_AROUND_SITE; back += 4) {
		const u32 earlier = load_u32(code - back);

		if (arm64_moves_stack(earlier, true))
			return FRAME_IS_WHOLE;
		if (arm64_moves_link(earlier, false))
			return earlier & changes_stack ? FRAME_HAS_ONLY_LINK : FRAME_IS_WHOLE;
	}
	return is_in_prologue ? FRAME_IS_ABSENT : FRAME_IS_WHOLE;
}

enum frame_progress frame_progress_at(u16 machine, const u8 *code, bool is_in_prologue)
{
	return machine == EM_AARCH64 ? arm64_state(code, is_in_prologue) : x86_state(code, is_in_prologue);
}

/* A direct call, or one through a register or a field. */
bool follows_call_at(u16 machine, const u8 *code)
{
	if (machine == EM_AARCH64)
		return load_u32(code - 4) >> 26 == 0x25 || (load_u32(code - 4) & 0xfffffc1f) == 0xd63f0000;
	return code[-5] == 0xe8 || (code[-2] == 0xff && code[-1] >> 3 == 0xd0 >> 3) ||
	       (code[-3] == 0xff && code[-2] >> 3 == 0x50 >> 3);
}
