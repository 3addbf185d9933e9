#include "arch/plt.h"

#include <elf.h>

#define STUB_SIZE 16
#define RETPOLINE_STUB_SIZE 32

static bool accept(struct cursor *code, const char *bytes)
{
	const size_t length = strlen(bytes);

	return cursor__left(code) >= length && !memcmp(code->at, bytes, length) && cursor__take(code, length);
}

static bool decode(struct cursor code, u64 address, struct plt_stub *stub, u32 *skip, bool wide)
{
	const u8 *start = code.at;
	const bool has_endbr = accept(&code, wide ? "\xf3\x0f\x1e\xfa" : "\xf3\x0f\x1e\xfb");

	*stub = (struct plt_stub){ .kind = PLT_SLOT, .longest = STUB_SIZE };

	/* mold passes the relocation in r11d or ecx. */
	if (accept(&code, wide ? "\x41\xbb" : "\xb9"))
		cursor__u32(&code);
	accept(&code, "\xf2");                  /* bnd */
	if (has_endbr && accept(&code, "\x68")) /* push $relocation */
		stub->kind = wide ? PLT_RELOCATION_INDEX : PLT_RELOCATION_OFFSET;
	else if (!wide && accept(&code, "\xff\xa3")) /* jmp *slot(%ebx) */
		stub->kind = PLT_SLOT_FROM_GOT;
	else if (wide && accept(&code, "\x4c\x8b\x1d")) /* mov slot(%rip), %r11 */
		stub->longest = RETPOLINE_STUB_SIZE;
	else if (!accept(&code, "\xff\x25")) /* jmp *slot */
		return false;

	const u32 operand = cursor__u32(&code);

	*skip = (u32)(code.at - start);
	if (wide && stub->kind == PLT_SLOT)
		stub->target = address + *skip + (u64)(s32)operand;
	else
		stub->target = stub->kind == PLT_SLOT_FROM_GOT ? (u64)(s32)operand : operand;
	return !code.failed;
}

static bool decode_64(struct cursor code, u64 address, struct plt_stub *stub, u32 *skip)
{
	return decode(code, address, stub, skip, true);
}

static bool decode_32(struct cursor code, u64 address, struct plt_stub *stub, u32 *skip)
{
	return decode(code, address, stub, skip, false);
}

const struct plt_shape plt_x86_64 = { .alignment = 8, .decode = decode_64, .indirect_relocation = R_X86_64_IRELATIVE };
const struct plt_shape plt_i386 = { .alignment = 8, .decode = decode_32, .indirect_relocation = R_386_IRELATIVE };
