#include "util/machine/recorded-symbols.h"

#include "util/base/text.h"
#include "util/perf-data/simpleperf.h"

/* In `prot`: the file describes generated code, so its symbols have the addresses that ran. */
#define PROT_GENERATED 0x4000

#define LAST_SYMBOL_SIZE (4 * KIB)

struct recorded_file {
	u32 type;
	u64 first_address, first_offset;
	u64 serial;
	const struct symbol *symbols; /* they belong to the DSOs, which outlive the header */
	size_t count;
};

static void add_file(struct recorded_files *files, struct dsos *dsos, const struct listed_file *listed)
{
	const u32 number = interner__add(&files->paths, listed->path, listed->path_length);
	auto_free struct symbol *symbols = xcalloc(listed->symbols.count + 1, sizeof(*symbols));
	size_t count = 0;

	vec_for_each(each, &listed->symbols) {
		/* A module's symbol is "name [module]". */
		const char *tag = listed->type == LISTED_KERNEL ? memchr(each->name, ' ', each->name_length) : NULL;
		const u32 name =
			interner__add(&dsos->strings, each->name, tag ? (size_t)(tag - each->name) : each->name_length);

		symbols[count].start = each->start;
		symbols[count].size = (u32)MIN(each->size, (u64)UINT32_MAX) ?: LAST_SYMBOL_SIZE;
		symbols[count].flags = each->size ? 0 : SYMBOL_SIZELESS;
		symbols[count].raw_name = interner__bytes(&dsos->strings, name);
		count += !!each->name_length;
	}

	const u32 kept = interner__add(&dsos->strings, symbols, count * sizeof(*symbols));

	*vec_item_for(&files->files, number) = (struct recorded_file){ listed->type,
		                                                       listed->first_address,
		                                                       listed->first_offset,
		                                                       ++dsos->last_serial,
		                                                       interner__bytes(&dsos->strings, kept),
		                                                       count };
}

/* Its lines are "ADDRESS TYPE NAME", and a tab and the module after that. */
static void list_kallsyms(char *text, struct listed_file *kernel)
{
	for (char *line, *rest; (line = next_line(&text));) {
		const u64 address = strtoull(line, &rest, 16);

		if (address && strlen(rest) > 3 && strchr("TtWw", rest[1]))
			vec_push(&kernel->symbols,
			         (struct listed_symbol){ address, 0, rest + 3, strcspn(rest + 3, "\t") });
	}
}

static const struct recorded_file *find_file(const struct recorded_files *files, const char *path)
{
	const s64 number = interner__find(&files->paths, path, strlen(path));

	return number >= 0 && files->files.items[number].count ? &files->files.items[number] : NULL;
}

static void load(struct recorded_files *files, const struct header *header, struct dsos *dsos)
{
	const bool is_protobuf = features__has(&header->features, FEATURE_SIMPLEPERF_FILES_2);
	struct cursor payload =
		header__feature(header, is_protobuf ? FEATURE_SIMPLEPERF_FILES_2 : FEATURE_SIMPLEPERF_FILES);
	struct listed_file listed = { 0 };

	files->is_loaded = true;
	while (listed_file__take(&listed, &payload, is_protobuf))
		add_file(files, dsos, &listed);
	if (header->kallsyms && !find_file(files, KERNEL_DSO_NAME)) {
		auto_free char *text = xstrdup(header->kallsyms);

		listed.symbols.count = 0;
		listed = (struct listed_file){ KERNEL_DSO_NAME, strlen(KERNEL_DSO_NAME), LISTED_KERNEL,
			                       .symbols = listed.symbols };
		list_kallsyms(text, &listed);
		add_file(files, dsos, &listed);
	}
	vec_free(&listed.symbols);
}

static void give_symbols(struct dso_identity *identity, const struct recorded_file *file, u64 bias)
{
	if (!file)
		return;
	identity->size = file->serial;
	identity->recorded_symbols = file->symbols;
	identity->recorded_count = file->count;
	identity->recorded_bias = bias;
}

static void apply_to_kernel(const struct recorded_files *files, const struct header *header, struct mapping *mapping,
                            struct dso_identity *identity)
{
	const struct recorded_file *own = find_file(files, mapping->path), *kernel = find_file(files, KERNEL_DSO_NAME);

	/* The offset is always zero, and the start is the anchor. */
	if (identity->kind == DSO_KERNEL)
		identity->load_address = mapping->start;

	/* A map of all addresses says nothing about where they lie. */
	if (!mapping->start && mapping->length == UINT64_MAX) {
		if (identity->kind == DSO_MODULE)
			identity->path = "[unknown]";
		if (header->arch && strstr(header->arch, "64"))
			mapping->start = mapping->length = BIT(63);
	}
	if (identity->kind == DSO_KERNEL)
		give_symbols(identity, kernel, 0);
	else if (own && own->first_offset != UNKNOWN_FILE_OFFSET)
		give_symbols(identity, own, own->first_address - own->first_offset);
	else
		give_symbols(identity, own ?: kernel, own ? own->first_address : mapping->start);
}

void recorded_files__apply(struct recorded_files *files, const struct header *header, struct dsos *dsos,
                           struct mapping *mapping, struct dso_identity *identity)
{
	if (!files->is_loaded)
		load(files, header, dsos);
	if (identity->kind == DSO_KERNEL || identity->kind == DSO_MODULE) {
		apply_to_kernel(files, header, mapping, identity);
		return;
	}

	const struct recorded_file *file = find_file(files, mapping->path);

	if ((mapping->prot & PROT_GENERATED) || (file && file->type > LISTED_DEX)) {
		/* Each method has a path of its own, into a file that is gone. */
		*identity = (struct dso_identity){ .kind = DSO_MEMORY,
			                           .path = strstr(mapping->path, "jit_app_cache") ? "[JIT app cache]"
			                                   : strstr(mapping->path, "jit_zygote_cache")
			                                           ? "[JIT zygote cache]"
			                                           : mapping->path };
		give_symbols(identity, file, 0);
	} else if (file) {
		const u64 first_offset =
			file->first_offset == UNKNOWN_FILE_OFFSET ? mapping->pgoff : file->first_offset;

		/* Bytecode may lie in memory that has no file. */
		if (identity->kind != DSO_FILE && identity->kind != DSO_VDSO)
			*identity = (struct dso_identity){ .kind = DSO_FILE, .path = mapping->path };
		give_symbols(identity, file, file->type == LISTED_DEX ? 0 : file->first_address - first_offset);
	}
}

void recorded_files__free(struct recorded_files *files)
{
	interner__free(&files->paths);
	vec_free(&files->files);
}
