/* Files that name code: perf maps, jitdumps and kallsyms. */
#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/runtime/jit/file.h"
#include "util/runtime/jit/index.h"
#include "util/symbol/kallsyms-parts.h"
#include "util/symbol/kallsyms.h"
#include "util/symbol/shorten.h"

static void show_name(const struct symbol *symbol)
{
	struct outbuf out = { 0 };

	outbuf__put_name(&out, symbol__name(symbol));
	shorten_name(&out, 0);
	outbuf__free(&out);
}

static void look_up_functions(struct jit_log *log)
{
	const size_t count = log->functions.count;
	auto_free struct jit_function **functions = xmemdup(log->functions.items, count * sizeof(*functions));
	struct jit_index index = { 0 };

	jit_index__take(&index, log, false);
	for (size_t i = 0; i < count; i++) {
		const u64 address = functions[i]->symbol.start + functions[i]->symbol.size / 2;
		const struct jit_answer answer = jit_index__find(&index, address, functions[i]->latest);

		if (!answer.function)
			continue;
		require(address - answer.symbol->start < answer.symbol->size);
		jit_function__line(answer.function, address);
		show_name(answer.symbol);
	}
	jit_index__free(&index);
}

static void look_up_stored(struct cursor bytes)
{
	struct jit_log log = { 0 };

	jit_log__decode(&log, bytes);
	look_up_functions(&log);
	jit_log__free(&log);
}

/* The file grows between two looks, is stored as a recording would, and is also taken for such a stored form. */
static void follow_jit_file(const struct fuzz_input *input, enum jit_format format)
{
	const size_t half = input->size / 2;
	const int fd = memory_file(input->bytes, half);
	struct jit_file file = { .dump.keep_code = true };
	struct jit_section section = { .format = format };
	struct outbuf stored = { 0 };

	jit_file__start(&file, format, fd, &(struct jit_owner){ .trust_anyone = true });
	jit_file__poll(&file);
	require(!pwrite_all(fd, input->bytes + half, input->size - half, half));
	jit_file__poll(&file);
	jit_section__put(&section, &file.log, &stored);

	struct cursor cursor = cursor__over(stored.data, stored.size, false);

	require(jit_section__take(&section, &cursor));
	look_up_stored(section.functions);
	look_up_stored(cursor__over(input->bytes + half, input->size - half, false));
	look_up_functions(&file.log);
	outbuf__free(&stored);
	jit_file__free(&file);
}

static void fuzz_perf_map(const struct fuzz_input *input)
{
	follow_jit_file(input, JIT_PERF_MAP);
}

static void fuzz_jitdump(const struct fuzz_input *input)
{
	follow_jit_file(input, JIT_DUMP);
}

static void read_kallsyms(const struct fuzz_input *input, const char *module)
{
	auto_free char *text = xcalloc(input->size + 1, 1);
	struct symtab symtab = { 0 };

	memcpy(text, input->bytes, input->size);
	kallsyms__address_of(text, "_text");
	kallsyms__parse(text, input->size, module, &symtab);
	symtab__finish(&symtab);
	vec_for_each(symbol, &symtab.symbols) {
		require(!symbol->size || symtab__find(&symtab, symbol->start) == symbol);
		show_name(symbol);
	}
	symtab__free(&symtab);
}

static void read_kallsyms_in_parts(const struct fuzz_input *input)
{
	auto_close const int fd = memory_file(input->bytes, input->size);
	auto_free char *path = xasprintf("/proc/self/fd/%d", fd);
	struct kallsyms_parts *parts = kallsyms_parts__open(path, "_text", 1);
	auto_free char *text = fuzz_input__text(input);
	auto_struct(symtab) whole = { 0 };
	auto_struct(symtab) first = { 0 };

	if (!parts)
		return;
	kallsyms_parts__attach(parts, &first);
	kallsyms__parse(text, strlen(text), NULL, &whole);
	vec_for_each(symbol, &whole.symbols) {
		const struct symbol *found = symtab__find(&first, symbol->start);

		require(!found || symbol->start - found->start < found->size);
	}
	kallsyms_parts__delete(parts);
}

static void fuzz_kallsyms(const struct fuzz_input *input)
{
	read_kallsyms_in_parts(input);
	read_kallsyms(input, NULL);
	read_kallsyms(input, "module");
}

const struct fuzz_target symbol_targets[] = {
	{ "perf-map", fuzz_perf_map, false },
	{ "jitdump", fuzz_jitdump, false },
	{ "kallsyms", fuzz_kallsyms, false },
	{ 0 },
};
