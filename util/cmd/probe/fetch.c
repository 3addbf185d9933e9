#include "util/cmd/probe/fetch.h"

#include <ctype.h>
#include <errno.h>

#define LONGEST_KERNEL_ARRAY 64
#define LONGEST_POINTER_CHAIN 8

/* A part of a variable, or once a pointer was followed, something in memory. */
struct object {
	struct type type;
	const struct variable *variable; /* NULL once `location` holds */
	struct variable_location location;
	u64 bit_offset;
	u32 bits;
};

struct fetch_walk {
	const struct probe_target *target;
	const struct probe_argument *argument;
	struct object object;
	struct error *err;
};

static int unavailable(const struct fetch_walk *walk, const char *reason)
{
	return error__set_code(walk->err, ENODATA, "'%s' %s", walk->argument->expression, reason ?: "is optimised out");
}

static int mismatch(const struct fetch_walk *walk, const char *complaint, const char *detail)
{
	auto_outbuf struct outbuf type = { 0 };

	walk->object.type.methods->format(&walk->object.type, &type);
	return error__set(walk->err, "in '%s', the type %s %s%s.", walk->argument->expression, outbuf__string(&type),
	                  complaint, detail);
}

/* Finds the piece that holds the object. In memory, whole bytes of the offset move to the location. */
static int settle(struct fetch_walk *walk, u64 size)
{
	struct object *object = &walk->object;

	if (object->variable) {
		const struct piece *piece = object->variable->pieces, *end = piece + object->variable->piece_count;
		const u64 first = object->bit_offset / 8,
			  bytes = object->bits ? (object->bit_offset % 8 + object->bits + 7) / 8 : size;

		while (piece < end &&
		       (first - piece->offset >= piece->size || bytes > piece->size - (first - piece->offset)))
			piece++;
		if (piece == end)
			return unavailable(walk, NULL);
		object->variable = NULL;
		object->location = piece->location;
		object->bit_offset -= piece->offset * 8;
	}
	if (object->location.base == BASE_NONE)
		return unavailable(walk, object->location.text);
	if (object->location.in_memory) {
		object->location.addend = (s64)((u64)object->location.addend + (u64)((s64)object->bit_offset >> 3));
		object->bit_offset %= 8;
	}
	return 0;
}

static int follow_pointer(struct fetch_walk *walk, const struct type_shape *pointer)
{
	struct object *object = &walk->object;

	if (settle(walk, pointer->size))
		return -1;
	if (object->bit_offset)
		return unavailable(walk, NULL);
	if (object->location.in_memory && !location__load(&object->location))
		return mismatch(walk, "is one pointer too many for the kernel", "");
	object->location.in_memory = true;
	object->type = pointer->element;
	return 0;
}

static int follow_references(struct fetch_walk *walk, bool pointers_too)
{
	for (int i = 0; i < LONGEST_POINTER_CHAIN; i++) {
		const struct type_shape shape = type__shape(&walk->object.type);

		if (shape.kind != TYPE_REFERENCE && !(pointers_too && shape.kind == TYPE_POINTER))
			break;
		if (follow_pointer(walk, &shape))
			return -1;
	}
	return 0;
}

static int enter_member(struct fetch_walk *walk, const char *name)
{
	struct object *object = &walk->object;
	struct suggestion suggestion = { .typed = name };
	struct member member;

	if (follow_references(walk, true))
		return -1;
	if (!object->type.methods->find_member(&object->type, &suggestion, &member)) {
		mismatch(walk, "has no member named ", name);
		suggestion__append_to(&suggestion, walk->err);
		return -1;
	}
	object->type = member.type;
	object->bit_offset += member.bit_offset;
	object->bits = member.bits;
	return 0;
}

static int enter_element(struct fetch_walk *walk, s64 index)
{
	if (follow_references(walk, false))
		return -1;

	const struct type_shape shape = type__shape(&walk->object.type);

	if (shape.kind != TYPE_ARRAY && shape.kind != TYPE_POINTER)
		return mismatch(walk, "is neither an array nor a pointer", "");

	const u64 size = type__shape(&shape.element).size;

	if (!size)
		return mismatch(walk, "has elements of no known size", "");
	if (shape.kind == TYPE_POINTER && follow_pointer(walk, &shape))
		return -1;
	walk->object.type = shape.element;
	walk->object.bit_offset += (u64)index * size * 8;
	return 0;
}

