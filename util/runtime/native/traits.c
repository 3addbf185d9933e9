#include "util/runtime/native/native.h"
#include "util/symbol/go-table.h"
#include "util/sys/procfs.h"

/* What /proc/PID/stat shows to one who may not trace the process. */
#define HIDDEN_ADDRESS 1

#define FS_PREFIX 0x64
#define MOV_LOAD 0x8b
#define MOV_IMMEDIATE 0xc7
#define LOAD_SIZE 7

/*
 * Go loads g from %fs:OFFSET. Position-independent code puts the offset in a register first, as a number or from the
 * GOT. `address` is that of the code in the process.
 */
static s64 decode_goroutine_offset(pid_t pid, struct cursor code, u64 address)
{
	const u8 *bytes = code.at;
	s64 offset = 0;

	for (size_t at = 0; at + 9 <= cursor__left(&code); at++) {
		if (bytes[at] != FS_PREFIX || (bytes[at + 1] & 0xf8) != 0x48 || bytes[at + 2] != MOV_LOAD)
			continue;
		if ((bytes[at + 3] & 0xc7) == 0x04 && bytes[at + 4] == 0x25)
			return (s32)load_u32(bytes + at + 5);
		if (at < LOAD_SIZE)
			break;

		const s64 operand = (s32)load_u32(bytes + at - sizeof(u32));

		if (bytes[at - LOAD_SIZE + 1] == MOV_IMMEDIATE)
			return operand;
		if (bytes[at - LOAD_SIZE + 1] == MOV_LOAD)
			procfs__read_memory(pid, address + at + (u64)operand, &offset, sizeof(offset));
		break;
	}
	return offset;
}

static s64 find_goroutine_offset(pid_t pid, const struct map *map, const struct pclntab *table)
{
	const struct elf_file *image = dso__image(map->dso);
	struct go_function function;
	u64 offset;

	for (u32 i = 0; image->header.e_machine == EM_X86_64 && i < table->function_count; i++) {
		if (pclntab__function(table, i, &function) && !strcmp(function.name, "runtime.asmcgocall") &&
		    elf_file__offset_of(image, function.start, &offset))
			return decode_goroutine_offset(pid, go_code_at(image, function.start, function.room),
			                               map->start + offset - map->pgoff);
	}
	return 0;
}

static bool has_leak_checker(struct dso *dso)
{
	GElf_Sym symbol;

	hold_lock(&dso->lock);
	return elf_file__find_symbol(dso__image(dso), "__lsan_do_leak_check", &symbol);
}

bool native_traits__find(struct native_traits *traits, pid_t pid, const struct maps *maps)
{
	const u64 code = procfs__stat_field(pid, STAT_CODE_START);

	if (code != HIDDEN_ADDRESS && !maps__find(maps, code))
		return false;
	*traits = (struct native_traits){ 0 };
	for (const struct map *map = maps__next(maps, 0); map; map = maps__next(maps, map->end)) {
		if (map->is_data || map->dso->identity.kind != DSO_FILE || !dso__image(map->dso))
			continue;

		const struct pclntab *table = dso__go_table(map->dso);

		traits->traces_itself |= has_leak_checker(map->dso);
		traits->is_go |= table != NULL;
		if (table && !traits->goroutine_offset)
			traits->goroutine_offset = find_goroutine_offset(pid, map, table);
	}
	return true;
}
