#include "util/runtime/jit/elf.h"

#include <elf.h>

#include "util/base/checksum.h"
#include "util/base/hashmap.h"
#include "util/base/sort.h"

enum section {
	SECTION_NONE,
	SECTION_TEXT,
	SECTION_SYMBOLS,
	SECTION_STRINGS,
	SECTION_ABBREVIATIONS,
	SECTION_UNIT,
	SECTION_LINES,
	SECTION_NAMES,
	SECTION_NOTE,
	SECTION_COUNT,
};

static const struct {
	const char *name;
	u32 type;
} section_kinds[SECTION_COUNT] = {
	[SECTION_NONE] = { "", SHT_NULL },
	[SECTION_TEXT] = { ".text", SHT_PROGBITS },
	[SECTION_SYMBOLS] = { ".symtab", SHT_SYMTAB },
	[SECTION_STRINGS] = { ".strtab", SHT_STRTAB },
	[SECTION_ABBREVIATIONS] = { ".debug_abbrev", SHT_PROGBITS },
	[SECTION_UNIT] = { ".debug_info", SHT_PROGBITS },
	[SECTION_LINES] = { ".debug_line", SHT_PROGBITS },
	[SECTION_NAMES] = { ".shstrtab", SHT_STRTAB },
	[SECTION_NOTE] = { ".note.gnu.build-id", SHT_NOTE },
};

/* From the DWARF 4 standard. */
enum {
	DWARF_VERSION = 4,
	TAG_COMPILE_UNIT = 0x11,
	TAG_SUBPROGRAM = 0x2e,
	ATTRIBUTE_NAME = 0x03,
	ATTRIBUTE_LINE_TABLE = 0x10,
	ATTRIBUTE_LOW_PC = 0x11,
	ATTRIBUTE_HIGH_PC = 0x12,
	FORM_ADDRESS = 0x01,
	FORM_DATA4 = 0x06,
	FORM_STRING = 0x08,
	FORM_SECTION_OFFSET = 0x17,
	LINE_EXTENDED = 0,
	LINE_COPY = 1,
	LINE_ADVANCE_PC = 2,
	LINE_ADVANCE_LINE = 3,
	LINE_SET_FILE = 4,
	LINE_END_SEQUENCE = 1,
	LINE_SET_ADDRESS = 2,
};

#define PUT_BYTES(out, ...) outbuf__put(out, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

/* Signed LEB128, which for a number that is not negative is also valid as unsigned. */
static void put_operation(u8 opcode, s64 value, struct outbuf *out)
{
	outbuf__putc(out, (char)opcode);
	for (; value < -64 || value > 63; value >>= 7)
		outbuf__putc(out, (char)(value | 0x80));
	outbuf__putc(out, (char)(value & 0x7f));
}

static size_t begin_length(struct outbuf *out)
{
	outbuf__put_u32(out, 0);
	return out->size;
}

static void end_length(struct outbuf *out, size_t start)
{
	const u32 length = (u32)(out->size - start);

	memcpy(out->data + start - sizeof(length), &length, sizeof(length));
}

static size_t begin_unit(struct outbuf *out)
{
	const size_t start = begin_length(out);

	outbuf__put(out, &(u16){ DWARF_VERSION }, sizeof(u16));
	return start;
}

static void put_abbreviations(struct outbuf *out)
{
	PUT_BYTES(out, 1, TAG_COMPILE_UNIT, true, ATTRIBUTE_LINE_TABLE, FORM_SECTION_OFFSET);
	PUT_BYTES(out, ATTRIBUTE_NAME, FORM_STRING, ATTRIBUTE_LOW_PC, FORM_ADDRESS, ATTRIBUTE_HIGH_PC, FORM_DATA4, 0,
	          0);
	PUT_BYTES(out, 2, TAG_SUBPROGRAM, false);
	PUT_BYTES(out, ATTRIBUTE_NAME, FORM_STRING, ATTRIBUTE_LOW_PC, FORM_ADDRESS, ATTRIBUTE_HIGH_PC, FORM_DATA4, 0,
	          0);
	PUT_BYTES(out, 0);
}

