#include "util/cmd/annotate/code.h"

#include "util/runtime/jit/file.h"
#include "util/runtime/jit/jit.h"
#include "util/symbol/cache-lookup.h"
#include "util/symbol/kernel-symbols.h"

#define LEAST_FILLING 128
#define FILLING_STEP 8
#define X86_TRAP 0xcc

/* The shifts lead from the addresses of the DSO's symbols, which may come from the kallsyms of any boot. */
struct dso_code {
	u64 file_shift, running_shift;
	bool is_placed_in_file, is_running, has_references;
	u64_vec sections;
	struct references references;
	struct jit_file dump;
	u16 dump_machine;
};

/* `anchor` is where the kernel's anchor symbol lies among other addresses, or 0. */
static bool shift_by_anchor(const struct dso *dso, u64 anchor, u64 *shift)
{
	*shift = anchor - (dso->identity.load_address + dso->bias);
	return anchor && dso->identity.load_address;
}

static u64 anchor_in_image(const struct dso *dso, const struct elf_file *image)
{
	auto_struct(symtab) own = { 0 };

	elf_file__read_symbols(image, false, &own);

	const struct symbol *anchor = symtab__find_by_name(&own, dso->identity.anchor_symbol);
	const u64 address = anchor ? anchor->start : 0;

	return address;
}

static void place_in_file(struct dso *dso, struct dso_code *known)
{
	const struct elf_file *image = dso__image(dso);

	if (!image)
		return;
	pthread_mutex_lock(&dso->lock);
	elf_file__section_addresses(image, &known->sections);
	known->is_placed_in_file = true;
	if (dso->identity.kind == DSO_MODULE)
		known->file_shift = -dso->bias;
	else if (dso->identity.kind == DSO_KERNEL && dso->symbol_text)
		known->is_placed_in_file = shift_by_anchor(dso, anchor_in_image(dso, image), &known->file_shift);
	pthread_mutex_unlock(&dso->lock);
}

static struct dso_code *known_of(struct code_reader *reader, struct dso *dso)
{
	struct dso_code **known = vec_item_for(&reader->dsos, dso->index);

	if (!*known) {
		*known = xcalloc(1, sizeof(**known));
		dso__symbols(dso);
		place_in_file(dso, *known);
	}
	return *known;
}

/*
 * Sections come first, because they show when a file holds only debug information, and where code ends whose size
 * kallsyms could only guess.
 */
static struct cursor bytes_in_file(const struct elf_file *file, const u64_vec *sections, u64 address, u64 size)
{
	GElf_Shdr header;
	u64 offset;

	for (size_t i = 0; i < sections->count; i++) {
		offset = address - sections->items[i];
		if (sections->items[i] == SECTION_NOT_LOADED || !gelf_getshdr(elf_getscn(file->elf, i), &header) ||
		    offset >= header.sh_size || (header.sh_flags & SHF_TLS))
			continue;
		return elf_file__bytes(file, header.sh_offset + offset,
		                       header.sh_type == SHT_NOBITS ? 0 : MIN(size, header.sh_size - offset));
	}
	return elf_file__offset_of(file, address, &offset) ? elf_file__bytes(file, offset, size) : (struct cursor){ 0 };
}

static int read_from_file(struct dso *dso, const struct dso_code *known, const struct symbol *symbol, struct code *code,
                          struct error *err)
{
	const struct elf_file *image = dso__image(dso);

	if (!known->is_placed_in_file)
		return error__set(err, "only its symbols were found, not its code. Pass --symfs DIR, or unpack a "
		                       "'perf archive' from the recording machine.");
	pthread_mutex_lock(&dso->lock);

	const struct cursor bytes =
		bytes_in_file(image, &known->sections, symbol->start + known->file_shift, symbol->size);

	pthread_mutex_unlock(&dso->lock);
	if (!cursor__left(&bytes))
		return error__set(err, "%s does not hold this code. It is cut, or has only debug information.",
		                  image->path);
	*code = (struct code){ .bytes = xmemdup(bytes.at, cursor__left(&bytes)),
		               .size = (u32)cursor__left(&bytes),
		               .machine = image->header.e_machine,
		               .origin = image->path,
		               .is_from_file = true,
		               .is_unrelocated = image->header.e_type == ET_REL };
	return 0;
}

static int place_in_kcore(struct kcore *kcore, const struct dso *dso, struct dso_code *known, struct error *err)
{
	const bool is_module = dso->identity.kind == DSO_MODULE;
	auto_free char *name = is_module ? dso__module_name(dso) : NULL;
	const u64 start = is_module ? running_module_start(&dso->identity, name) : 0;

	if (is_module ? !start : !is_running_kernel(&dso->identity))
		return error__set(err, "the recorded build is not the one that runs here.");
	if (kcore__open(kcore, err))
		return -1;
	known->running_shift = start - dso->bias;
	known->is_running =
		is_module ||
		shift_by_anchor(dso, strcmp(dso->identity.anchor_symbol, "_stext") ? kcore->text : kcore->stext,
	                        &known->running_shift);
	return known->is_running ? 0 : error__set(err, "the recording does not say where the kernel was loaded.");
}

/* kallsyms has no sizes, so a module's last function would take in the rest of its page and all that follows. */
static u32 size_without_filling(const u8 *bytes, u32 size)
{
	for (u32 at = FILLING_STEP; at + LEAST_FILLING <= size; at += FILLING_STEP) {
		if ((bytes[at] == 0 || bytes[at] == X86_TRAP) && !memcmp(bytes + at, bytes + at + 1, LEAST_FILLING - 1))
			return at + FILLING_STEP; /* the last instruction may end in zeros */
	}
	return size;
}

