/* The unwinder on arbitrary stacks, and our readers of ELF files, line tables, CFI and SDT notes. */
#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/cmd/probe/fetch.h"
#include "util/dwarf/cfi-entries.h"
#include "util/dwarf/lines.h"
#include "util/dwarf/source-index.h"
#include "util/unwind/branches.h"
#include "util/unwind/unwinder.h"

/* Small, so that random words often point into them. */
#define CODE UINT64_C(0x1000)
#define CODE_SIZE (4 * MIB)
#define STACK UINT64_C(0x100)

#define REGISTER_COUNT 33
#define MOST_PLACES 64

static const char *machine_of(const struct elf_file *image)
{
	return image->header.e_machine == EM_AARCH64 ? "aarch64" : "x86_64";
}

static void walk(struct unwinder *unwinder, struct dso *dso, const u64 *registers, struct cursor chain,
                 struct cursor stack)
{
	const bool is_narrow = dso__image(dso)->header.e_ident[EI_CLASS] == ELFCLASS32;
	const struct sample sample = {
		.cpumode = PERF_RECORD_MISC_USER,
		.user_regs = { is_narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64, BIT(REGISTER_COUNT) - 1,
		               registers },
		.stack = stack.at,
		.stack_size = (u32)cursor__left(&stack),
		.chain = (const unaligned_u64 *)chain.at,
		.chain_length = (u32)(cursor__left(&chain) / sizeof(u64)),
	};
	struct task_view task = { 0 };

	maps__insert(&task.maps, &(struct map){ CODE, CODE + CODE_SIZE, 0, dso, false, false }, 1);

	const struct unwound_stack found = unwinder__walk(unwinder, &task, &sample);

	require(!found.length || !found.entries[0].is_return);
	maps__release(&task.maps);
}

/* The files of programs/, with an unwinder each. They stay loaded, as they do during a recording. */
struct program {
	struct dso *dso;
	struct unwinder *unwinder;
};

static const struct program *choose_program(u8 choice)
{
	static VEC(struct program) programs;
	static struct dsos dsos;
	string_vec names = { 0 };

	if (!programs.count)
		list_directory("programs", &names);
	vec_for_each(name, &names) {
		auto_free char *path = xasprintf("programs/%s", *name);
		struct dso *dso = dsos__get(&dsos, &(struct dso_identity){ .kind = DSO_FILE, .path = path });

		dso__adopt_image(dso, elf_file__open(path));
		vec_push(&programs,
		         (struct program){ dso, unwinder__new(machine_of(dso__image(dso)), UNWINDER_BUILT_IN) });
	}
	string_vec__free(&names);
	require(programs.count);
	return &programs.items[choice % programs.count];
}

/* A byte for the program, one for the length of the kernel's chain, six spare, the registers, that chain, the stack. */
static void fuzz_unwind(const struct fuzz_input *input)
{
	struct cursor cursor = cursor__over(input->bytes, input->size, false);
	const u64 choices = cursor__u64(&cursor);
	const struct program *program = choose_program((u8)choices);
	u64 registers[REGISTER_COUNT];

	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers[i] = cursor__u64(&cursor);

	const struct cursor chain = cursor__split(&cursor, (choices >> 8) % 16 * sizeof(u64));

	walk(program->unwinder, program->dso, registers, chain, cursor);
}

static void visit_place(struct dso *dso, struct unwinder *unwinder, u64 address)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	u64 offset, registers[REGISTER_COUNT], stack[32];

	require(dso__source_frames(dso, address, true, frames) >= 1);
	if (!elf_file__offset_of(dso__image(dso), address, &offset))
		return;

	const struct symbol *unnamed = dso__unnamed_function(dso, offset);

	require(unnamed || !dso__unnamed_offset(dso, offset, false));
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		registers[i] = STACK;
	for (size_t i = 0; i < ARRAY_SIZE(stack); i++)
		stack[i] = i % 2 ? CODE + offset + i : STACK + (i + 2) * sizeof(u64);

	/* The program counters of x86 and arm64. */
	registers[8] = registers[32] = CODE + offset;
	walk(unwinder, dso, registers, (struct cursor){ 0 }, cursor__over(stack, sizeof(stack), false));
}

static void find_branches(const struct elf_file *image, const struct symbol *function)
{
	static const struct unwind_abi *const abis[] = { &unwind_abi_x86_64, &unwind_abi_i386, &unwind_abi_arm64 };
	u64 offset;

	for (size_t i = 0; i < ARRAY_SIZE(abis) && elf_file__offset_of(image, function->start, &offset); i++) {
		const struct cursor code = elf_file__bytes(image, offset, MIN(function->size, 4 * KIB));
		auto_vec code_branches branches = { 0 };
		auto_vec u64_vec calls = { 0 };

		code_branches__find(&branches, code, function->start, abis[i]);
		find_possible_calls(&calls, code, function->start, function->start, abis[i]);
	}
}

static void read_markers(const char *path)
{
	const struct probe_options options = { .symbols.symfs = "", .is_offline = true };
	struct error err;
	struct probe_target *target = probe_target__open(PROBE_PROGRAM, path, &options, &err);
	sdt_markers markers = { 0 };
	fetch_vec fetches = { 0 };
	struct arena arena = { 0 };

	if (!target)
		return;
	elf_file__read_markers(target->image, &markers);
	vec_for_each(marker, &markers)
		fetch_marker_operands(&fetches, target, marker, &arena);
	arena__free(&arena);
	vec_free(&fetches);
	vec_free(&markers);
	probe_target__close(target);
}

static void fuzz_elf(const struct fuzz_input *input)
{
	struct elf_file *image = elf_file__from_memory(xmemdup(input->bytes, input->size), input->size, "input");
	struct dsos dsos = { .options.symfs = "root" };

	if (!image)
		return;

	struct unwinder *unwinder = unwinder__new(machine_of(image), UNWINDER_BUILT_IN);
	struct dso *dso = dsos__get(&dsos, &(struct dso_identity){ .kind = DSO_FILE, .path = "/input" });

	dso__adopt_image(dso, image);

	const struct symtab *symtab = dso__symbols(dso);

	for (size_t i = 0; i < MIN(symtab->symbols.count, MOST_PLACES); i++) {
		visit_place(dso, unwinder, symtab->symbols.items[i].start + symtab->symbols.items[i].size / 2);
		find_branches(image, &symtab->symbols.items[i]);
	}
	if (elf_file__section(image, ".note.stapsdt", NULL)) {
		require(!replace_file("marked", input->bytes, input->size, 0700));
		read_markers("./marked");
	}
	unwinder__delete(unwinder);
	dsos__free(&dsos);
}

/* The input is .debug_line, and its string sections too. */
static void fuzz_lines(const struct fuzz_input *input)
{
	const struct cursor bytes = cursor__over(input->bytes, input->size, false);
	struct line_table table = { 0 };

	line_table__read(&table, &(struct line_input){ bytes, bytes, bytes, "/source", 1, NULL, true });
	vec_for_each(row, &table.rows) {
		const struct line_row *found = line_table__find(&table, row->address, (struct line_hint){ 0 });

		require(!found || found->address <= row->address);
		line_table__file(&table, row->file);
	}
	line_table__free(&table);
}

const struct fuzz_target binary_targets[] = {
	{ "unwind", fuzz_unwind, false },
	{ "elf", fuzz_elf, true },
	{ "lines", fuzz_lines, false },
	{ 0 },
};