#define function_for_each(function, elf)                                                                               \
	for (const struct jit_function *function = (elf)->functions; function < (elf)->functions + (elf)->count;       \
	     function++)

static u64 address_of(const struct jit_elf *elf, const struct jit_function *function)
{
	return JIT_ELF_CODE_OFFSET + function->symbol.start - elf->functions->symbol.start;
}

static u64 code_size(const struct jit_elf *elf)
{
	const struct symbol *last = &elf->functions[elf->count - 1].symbol;

	return last->start + last->size - elf->functions->symbol.start;
}

static void put_name_and_range(const char *name, u64 address, u64 size, struct outbuf *out)
{
	outbuf__put_string(out, name);
	outbuf__put_u64(out, address);
	outbuf__put_u32(out, (u32)size);
}

static void put_unit(const struct jit_elf *elf, struct outbuf *out)
{
	const size_t start = begin_unit(out);

	outbuf__put_u32(out, 0); /* the abbreviations' offset */
	PUT_BYTES(out, sizeof(u64), 1);
	outbuf__put_u32(out, 0); /* the line table's offset */
	put_name_and_range(elf->functions->line_count ? elf->functions->lines[0].file : "", JIT_ELF_CODE_OFFSET,
	                   code_size(elf), out);
	function_for_each(function, elf) {
		PUT_BYTES(out, 2);
		put_name_and_range(function->symbol.raw_name, address_of(elf, function), function->symbol.size, out);
	}
	PUT_BYTES(out, 0);
	end_length(out, start);
}

static void put_line_header(const struct jit_elf *elf, struct hashmap *files, struct outbuf *out)
{
	const size_t start = begin_length(out);

	/* Instructions of one byte and one operation, all statements; special opcodes go unused. */
	PUT_BYTES(out, 1, 1, true, 0, 1);

	/* The first special opcode, the operand counts of the standard ones, and no directories. */
	PUT_BYTES(out, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0);
	function_for_each(function, elf) {
		for (u32 i = 0; i < function->line_count; i++) {
			union hashmap_value *number = hashmap__slot(files, (uintptr_t)function->lines[i].file, 0);

			if (number->number)
				continue;
			number->number = files->count;
			outbuf__put_string(out, function->lines[i].file);
			PUT_BYTES(out, 0, 0, 0);
		}
	}
	PUT_BYTES(out, 0);
	end_length(out, start);
}

static void put_sequence(const struct jit_function *function, u64 address, const struct hashmap *files,
                         struct outbuf *out)
{
	auto_free struct keyed *order = xcalloc((size_t)function->line_count + 1, sizeof(*order));
	struct jit_line last = { .line = 1 };

	for (u32 i = 0; i < function->line_count; i++)
		order[i] = (struct keyed){ function->lines[i].offset, i };
	sort_keyed(order, function->line_count);
	PUT_BYTES(out, LINE_EXTENDED, 1 + sizeof(u64), LINE_SET_ADDRESS);
	outbuf__put_u64(out, address);
	for (u32 i = 0; i < function->line_count && order[i].key < function->symbol.size; i++) {
		const struct jit_line *line = &function->lines[order[i].value];

		if (line->file != last.file)
			put_operation(LINE_SET_FILE, (s64)hashmap__get(files, (uintptr_t)line->file, 0).number, out);
		put_operation(LINE_ADVANCE_PC, line->offset - last.offset, out);
		put_operation(LINE_ADVANCE_LINE, (s64)line->line - last.line, out);
		PUT_BYTES(out, LINE_COPY);
		last = *line;
	}
	put_operation(LINE_ADVANCE_PC, function->symbol.size - last.offset, out);
	PUT_BYTES(out, LINE_EXTENDED, 1, LINE_END_SEQUENCE);
}

static void put_lines(const struct jit_elf *elf, struct outbuf *out)
{
	const size_t start = begin_unit(out);
	auto_hashmap struct hashmap files = { 0 };

	put_line_header(elf, &files, out);
	function_for_each(function, elf)
		put_sequence(function, address_of(elf, function), &files, out);
	end_length(out, start);
}