static bool format_base(const struct probe_target *target, const struct variable_location *location, struct outbuf *out)
{
	const struct unwind_abi *abi = target->abi;

	if (location->base == BASE_REGISTER) {
		if (!abi || location->number >= abi->register_count)
			return false;
		outbuf__putc(out, '%');
		for (const char *name = arch__register_name(target->arch, abi->perf_numbers[location->number]); *name;
		     name++)
			outbuf__putc(out, (char)tolower(*name));
	} else if (location->base == BASE_CONSTANT) {
		outbuf__printf(out, "\\%" PRId64, (s64)location->number);
	} else if (location->base == BASE_ARGUMENT) {
		outbuf__printf(out, "$arg%" PRIu64, location->number);
	} else {
		outbuf__puts(out, "$retval");
	}
	return true;
}

/* A static place comes with its first load. */
static bool format_static(const struct probe_target *target, u64 probe, const struct variable_location *location,
                          struct outbuf *out)
{
	const struct symbol *symbol =
		location->base == BASE_SYMBOL ? symtab__find_by_name(&target->names, location->text) : NULL;

	if (location->base == BASE_ADDRESS || symbol)
		return probe_target__format_data(
			target, (symbol ? symbol->start : location->number) + (u64)location->loads[0], probe, out);
	outbuf__printf(out, "@%s%+" PRId64, location->text, location->loads[0]);
	return target->kind != PROBE_PROGRAM && !location->text[identifier_length(location->text)];
}

static bool format_location(const struct probe_target *target, u64 probe, struct variable_location location,
                            bool in_user_memory, struct outbuf *out)
{
	const bool is_static = location.base == BASE_ADDRESS || location.base == BASE_SYMBOL;

	if (location.base == BASE_CONSTANT && !location.load_count) {
		location.number += (u64)location.addend;
		location.addend = 0;
	}
	if (location.in_memory ? !location__load(&location) : location.addend || (is_static && !location.load_count))
		return false;
	for (int i = location.load_count - 1; i >= is_static; i--) {
		const s64 offset = location.loads[i];

		outbuf__printf(out, "%c%s%" PRIu64 "(", offset < 0 ? '-' : '+',
		               in_user_memory && i == location.load_count - 1 ? "u" : "",
		               offset < 0 ? -(u64)offset : (u64)offset);
	}
	if (is_static ? !format_static(target, probe, &location, out) : !format_base(target, &location, out))
		return false;
	outbuf__fill(out, ')', location.load_count - is_static);
	return true;
}

bool fetch__set_source(struct fetch *fetch, const struct probe_target *target, u64 address,
                       const struct variable_location *location, bool in_user_memory, struct arena *arena)
{
	auto_outbuf struct outbuf text = { 0 };
	const bool is_possible = format_location(target, address, *location, in_user_memory, &text);

	fetch->source = arena__strdup(arena, outbuf__string(&text));
	return is_possible;
}

static bool is_scalar(const struct type_shape *shape)
{
	return (shape->kind == TYPE_INTEGER || shape->kind == TYPE_FLOAT || shape->kind == TYPE_POINTER) &&
	       (shape->size == 1 || shape->size == 2 || shape->size == 4 || shape->size == 8);
}

static void put_scalar_type(const struct type_shape *shape, const char *letter, struct outbuf *type)
{
	outbuf__printf(type, "%s%" PRIu64,
	               letter
	                       ?: shape->kind != TYPE_INTEGER ? "x"
	                  : shape->is_signed                  ? "s"
	                                                      : "u",
	               shape->size * 8);
}

static int choose_bits(const struct fetch_walk *walk, u32 bits, struct outbuf *type)
{
	const u64 end = walk->object.bit_offset + bits;

	if (end > 64)
		return unavailable(walk, "spans more than the 64 bits that a probe can read");
	outbuf__printf(type, "b%" PRIu32 "@%" PRIu64 "/%d", bits, walk->object.bit_offset,
	               end <= 8    ? 8
	               : end <= 16 ? 16
	               : end <= 32 ? 32
	                           : 64);
	return 0;
}

