#include "util/capture/moved-code.h"

#include <sys/mman.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/capture/mapped-file.h"
#include "util/symbol/elf-file.h"
#include "util/sys/procfs.h"

#define COMPARED_BYTES 512

bool mapping__may_hold_moved_code(const struct mapping *mapping)
{
	return (mapping->prot & PROT_EXEC) && mapping__is_fileless(mapping);
}

/* `bias` leads from the file's addresses to the process's. */
static bool holds_segment(const struct mapping *mapping, const struct elf_file *file, const struct elf_segment *code,
                          u64 bias, struct mapping *moved)
{
	const u64 page = (u64)getpagesize(), first = code->address + bias;
	const u64 start = MAX(mapping->start, first), end = MIN(mapping->start + mapping->length, first + code->size);
	u8 copy[COMPARED_BYTES];

	if (!code->executable || start >= end)
		return false;

	const u64 size = MIN(end - start, sizeof(copy)), middle = start + (end - start - size) / 2;
	const struct cursor original = elf_file__bytes(file, middle - first + code->offset, size);

	if (original.failed || procfs__read_memory((pid_t)mapping->pid, middle, copy, size) != size ||
	    memcmp(copy, original.at, size) != 0)
		return false;
	moved->start = start & -page;
	moved->length = ALIGN_UP(end, page) - moved->start;
	moved->pgoff = moved->start - first + code->offset;
	return true;
}

/* `rest` is a part of some file that is still mapped, and so tells where that file's code belongs. */
static char *try_neighbour(const struct mapping *mapping, const struct proc_map *rest, struct mapping *moved)
{
	if (!rest->inode)
		return NULL;
	*moved = (struct mapping){
		.pid = mapping->pid,
		.tid = mapping->tid,
		.start = rest->start,
		.length = rest->end - rest->start,
		.major = rest->major,
		.minor = rest->minor,
		.inode = rest->inode,
		.prot = mapping->prot,
		.flags = MAP_PRIVATE,
		.cpumode = mapping->cpumode,
		.path = rest->path,
	};

	auto_close const int fd = open_mapped_file(moved, -1);
	auto_ptr(elf_file) file = fd >= 0 && is_elf_fd(fd) ? elf_file__from_fd(fd, "") : NULL;

	for (size_t i = 0; file && i < file->segments.count; i++) {
		const struct elf_segment *known = &file->segments.items[i];
		const u64 bias = rest->start - rest->offset + known->offset - known->address;

		if (rest->offset < (known->offset & -(u64)getpagesize()) || rest->offset >= known->offset + known->size)
			continue;
		vec_for_each(code, &file->segments) {
			if (holds_segment(mapping, file, code, bias, moved))
				return (char *)(moved->path = xstrdup(rest->path));
		}
	}
	return NULL;
}

char *mapping__find_moved_code(const struct mapping *mapping, struct mapping *moved)
{
	auto_free char *maps = read_filef(NULL, "/proc/%u/maps", mapping->pid);
	struct proc_map map, below = { 0 }, above = { 0 };
	char *rest = maps;

	for (const char *line; !above.inode && (line = next_line(&rest));) {
		if (!procfs__parse_map(line, &map) || !map.inode)
			continue;
		if (map.end <= mapping->start)
			below = map;
		else if (map.start >= mapping->start + mapping->length)
			above = map;
	}
	return try_neighbour(mapping, &below, moved) ?: try_neighbour(mapping, &above, moved);
}
