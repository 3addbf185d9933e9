#include "util/runtime/table/table.h"

#include <elf.h>
#include <endian.h>

#include "arch/arch.h"
#include "util/runtime/jit/elf.h"

#define NOTE_MAGIC "PERFFUN1"
#define LARGEST_NOTE (48 * KIB)
#define LONGEST_TEXT 4096
#define MOST_LINES 65536
#define MOST_FUNCTIONS (1 << 20)

struct function_table {
	pthread_mutex_t lock;
	struct interner descriptions; /* of each function, as it is stored */
	VEC(struct table_function *) functions;
	struct arena arena;
	u64 end;
};

/* A description starts with this. The name and the file follow, each with a terminator. */
struct described_lines {
	u32 first, count; /* little-endian */
};

static void *create_table(UNUSED struct dso *dso)
{
	struct function_table *table = xcalloc(1, sizeof(*table));

	pthread_mutex_init(&table->lock, NULL);
	table->end = JIT_ELF_CODE_OFFSET;
	return table;
}

static void destroy_table(void *value)
{
	struct function_table *table = value;

	interner__free(&table->descriptions);
	vec_free(&table->functions);
	arena__free(&table->arena);
	pthread_mutex_destroy(&table->lock);
	free(table);
}

static struct function_table *table_of(struct dso *dso)
{
	return dso__attachment(dso, DSO_FUNCTION_TABLE, create_table, destroy_table);
}

static const struct table_function *add_description(struct function_table *table, const void *bytes, size_t size)
{
	const u32 number = interner__add(&table->descriptions, bytes, size);

	if (number < table->functions.count)
		return table->functions.items[number];

	const struct described_lines *lines = interner__bytes(&table->descriptions, number);
	const char *name = (const char *)(lines + 1), *file = name + strlen(name) + 1;
	struct table_function *function = arena__alloc(&table->arena, sizeof(*function));

	*function = (struct table_function){
		.symbol = { .start = table->end,
		            .size = (le32toh(lines->count) + 1) * LINE_SLOT_SIZE,
		            .raw_name = name,
		            .name = name,
		            .binding = BINDING_GLOBAL },
		.file = *file ? file : NULL,
		.first_line = le32toh(lines->first),
	};
	table->end += function->symbol.size;
	vec_push(&table->functions, function);
	return function;
}

static void describe(const char *name, const char *file, u32 first_line, u32 line_count, struct outbuf *out)
{
	out->size = 0;
	outbuf__put(out, &(struct described_lines){ htole32(first_line), htole32(line_count) },
	            sizeof(struct described_lines));
	outbuf__put(out, name, strnlen(name, LONGEST_TEXT));
	outbuf__putc(out, '\0');
	outbuf__put(out, file, strnlen(file, LONGEST_TEXT));
	outbuf__putc(out, '\0');
}

const struct table_function *dso__add_function(struct dso *dso, const char *name, const char *file, u32 first_line,
                                               u32 last_line)
{
	struct function_table *table = table_of(dso);
	auto_outbuf struct outbuf text = { 0 };

	describe(name, file, first_line, first_line ? MIN(last_line - first_line, MOST_LINES - 1U) + 1 : 0, &text);
	hold_lock(&table->lock);
	if ((table->functions.count >= MOST_FUNCTIONS || table->end > TABLE_SIZE - 2 * MOST_LINES * LINE_SLOT_SIZE) &&
	    interner__find(&table->descriptions, text.data, text.size) < 0)
		describe("[too many functions]", "", 0, 0, &text);
	return add_description(table, text.data, text.size);
}

const struct table_function *dso__table_function(struct dso *dso, u64 offset)
{
	struct function_table *table = table_of(dso);
	size_t low = 0;

	hold_lock(&table->lock);
	if (offset < JIT_ELF_CODE_OFFSET || offset >= table->end)
		return NULL;
	for (size_t length = table->functions.count; length > 1; length -= length / 2)
		low += table->functions.items[low + length / 2]->symbol.start <= offset ? length / 2 : 0;
	return table->functions.items[low];
}

size_t dso__table_length(struct dso *dso)
{
	struct function_table *table = table_of(dso);

	hold_lock(&table->lock);
	return table->functions.count;
}

size_t dso__put_table_note(struct dso *dso, size_t first, struct outbuf *out)
{
	struct function_table *table = table_of(dso);
	const size_t start = out->size;
	size_t end = first;

	hold_lock(&table->lock);
	for (size_t size = 0; end < table->functions.count && size < LARGEST_NOTE; end++)
		size += table->descriptions.values.items[end].size;
	outbuf__puts(out, NOTE_MAGIC);
	outbuf__put_u32(out, htole32((u32)first));
	outbuf__put_u32(out, htole32((u32)(end - first)));
	for (size_t i = first; i < end; i++)
		outbuf__put(out, table->descriptions.values.items[i].bytes, table->descriptions.values.items[i].size);
	outbuf__align(out, start);
	return end;
}

/* A function's place follows from those before it, so after a gap no other can be placed. */
void dso__read_table_note(struct dso *dso, const struct record *record)
{
	struct function_table *table = table_of(dso);
	struct cursor note = cursor__over(record, record->size, __BYTE_ORDER != __LITTLE_ENDIAN);

	cursor__take(&note, ALIGN_UP(sizeof(struct mmap2_record) + strlen(dso->identity.path) + 1, 8));

	const char *magic = cursor__take(&note, strlen(NOTE_MAGIC));

	if (!magic || memcmp(magic, NOTE_MAGIC, strlen(NOTE_MAGIC)) != 0)
		return;

	const u64 first = cursor__u32(&note), count = cursor__u32(&note);

	hold_lock(&table->lock);
	for (u64 number = first; number < first + count && number <= table->functions.count; number++) {
		const u8 *description = note.at;

		cursor__u32(&note);

		const u32 line_count = cursor__u32(&note);

		cursor__string(&note);
		cursor__string(&note);
		if (note.failed || line_count > MOST_LINES)
			return;
		if (number == table->functions.count)
			add_description(table, description, (size_t)(note.at - description));
	}
}

void dso__put_table_elf(struct dso *dso, struct outbuf *out)
{
	struct function_table *table = table_of(dso);
	const struct arch *arch = arch__find(NULL);
	auto_vec VEC(struct jit_function) functions = { 0 };
	auto_arena struct arena arena = { 0 };
	auto_interner struct interner files = { 0 };

	hold_lock(&table->lock);
	vec_for_each(each, &table->functions) {
		const struct table_function *function = *each;
		const u32 count = function->file ? function->symbol.size / LINE_SLOT_SIZE : 0;
		const char *file = count ? interner__string(&files, function->file) : NULL;
		struct jit_line *lines = arena__alloc(&arena, count * sizeof(*lines));

		for (u32 i = 0; i < count; i++)
			lines[i] = (struct jit_line){ .offset = i * LINE_SLOT_SIZE,
				                      .line = i ? function->first_line + i - 1 : 0,
				                      .file = file };
		vec_push(&functions,
		         (struct jit_function){ .symbol = function->symbol, .lines = lines, .line_count = count });
	}
	jit_elf__build(&(struct jit_elf){ functions.items, functions.count,
	                                  arch ? arch->unwind_abi->elf_machine : EM_NONE, dso->identity.build_id },
	               out);
}