static int choose_string(struct fetch_walk *walk, const struct type_shape *shape)
{
	if (shape->kind == TYPE_POINTER)
		return follow_pointer(walk, shape);
	if (shape->kind != TYPE_ARRAY)
		return mismatch(walk, "is no string: that takes a pointer or an array", "");
	if (settle(walk, 1))
		return -1;
	return walk->object.location.in_memory ? 0 : unavailable(walk, NULL);
}

static int choose_array(struct fetch_walk *walk, const struct type_shape *shape, const char *letter,
                        struct outbuf *type)
{
	const struct type_shape element = type__shape(&shape->element);

	if (!is_scalar(&element) || !shape->size || shape->size / element.size > LONGEST_KERNEL_ARRAY)
		return mismatch(walk, "cannot be read whole. Add [INDEX], or a type such as :string or :u8[16]", "");
	if (settle(walk, shape->size))
		return -1;
	put_scalar_type(&element, letter, type);
	outbuf__printf(type, "[%" PRIu64 "]", shape->size / element.size);
	return walk->object.location.in_memory ? 0 : unavailable(walk, NULL);
}

static int choose_type(struct fetch_walk *walk, struct outbuf *type)
{
	const struct type_shape shape = type__shape(&walk->object.type);
	const char *wanted = walk->argument->type,
		   *letter = wanted && !wanted[1] && strchr("sux", *wanted) ? wanted : NULL;
	struct object *object = &walk->object;

	if (wanted && (!strcmp(wanted, "string") || !strcmp(wanted, "ustring"))) {
		outbuf__puts(type, wanted);
		return choose_string(walk, &shape);
	}
	if (wanted && !letter && !object->bits) {
		outbuf__puts(type, wanted);
		if (strchr(wanted, '[') && shape.kind == TYPE_POINTER)
			return follow_pointer(walk, &shape);
		return settle(walk, is_scalar(&shape) ? shape.size : 1)
		               ?: object->bit_offset ? unavailable(walk, "shares a register, so it takes no type")
		                                     : 0;
	}
	if (shape.kind == TYPE_ARRAY)
		return choose_array(walk, &shape, letter, type);
	if (!is_scalar(&shape))
		return mismatch(walk,
		                shape.kind == TYPE_RECORD ? "cannot be read whole. Name one of its members"
		                                          : "cannot be read. Add a type such as :x64",
		                "");
	if (settle(walk, shape.size))
		return -1;
	if (object->bits && wanted)
		return mismatch(walk, "is that of a bit field, which takes no other type", "");
	if (object->bits || object->bit_offset)
		return choose_bits(walk, object->bits ?: (u32)shape.size * 8, type);
	put_scalar_type(&shape, letter, type);
	return 0;
}

static int follow_path(struct fetch_walk *walk)
{
	for (size_t i = 0; i < walk->argument->step_count; i++) {
		const struct probe_step *step = &walk->argument->steps[i];

		if (step->member ? enter_member(walk, step->member) : enter_element(walk, step->index))
			return -1;
	}
	return follow_references(walk, false);
}

static const char *explain_unreachable(const struct fetch_walk *walk)
{
	const struct variable_location *location = &walk->object.location;
	const struct unwind_abi *abi = walk->target->abi;

	if (location->base == BASE_REGISTER && (!abi || location->number >= abi->register_count))
		return "is in a floating-point or other register that a probe cannot read";
	if (location->base == BASE_SYMBOL)
		return "belongs to another binary";
	return "is optimised into a computation that a probe cannot do";
}

int fetch__compile(struct fetch *fetch, const struct probe_target *target, u64 address, const struct variable *variable,
                   const struct probe_argument *argument, struct arena *arena, struct error *err)
{
	struct fetch_walk walk = { target, argument, { .type = variable->type, .variable = variable }, err };
	auto_outbuf struct outbuf type = { 0 };

	if (follow_path(&walk) || choose_type(&walk, &type))
		return -1;
	fetch->type = arena__strdup(arena, outbuf__string(&type));
	if (walk.object.location.load_count && target->abi && target->abi->word_size < sizeof(long))
		return unavailable(&walk,
		                   "lies behind a 32-bit pointer in memory, which a 64-bit kernel cannot follow");
	if (!fetch__set_source(fetch, target, address, &walk.object.location, argument->in_user_memory, arena))
		return unavailable(&walk, explain_unreachable(&walk));
	return 0;
}