static int read_from_kcore(struct kcore *kcore, const struct dso *dso, struct dso_code *known,
                           const struct symbol *symbol, struct code *code, struct error *err)
{
	if (!known->is_running && place_in_kcore(kcore, dso, known, err))
		return -1;

	auto_free u8 *bytes = xmalloc(symbol->size);

	if (kcore__read(kcore, symbol->start + known->running_shift, bytes, symbol->size, err))
		return -1;
	*code = (struct code){ .bytes = bytes,
		               .size = size_without_filling(bytes, symbol->size),
		               .machine = kcore->machine,
		               .origin = "/proc/kcore",
		               .neighbours = dso->identity.kind == DSO_MODULE ? &kcore->symbols : NULL,
		               .shift = known->running_shift };
	bytes = NULL;
	return 0;
}

static bool read_from_kcore_copy(const struct dso *dso, const struct symbol *symbol, struct code *code)
{
	auto_free char *path = cache__find(dso->options->buildid_dir, &dso->identity.build_id, CACHE_PART_KCORE);
	struct dso_code known = { 0 };
	struct kcore copy = { 0 };
	struct error unused;

	if (!path || !kcore__open_copy(&copy, path))
		return false;
	known.is_running = shift_by_anchor(dso, strcmp(dso->identity.anchor_symbol, "_stext") ? copy.text : copy.stext,
	                                   &known.running_shift);

	const bool found = known.is_running && !read_from_kcore(&copy, dso, &known, symbol, code, &unused);

	code->origin = "the copy of /proc/kcore";
	kcore__close(&copy);
	return found;
}

/* The kernel patches its own code, so its memory is truer than its file, unless the user has named that. */
static int read_kernel_code(struct kcore *kcore, struct dso *dso, struct dso_code *known, const struct symbol *symbol,
                            struct code *code, struct error *err)
{
	const bool is_kernel = dso->identity.kind == DSO_KERNEL;
	const bool was_named = is_kernel && dso->options->vmlinux && known->is_placed_in_file;

	if (!was_named && !read_from_kcore(kcore, dso, known, symbol, code, err))
		return 0;
	if (!was_named && is_kernel && read_from_kcore_copy(dso, symbol, code))
		return 0;
	if (known->is_placed_in_file)
		return read_from_file(dso, known, symbol, code, err);
	error__append(err, is_kernel ? " Pass -k VMLINUX, or install the kernel's debug package."
	                             : " Pass --symfs DIR with the module's file in it.");
	return -1;
}

static const struct jit_function *find_in_dump(const struct jit_file *dump, const struct symbol *symbol)
{
	vec_for_each(each, &dump->log.functions) {
		const struct symbol *other = &(*each)->symbol;

		if (other->start == symbol->start && other->size == symbol->size && (*each)->code &&
		    !strcmp(other->raw_name, symbol->raw_name))
			return *each;
	}
	return NULL;
}

static int read_generated_code(struct code_reader *reader, struct dso *dso, const struct symbol *symbol,
                               struct code *code, struct error *err)
{
	for (; dso && dso__has_jit_origin(dso); dso = dso__jit_parent(dso)) {
		struct dso_code *known = known_of(reader, dso);

		if (!known->dump_machine)
			known->dump_machine = dso__read_jit_dump(dso, &known->dump);

		const struct jit_function *function = find_in_dump(&known->dump, symbol);

		if (function) {
			*code = (struct code){ .bytes = xmemdup(function->code, symbol->size),
				               .size = symbol->size,
				               .machine = known->dump_machine,
				               .origin = "jitdump",
				               .jit = function };
			return 0;
		}
	}
	return error__set(err, "generated code is only in a jitdump, as from node --perf-prof. Keep that file.");
}

int code_reader__read(struct code_reader *reader, struct dso *dso, const struct symbol *symbol, struct code *code,
                      struct error *err)
{
	switch (dso->identity.kind) {
	case DSO_FILE:
	case DSO_VDSO:
		return read_from_file(dso, known_of(reader, dso), symbol, code, err);
	case DSO_KERNEL:
	case DSO_MODULE:
		return read_kernel_code(&reader->kcore, dso, known_of(reader, dso), symbol, code, err);
	case DSO_JIT:
		return read_generated_code(reader, dso, symbol, code, err);
	case DSO_TABLE:
		return error__set(err, "it is a function of a runtime, and has no machine code.");
	default:
		return error__set(err, "the kernel generated this code, and a recording does not keep it.");
	}
}

bool code_reader__reference(struct code_reader *reader, struct dso *dso, u64 place, struct reference *reference)
{
	struct dso_code *known = known_of(reader, dso);

	if (!known->has_references && known->is_placed_in_file) {
		pthread_mutex_lock(&dso->lock);
		references__read(&known->references, dso__image(dso));
		pthread_mutex_unlock(&dso->lock);
		known->has_references = true;
	}

	const struct reference *found = references__at(&known->references, place + known->file_shift);

	if (found) {
		*reference = *found;
		reference->address -= known->file_shift;
	}
	return found;
}

void code_reader__free(struct code_reader *reader)
{
	vec_for_each(known, &reader->dsos) {
		if (!*known)
			continue;
		vec_free(&(*known)->sections);
		references__free(&(*known)->references);
		jit_file__free(&(*known)->dump);
		free(*known);
	}
	vec_free(&reader->dsos);
	kcore__close(&reader->kcore);
}
