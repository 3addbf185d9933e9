/* Variables, where they are and what types they have, whether DWARF or the kernel's BTF describes them. */
#pragma once

#include "util/base/outbuf.h"
#include "util/base/text.h"

#define MAX_LOADS 12
#define MAX_PIECES 8

enum location_base {
	BASE_NONE,
	BASE_REGISTER, /* by its DWARF number */
	BASE_CONSTANT,
	BASE_ADDRESS,  /* a link-time address */
	BASE_SYMBOL,   /* the address of something that is only declared */
	BASE_ARGUMENT, /* a word that the caller passed, counted from 1 */
	BASE_RESULT,
};

/* Take the base. For each load, add its offset and read a pointer there. Then add `addend`. */
struct variable_location {
	enum location_base base;
	u64 number;
	const char *text; /* the symbol's name, or with BASE_NONE why: "is optimised out" */
	s64 loads[MAX_LOADS], addend;
	u8 load_count;
	bool in_memory; /* the result is the object's address, and not the object */
};

/* Replaces the result by the pointer that is stored at it. Fails after too many. */
static inline bool location__load(struct variable_location *location)
{
	if (location->load_count == MAX_LOADS)
		return false;
	location->loads[location->load_count++] = location->addend;
	location->addend = 0;
	return true;
}

struct type {
	const struct type_methods *methods;
	void *source;
	void *entry, *unit;
	u32 number; /* these three mean something only to the methods */
};

enum type_kind {
	TYPE_UNKNOWN,
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_POINTER,
	TYPE_REFERENCE,
	TYPE_ARRAY,
	TYPE_RECORD,
};

/* What lies under typedefs and qualifiers. */
struct type_shape {
	enum type_kind kind;
	u64 size;
	bool is_signed;
	struct type element; /* of a pointer, reference or array */
};

struct member {
	struct type type;
	u64 bit_offset;
	u32 bits; /* of a bit field; otherwise 0 */
};

struct type_methods {
	struct type_shape (*shape)(const struct type *type);

	/* Looks for name->typed in a record, its anonymous members and its base classes. */
	bool (*find_member)(const struct type *type, struct suggestion *name, struct member *member);
	void (*format)(const struct type *type, struct outbuf *out);
};

static inline struct type_shape type__shape(const struct type *type)
{
	return type->methods->shape(type);
}

/* An optimiser may keep the members of one variable in different places. */
struct piece {
	u64 offset, size;
	struct variable_location location;
};

struct variable {
	const char *name;
	struct type type;
	bool is_parameter;
	u8 piece_count; /* at least one */
	struct piece pieces[MAX_PIECES];
};

typedef VEC(struct variable) variable_vec;

static inline void variable__place(struct variable *variable, struct variable_location location)
{
	variable->piece_count = 1;
	variable->pieces[0] = (struct piece){ .size = UINT64_MAX, .location = location };
}
