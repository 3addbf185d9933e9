#include "arch/plt.h"

#include <elf.h>

#define BTI_C 0xd503245fU
#define STP_X16_X30 0xa9bf7bf0U
#define ADRP_X16 0x90000010U
#define ADRP_MASK 0x9f00001fU
#define LDR_X17_X16 0xf9400211U
#define LDR_MASK 0xffc003ffU
#define ADRP_PAGE (4 * KIB)

/* With a landing pad and pointer authentication. */
#define LONGEST_STUB 24

static bool decode(struct cursor code, u64 address, struct plt_stub *stub, u32 *skip)
{
	/* Instructions are little-endian whatever the data is. */
	code.swap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

	const u32 first = cursor__u32(&code), pad = first == BTI_C ? 4 : 0;
	const u32 adrp = pad ? cursor__u32(&code) : first, ldr = cursor__u32(&code);

	/* The table's header saves two registers and then looks like a stub. */
	if (adrp == STP_X16_X30)
		*skip = pad + 8;
	if ((adrp & ADRP_MASK) != ADRP_X16 || (ldr & LDR_MASK) != LDR_X17_X16)
		return false;

	const u64 pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = BIT(20);
	const u64 page = (address + pad) / ADRP_PAGE + (pages ^ sign) - sign;

	*stub = (struct plt_stub){ page * ADRP_PAGE + (ldr >> 10 & 0xfff) * sizeof(u64), PLT_SLOT, LONGEST_STUB };
	*skip = pad + 8;
	return true;
}

const struct plt_shape plt_arm64 = { .alignment = 4, .decode = decode, .indirect_relocation = R_AARCH64_IRELATIVE };
