/* Splits a function into instructions, and names what they refer to. */
#include <elf.h>

#include "util/cmd/annotate/annotation.h"
#include "util/dwarf/cfi-entries.h"
#include "util/runtime/jit/jit.h"
#include "util/runtime/table/table.h"

u32 annotation__find(const struct annotation *annotation, u32 offset)
{
	size_t low = 0;

	for (size_t length = annotation->instructions.count; length > 1; length -= length / 2)
		low += annotation->instructions.items[low + length / 2].offset <= offset ? length / 2 : 0;
	return (u32)low;
}

static void name_after(struct instruction *instruction, const struct symbol *symbol, u64 address)
{
	instruction->target_name = symbol ? symbol__name(symbol) : NULL;
	instruction->target_offset = symbol ? address - symbol->start : 0;
}

static void name_by_address(const struct annotation *annotation, struct instruction *instruction, u64 address)
{
	const struct symbol *own = annotation->symbol, *symbol = own;
	const struct code *code = &annotation->code;
	const bool is_inside = address - own->start < code->size;
	u64 offset;

	if (!is_inside && code->jit)
		symbol = dso__find_jit_function(annotation->dso, address, code->jit->latest).symbol;
	else if (!is_inside)
		symbol = symtab__find(dso__symbols(annotation->dso), address);

	/* A module's last symbol has no known end, so the kernel's are asked first. */
	const struct symbol *outside =
		code->neighbours && !is_inside ? symtab__find(code->neighbours, address + code->shift) : NULL;

	if (outside) {
		name_after(instruction, outside, address + code->shift);
		return;
	}
	name_after(instruction, symbol, address);
	if (instruction->flow == FLOW_NEXT)
		return;
	if (is_inside && instruction->flow == FLOW_JUMP && instruction->target_kind == TARGET_CODE)
		instruction->jumps_to = annotation__find(annotation, (u32)(address - own->start));
	else if (symbol)
		instruction->callee = symbol;
	else if (code->is_from_file && instruction->target_kind == TARGET_CODE &&
	         elf_file__offset_of(dso__image(annotation->dso), address, &offset))
		instruction->callee = dso__unnamed_function(annotation->dso, offset);
}

static void name_by_reference(struct annotation *annotation, struct instruction *instruction,
                              const struct reference *reference)
{
	auto_free char *readable =
		reference->raw_name && !annotation->dso->options->no_demangle ? demangle(reference->raw_name) : NULL;

	if (reference->has_address)
		name_by_address(annotation, instruction, reference->address);
	if (!instruction->target_name && reference->raw_name)
		instruction->target_name = arena__strdup(&annotation->arena, readable ?: reference->raw_name);
}

static bool find_reference(const struct annotation *annotation, u64 place, struct reference *reference)
{
	hold_lock(&annotation->annotator->lock);
	return code_reader__reference(&annotation->annotator->code, annotation->dso, place, reference);
}

/* Until a module is loaded, its operands are zero. x86 counts them from the end of the instruction. */
static bool name_by_relocation(struct annotation *annotation, struct instruction *instruction)
{
	const u64 start = annotation->symbol->start + instruction->offset;
	struct reference reference;

	for (u8 i = 0; i < instruction->size; i++) {
		if (!find_reference(annotation, start + i, &reference))
			continue;
		reference.address += annotation->code.machine == EM_AARCH64 ? 0 : instruction->size - i;
		instruction->target = reference.has_address ? reference.address : 0;
		name_by_reference(annotation, instruction, &reference);
		return true;
	}
	return false;
}

static void name_target(struct annotation *annotation, struct instruction *instruction)
{
	struct reference slot;

	if (annotation->code.is_unrelocated && name_by_relocation(annotation, instruction))
		return;
	if (instruction->target_kind == TARGET_CODE) {
		name_by_address(annotation, instruction, instruction->target);
	} else if (annotation->dso->identity.kind == DSO_FILE &&
	           find_reference(annotation, instruction->target, &slot)) {
		name_by_reference(annotation, instruction, &slot);
	} else {
		/* A variable, even if it holds a function's address. */
		name_by_address(annotation, instruction, instruction->target);
		instruction->callee = NULL;
	}
}

static struct instruction decode_one(struct annotation *annotation, u32 offset, u32 end)
{
	const struct cursor code = cursor__over(annotation->code.bytes + offset, end - offset, false);
	const struct decoded *decoded =
		disassembler__decode(annotation->disassembler, code, annotation->symbol->start + offset);

	return (struct instruction){
		.text = arena__strndup(&annotation->arena, decoded->text.data, decoded->text.size),
		.offset = offset,
		.line = NO_INDEX,
		.size = decoded->size,
		.flow = decoded->flow,
		.target_kind = decoded->target_kind,
		.target = decoded->target,
		.jumps_to = NO_INDEX,
	};
}

static void decode_span(struct annotation *annotation, u32 offset, u32 end)
{
	for (; offset < end; offset += vec_last(&annotation->instructions)->size)
		vec_push(&annotation->instructions, decode_one(annotation, offset, end));
}

static void decode_all(struct annotation *annotation)
{
	u32 offset = 0;

	for (; annotation__has_only_lines(annotation) && offset < annotation->code.size; offset += LINE_SLOT_SIZE)
		vec_push(&annotation->instructions,
		         (struct instruction){ .text = "", .offset = offset, .line = NO_INDEX, .jumps_to = NO_INDEX });
	vec_for_each(start, &annotation->known_starts) {
		decode_span(annotation, offset, *start);
		offset = *start;
	}
	decode_span(annotation, offset, annotation->code.size);
}

/* The listing adds a target with its own name for it, as in "jne 1139 <main+0x10>" and "# 4010 <counter>". */
static size_t length_before_target(const char *text, enum referent kind)
{
	size_t length = strcspn(text, kind == TARGET_DATA ? "#<" : "</");

	if (kind == TARGET_NONE)
		return strlen(text);
	while (length && text[length - 1] == ' ')
		length--;
	while (kind == TARGET_CODE && length && text[length - 1] != ' ')
		length--;
	return length;
}

static void take_spelled(struct annotation *annotation, const spelled_instructions *spelled)
{
	vec_for_each(each, spelled) {
		const u32 end = each == vec_last(spelled) ? annotation->code.size : each[1].offset;
		const struct instruction plain = { .offset = each->offset,
			                           .line = NO_INDEX,
			                           .size = (u8)MIN(end - each->offset, UINT8_MAX),
			                           .jumps_to = NO_INDEX };
		struct instruction instruction =
			annotation->disassembler ? decode_one(annotation, each->offset, end) : plain;

		instruction = instruction.size == plain.size ? instruction : plain;
		instruction.text = arena__strndup(&annotation->arena, each->text,
		                                  length_before_target(each->text, instruction.target_kind));
		vec_push(&annotation->instructions, instruction);
	}
}

void annotation__disassemble(struct annotation *annotation, const spelled_instructions *spelled)
{
	if (spelled)
		take_spelled(annotation, spelled);
	else
		decode_all(annotation);
	vec_for_each(instruction, &annotation->instructions) {
		if (instruction->target_kind != TARGET_NONE)
			name_target(annotation, instruction);
		if (instruction->jumps_to != NO_INDEX)
			annotation->instructions.items[instruction->jumps_to].is_jumped_to = true;
	}
}
