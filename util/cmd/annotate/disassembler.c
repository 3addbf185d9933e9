#include "util/cmd/annotate/disassembler.h"

#include <capstone/capstone.h>
#include <elf.h>

#include "util/base/library.h"
#include "util/base/text.h"
#include "util/unwind/x86-decode.h"

#define MNEMONIC_WIDTH 7
#define EVEX_PREFIX 0x62
#define ARM64_SIZE 4
#define LONGEST_X86_INSTRUCTION 15

#define CAPSTONE_FUNCTIONS(F) F(open) F(close) F(option) F(malloc) F(free) F(disasm_iter)

/* cs_NAME is the member NAME. */
struct capstone {
#define DECLARE_FUNCTION(name) typeof(cs_##name) *name;
	CAPSTONE_FUNCTIONS(DECLARE_FUNCTION)
};

struct disassembler {
	struct capstone lib;
	csh handle;
	cs_insn *instruction;
	u16 machine;
	struct decoded decoded;
};

static int load_capstone(struct capstone *lib, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { "cs_" #name, offsetof(struct capstone, name) },
		CAPSTONE_FUNCTIONS(DESCRIBE_FUNCTION)
	};

	return library__load(LIBRARY_CAPSTONE, functions, ARRAY_SIZE(functions), lib, err);
}

static int open_capstone(struct disassembler *self, bool intel_syntax, struct error *err)
{
	const bool is_arm64 = self->machine == EM_AARCH64;
	const cs_mode mode = is_arm64 ? CS_MODE_LITTLE_ENDIAN : self->machine == EM_386 ? CS_MODE_32 : CS_MODE_64;

	if (!is_arm64 && self->machine != EM_X86_64 && self->machine != EM_386)
		return error__set(err, "its code is for ELF machine %u. Only x86 and arm64 can be disassembled.",
		                  self->machine);
	if (load_capstone(&self->lib, err))
		return -1;
	if (self->lib.open(is_arm64 ? CS_ARCH_ARM64 : CS_ARCH_X86, mode, &self->handle) != CS_ERR_OK)
		return error__set(err, "this build of capstone lacks %s. Install a full one.",
		                  is_arm64 ? "arm64" : "x86");
	if (!is_arm64)
		self->lib.option(self->handle, CS_OPT_SYNTAX, intel_syntax ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
	self->lib.option(self->handle, CS_OPT_DETAIL, CS_OPT_ON);
	self->instruction = self->lib.malloc(self->handle);
	if (!self->instruction)
		out_of_memory();
	return 0;
}

struct disassembler *disassembler__new(u16 machine, bool intel_syntax, struct error *err)
{
	struct disassembler *self = xcalloc(1, sizeof(*self));

	self->machine = machine;
	if (open_capstone(self, intel_syntax, err)) {
		free(self);
		return NULL;
	}

	/* capstone sorts a table that all handles share at the first instruction, without a lock. */
	disassembler__decode(self, cursor__over(&(u32){ 0 }, sizeof(u32), false), 0);
	return self;
}

u16 disassembler__machine(const struct disassembler *self)
{
	return self->machine;
}

void disassembler__delete(struct disassembler *self)
{
	self->lib.free(self->instruction, 1);
	self->lib.close(&self->handle);
	outbuf__free(&self->decoded.text);
	free(self);
}

static bool is_in_group(const cs_insn *instruction, u8 group)
{
	return memchr(instruction->detail->groups, group, instruction->detail->groups_count);
}

static void classify_x86(const cs_insn *instruction, struct decoded *decoded)
{
	const cs_x86 *x86 = &instruction->detail->x86;

	if (is_in_group(instruction, CS_GRP_CALL))
		decoded->flow = FLOW_CALL;
	else if (is_in_group(instruction, CS_GRP_RET) || is_in_group(instruction, CS_GRP_IRET))
		decoded->flow = FLOW_RETURN;
	else if (is_in_group(instruction, CS_GRP_JUMP) || is_in_group(instruction, CS_GRP_BRANCH_RELATIVE))
		decoded->flow = FLOW_JUMP;
	for (u8 i = 0; i < x86->op_count; i++) {
		const cs_x86_op *operand = &x86->operands[i];

		if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP) {
			decoded->target_kind = TARGET_DATA;
			decoded->target = instruction->address + instruction->size + (u64)operand->mem.disp;
		} else if (operand->type == X86_OP_IMM && x86->op_count == 1 &&
		           (decoded->flow == FLOW_CALL || decoded->flow == FLOW_JUMP)) {
			decoded->target_kind = TARGET_CODE;
			decoded->target = (u64)operand->imm;
		}
	}
}