static void put_symbols(const struct jit_elf *elf, struct outbuf *out)
{
	Elf64_Sym symbol = { 0 };
	u32 name = 1;

	outbuf__put(out, &symbol, sizeof(symbol));
	function_for_each(function, elf) {
		symbol = (Elf64_Sym){ .st_name = name,
			              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			              .st_shndx = SECTION_TEXT,
			              .st_value = address_of(elf, function),
			              .st_size = function->symbol.size };
		outbuf__put(out, &symbol, sizeof(symbol));
		name += (u32)strlen(function->symbol.raw_name) + 1;
	}
}

static void put_note(const struct build_id *id, struct outbuf *out)
{
	const Elf64_Nhdr note = { .n_namesz = sizeof(ELF_NOTE_GNU), .n_descsz = id->size, .n_type = NT_GNU_BUILD_ID };

	outbuf__put(out, &note, sizeof(note));
	outbuf__put_string(out, ELF_NOTE_GNU);
	outbuf__put(out, id->bytes, id->size);
}

static void put_section(enum section section, const struct jit_elf *elf, struct build_id *id, struct outbuf *out)
{
	switch (section) {
	case SECTION_TEXT:
		outbuf__put(out, elf->functions->code, elf->functions->code ? code_size(elf) : 0);
		break;
	case SECTION_SYMBOLS:
		put_symbols(elf, out);
		break;
	case SECTION_STRINGS:
		outbuf__put_string(out, "");
		function_for_each(function, elf)
			outbuf__put_string(out, function->symbol.raw_name);
		break;
	case SECTION_ABBREVIATIONS:
		put_abbreviations(out);
		break;
	case SECTION_UNIT:
		put_unit(elf, out);
		break;
	case SECTION_LINES:
		put_lines(elf, out);
		break;
	case SECTION_NAMES:
		for (size_t i = 0; i < SECTION_COUNT; i++)
			outbuf__put_string(out, section_kinds[i].name);
		break;
	default:
		*id = elf->id.size ? elf->id : checksum__id(out->data, out->size);
		put_note(id, out);
		break;
	}
}

static void fill_headers(const struct jit_elf *elf, u64 sections_at, struct outbuf *out)
{
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
		             __BYTE_ORDER == __LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = elf->machine,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_shoff = sections_at,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = 1,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = SECTION_COUNT,
		.e_shstrndx = SECTION_NAMES,
	};
	const Elf64_Phdr segment = {
		.p_type = PT_LOAD,
		.p_flags = PF_R | PF_X,
		.p_offset = JIT_ELF_CODE_OFFSET,
		.p_vaddr = JIT_ELF_CODE_OFFSET,
		.p_filesz = elf->functions->code ? code_size(elf) : 0,
		.p_memsz = code_size(elf),
		.p_align = 1,
	};

	memcpy(out->data, &header, sizeof(header));
	memcpy(out->data + sizeof(header), &segment, sizeof(segment));
}

struct build_id jit_elf__build(const struct jit_elf *elf, struct outbuf *out)
{
	Elf64_Shdr sections[SECTION_COUNT] = {
		[SECTION_TEXT] = { .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = JIT_ELF_CODE_OFFSET },
		[SECTION_SYMBOLS] = { .sh_link = SECTION_STRINGS, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym) },
	};
	struct build_id id = { 0 };

	out->size = 0;
	outbuf__fill(out, 0, JIT_ELF_CODE_OFFSET);
	for (enum section i = SECTION_TEXT; i < SECTION_COUNT; i++) {
		sections[i].sh_name = sections[i - 1].sh_name + (u32)strlen(section_kinds[i - 1].name) + 1;
		sections[i].sh_type = section_kinds[i].type;
		sections[i].sh_addralign = i == SECTION_SYMBOLS ? 8 : i == SECTION_NOTE ? 4 : 1;
		sections[i].sh_offset = out->size;
		put_section(i, elf, &id, out);
		sections[i].sh_size = out->size - sections[i].sh_offset;
		outbuf__align(out, 0);
	}
	sections[SECTION_TEXT].sh_type = elf->functions->code ? SHT_PROGBITS : SHT_NOBITS;
	sections[SECTION_TEXT].sh_size = code_size(elf);
	fill_headers(elf, out->size, out);
	outbuf__put(out, sections, sizeof(sections));
	return id;
}
