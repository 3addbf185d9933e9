/*
 * The functions of one runtime, such as CPython, which have no code of their own. Each of their lines gets made-up
 * addresses, so that they stand in a call chain like any others. perf-format(5) has the stored form.
 *
 * A table only grows, and any thread may use it.
 */
#pragma once

#include "util/base/outbuf.h"
#include "util/event/records.h"
#include "util/symbol/dso.h"

/* No process has addresses this high. Each runtime's table is mapped at a multiple of its size from here. */
#define FIRST_TABLE_ADDRESS BIT(56)
#define TABLE_SIZE (4 * GIB)
#define MOST_TABLES 256

/* The addresses of a line. Which of them a frame has tells its role. */
#define LINE_SLOT_SIZE 128

struct frame_role {
	u8 inner, outer; /* the native frames on each side, which it stands for: the interpreter and its calls */
	bool is_stub;    /* the runtime's own code, which is no function of the program */
	bool is_root;    /* the runtime has no frame further out */
};

#define MOST_STOOD_FOR 6
#define ROLE_STUB 7

static inline bool is_table_address(u64 address)
{
	return address - FIRST_TABLE_ADDRESS < MOST_TABLES * TABLE_SIZE;
}

/* Never the slot's first address: readers look a caller up at one less. */
static inline u64 address_with_role(u64 slot, struct frame_role role)
{
	return slot + 1 + (role.is_stub ? ROLE_STUB : role.inner | (u64)role.outer << 3 | (u64)role.is_root << 6);
}

static inline struct frame_role role_of_address(u64 address)
{
	const u8 bits = (u8)((address - 1) % LINE_SLOT_SIZE);

	if ((bits & 7) == ROLE_STUB)
		return (struct frame_role){ .is_stub = true };
	return (struct frame_role){ bits & 7, bits >> 3 & 7, .is_root = bits >> 6 };
}

/* Its first slot is for an unknown line, and one for each line follows. */
struct table_function {
	struct symbol symbol; /* first, so that it leads back here */
	const char *file;     /* NULL when it has none */
	u32 first_line;
};

static inline u32 table_function__line(const struct table_function *function, u64 offset)
{
	const u32 slot = (u32)((offset - function->symbol.start) / LINE_SLOT_SIZE);

	return slot ? function->first_line + slot - 1 : 0;
}

/* The offset of a line's slot. */
static inline u64 table_function__slot(const struct table_function *function, u32 line)
{
	const u64 slot = (u64)(line - function->first_line) + 1;

	return function->symbol.start +
	       (line && slot < function->symbol.size / LINE_SLOT_SIZE ? slot * LINE_SLOT_SIZE : 0);
}

/* Finds or adds a function of a DSO_TABLE. `file` may be empty. In a full table, all new ones are the same. */
const struct table_function *dso__add_function(struct dso *dso, const char *name, const char *file, u32 first_line,
                                               u32 last_line);

/* NULL when no function is there. */
const struct table_function *dso__table_function(struct dso *dso, u64 offset);
size_t dso__table_length(struct dso *dso);

static inline bool mapping__is_table(const struct mapping *mapping)
{
	return is_table_address(mapping->start) && *mapping->path == '[' && mapping->build_id.size;
}

/* Appends a note with as many functions from `first` on as fit a record, and returns the number of the next. */
size_t dso__put_table_note(struct dso *dso, size_t first, struct outbuf *out);

/* Takes the functions of an MMAP2 record's note, if it has one. */
void dso__read_table_note(struct dso *dso, const struct record *record);

/* The same functions as a shared object, for other programs. */
void dso__put_table_elf(struct dso *dso, struct outbuf *out);