static void classify_arm64(const cs_insn *instruction, struct decoded *decoded)
{
	const cs_arm64 *arm64 = &instruction->detail->arm64;

	if (instruction->id == ARM64_INS_BL || instruction->id == ARM64_INS_BLR)
		decoded->flow = FLOW_CALL;
	else if (instruction->id == ARM64_INS_RET)
		decoded->flow = FLOW_RETURN;
	else if (is_in_group(instruction, CS_GRP_JUMP))
		decoded->flow = FLOW_JUMP;
	if (decoded->flow != FLOW_NEXT && arm64->op_count &&
	    arm64->operands[arm64->op_count - 1].type == ARM64_OP_IMM) {
		decoded->target_kind = TARGET_CODE;
		decoded->target = (u64)arm64->operands[arm64->op_count - 1].imm;
	}
}

static void put_mnemonic(const char *mnemonic, struct outbuf *text)
{
	outbuf__puts(text, mnemonic);
	outbuf__fill(text, ' ', MAX(1, MNEMONIC_WIDTH + 1 - (s64)text->size));
}

static void describe_known(const struct disassembler *self, struct decoded *decoded)
{
	const cs_insn *instruction = self->instruction;
	const char *last_comma = strrchr(instruction->op_str, ',');

	decoded->size = (u8)instruction->size;
	(self->machine == EM_AARCH64 ? classify_arm64 : classify_x86)(instruction, decoded);
	if (!*instruction->op_str) {
		outbuf__puts(&decoded->text, instruction->mnemonic);
		return;
	}
	put_mnemonic(instruction->mnemonic, &decoded->text);
	if (decoded->target_kind != TARGET_CODE)
		outbuf__puts(&decoded->text, instruction->op_str);
	else if (last_comma)
		outbuf__printf(&decoded->text, "%.*s, ", (int)(last_comma - instruction->op_str), instruction->op_str);
}

static void describe_bytes(const u8 *bytes, size_t size, struct decoded *decoded)
{
	decoded->size = (u8)size;
	put_mnemonic(".byte", &decoded->text);
	for (size_t i = 0; i < size; i++) {
		outbuf__puts(&decoded->text, i ? ", 0x" : "0x");
		outbuf__put_hex(&decoded->text, bytes[i], 2, '0');
	}
}

static void describe_word(const u8 *bytes, struct decoded *decoded)
{
	decoded->size = ARM64_SIZE;
	put_mnemonic(".inst", &decoded->text);
	outbuf__printf(&decoded->text, "0x%02x%02x%02x%02x", bytes[3], bytes[2], bytes[1], bytes[0]);
}

/* capstone 4 takes a byte too many for an AVX-512 instruction with a rounding mode, and reads the mode from it. */
static bool is_misread(const struct disassembler *self, struct cursor code)
{
	return self->machine != EM_AARCH64 && self->instruction->detail->x86.opcode[0] == EVEX_PREFIX &&
	       x86_guess_length(code, self->machine == EM_X86_64) != self->instruction->size;
}

const struct decoded *disassembler__decode(struct disassembler *self, struct cursor code, u64 address)
{
	struct decoded *decoded = &self->decoded;
	const u8 *next = code.at;
	size_t left = cursor__left(&code);
	const bool is_known = self->lib.disasm_iter(self->handle, &next, &left, &address, self->instruction);

	*decoded = (struct decoded){ .text = decoded->text };
	decoded->text.size = 0;
	if (is_known && !is_misread(self, code)) {
		describe_known(self, decoded);
	} else if (self->machine != EM_AARCH64) {
		const size_t length = x86_guess_length(code, self->machine == EM_X86_64);

		describe_bytes(code.at, length && length <= LONGEST_X86_INSTRUCTION ? length : 1, decoded);
	} else if (cursor__left(&code) >= ARM64_SIZE) {
		describe_word(code.at, decoded);
	} else {
		describe_bytes(code.at, cursor__left(&code), decoded);
	}
	return decoded;
}
