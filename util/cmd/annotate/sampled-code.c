#include "util/cmd/annotate/sampled-code.h"

#include "util/cmd/annotate/code.h"
#include "util/cmd/annotate/disassembler.h"

struct sampled_code {
	struct instruction_source source;
	pthread_mutex_t lock;
	struct code_reader reader;
	struct disassembler *disassembler;
	struct hashmap warned; /* by DSO */
	struct arena arena;
};

static void put_target(struct dso *dso, u64 target, struct outbuf *out)
{
	const struct symbol *symbol = dso->identity.kind == DSO_JIT ? NULL : symtab__find(dso__symbols(dso), target);

	outbuf__fill(out, ' ', out->size && out->data[out->size - 1] != ' ');
	if (symbol)
		outbuf__put_name_between(out, "", symbol__name(symbol), "+");
	outbuf__printf(out, "0x%" PRIx64, target - (symbol ? symbol->start : 0));
}

static const struct sampled_instruction *decode(struct sampled_code *self, const struct frame *frame, struct error *err)
{
	/* Generated code is found by its function. Any other needs no name. */
	const bool is_generated = frame->dso->identity.kind == DSO_JIT && frame->symbol;
	struct symbol range =
		is_generated ? *frame->symbol : (struct symbol){ .size = LONGEST_INSTRUCTION, .raw_name = "" };
	const u32 skipped = is_generated ? frame->symbol_offset : 0;
	struct code code;

	if (!is_generated && !dso__address_of(frame->dso, frame->offset, &range.start)) {
		error__format(err, 0, "the recorded file was not found. Pass --symfs DIR.");
		return NULL;
	}
	if (code_reader__read(&self->reader, frame->dso, &range, &code, err))
		return NULL;

	auto_free u8 *bytes = code.bytes;

	if (disassembler__machine(self->disassembler) != code.machine) {
		struct disassembler *other = disassembler__new(code.machine, false, err);

		if (!other)
			return NULL;
		disassembler__delete(self->disassembler);
		self->disassembler = other;
	}
	if (skipped >= code.size)
		return NULL;

	const struct decoded *decoded = disassembler__decode(
		self->disassembler, cursor__over(bytes + skipped, code.size - skipped, false), range.start + skipped);
	struct sampled_instruction *instruction = arena__zalloc(&self->arena, sizeof(*instruction));
	auto_outbuf struct outbuf text = { 0 };

	instruction->size = (u8)MIN(MIN((u32)decoded->size, code.size - skipped), (u32)LONGEST_INSTRUCTION);
	memcpy(instruction->bytes, bytes + skipped, instruction->size);
	outbuf__put(&text, decoded->text.data, decoded->text.size);
	if (decoded->target_kind == TARGET_CODE)
		put_target(frame->dso, decoded->target, &text);
	instruction->text = arena__strdup(&self->arena, outbuf__string(&text));
	return instruction;
}

static const struct sampled_instruction *read_instruction(struct instruction_source *source, const struct frame *frame)
{
	struct sampled_code *self = (struct sampled_code *)source;
	struct error err;

	if (!frame->dso)
		return NULL;
	*err.text = '\0';
	pthread_mutex_lock(&self->lock);

	const struct sampled_instruction *instruction = decode(self, frame, &err);

	if (!instruction && *err.text && !hashmap__slot(&self->warned, (uintptr_t)frame->dso, 0)->number++)
		pr_warning("no instructions are shown for %s: %s", frame->dso->identity.path, err.text);
	pthread_mutex_unlock(&self->lock);
	return instruction;
}

struct instruction_source *sampled_code__new(struct error *err)
{
	/* Any machine shows whether the library is there. */
	struct disassembler *disassembler = disassembler__new(EM_X86_64, false, err);

	if (!disassembler)
		return NULL;

	struct sampled_code *self = xmalloc(sizeof(*self));

	*self = (struct sampled_code){ .source = { read_instruction },
		                       .lock = PTHREAD_MUTEX_INITIALIZER,
		                       .disassembler = disassembler };
	return &self->source;
}

void sampled_code__delete(struct instruction_source *source)
{
	struct sampled_code *self = (struct sampled_code *)source;

	disassembler__delete(self->disassembler);
	code_reader__free(&self->reader);
	hashmap__free(&self->warned);
	arena__free(&self->arena);
	free(self);
}
