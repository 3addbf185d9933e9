#include "util/tracepoint/printer.h"

struct print_run {
	const struct payload *payload;
	const struct address_names *names;
	struct outbuf *out;
};

static void put_prefixed_hex(struct outbuf *out, u64 value)
{
	outbuf__put(out, "0x", 2);
	outbuf__put_hex(out, value, 0, ' ');
}

static void put_literal(const struct print_run *run, const struct printf_conversion *conversion, struct literal literal)
{
	conversion__put_string(conversion, literal.text, literal.length, run->out);
}

static void put_payload_string(const struct print_run *run, const struct printf_conversion *conversion, size_t offset,
                               size_t limit)
{
	const char *text = (const char *)run->payload->bytes + offset;

	conversion__put_string(conversion, text, strnlen(text, limit), run->out);
}

/* Empty when it points outside the payload. */
static struct field_place dynamic_place(const struct print_run *run, const struct text_source *source)
{
	const u64 location = payload__number(run->payload, source->place);
	const struct field_place place = { source->base + (u16)location, (u16)(location >> 16) };

	return place.offset + place.size <= run->payload->size ? place : (struct field_place){ 0 };
}

static void put_dynamic(const struct print_run *run, const struct printf_conversion *conversion,
                        const struct text_source *source)
{
	const struct field_place place = dynamic_place(run, source);

	if (place.size)
		put_payload_string(run, conversion, place.offset, run->payload->size - place.offset);
}

static bool is_readable(const u8 *bytes, size_t size)
{
	for (size_t i = 0; i < size && bytes[i]; i++) {
		if (bytes[i] > '~' || (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r')))
			return false;
	}
	return true;
}

static void put_dump(const struct print_run *run, const struct printf_conversion *conversion,
                     const struct text_source *source)
{
	const struct field_place place = source->is_dynamic ? dynamic_place(run, source) : source->place;
	const u8 *bytes = run->payload->bytes + place.offset;

	if (source->is_string && is_readable(bytes, place.size)) {
		const bool is_open_ended = !source->is_dynamic && !place.size;

		put_payload_string(run, conversion, place.offset,
		                   is_open_ended ? run->payload->size - place.offset : place.size);
		return;
	}
	outbuf__puts(run->out, "ARRAY[");
	for (size_t i = 0; i < place.size; i++) {
		outbuf__put(run->out, ", ", i ? 2 : 0);
		outbuf__put_hex(run->out, bytes[i], 2, '0');
	}
	outbuf__putc(run->out, ']');
}

static void put_pointed_string(const struct print_run *run, u64 address)
{
	const char *text = hashmap__get(run->names->strings, address, 0).pointer;

	if (text)
		outbuf__puts(run->out, text);
	else
		outbuf__put_hex(run->out, address, 0, ' ');
}

static void put_flags(const struct print_run *run, const struct printf_conversion *conversion,
                      const struct text_source *source)
{
	u64 left = expression__evaluate(source->value, run->payload);
	struct literal separator = { "", 0 };

	for (const struct named_value *flag = source->names; flag < source->names + source->name_count; flag++) {
		if (!left && (s64)flag->value < 0) {
			put_literal(run, conversion, flag->name);
			return;
		}
		if ((left & flag->value) == flag->value && (s64)flag->value > 0) {
			outbuf__put(run->out, separator.text, separator.length);
			put_literal(run, conversion, flag->name);
			separator = source->literal;
			left &= ~flag->value;
		}
	}
	if (left) {
		outbuf__put(run->out, separator.text, separator.length);
		put_prefixed_hex(run->out, left);
	}
}

static void put_symbol(const struct print_run *run, const struct printf_conversion *conversion,
                       const struct text_source *source)
{
	const u64 value = expression__evaluate(source->value, run->payload);

	for (const struct named_value *symbol = source->names; symbol < source->names + source->name_count; symbol++) {
		if (symbol->value == value) {
			put_literal(run, conversion, symbol->name);
			return;
		}
	}
	put_prefixed_hex(run->out, value);
}

static void put_text(const struct print_run *run, const struct printf_conversion *conversion,
                     const struct text_source *source)
{
	switch (source->kind) {
	case TEXT_NOTHING:
		break;
	case TEXT_DUMP:
		put_dump(run, conversion, source);
		break;
	case TEXT_LITERAL:
		put_literal(run, conversion, source->literal);
		break;
	case TEXT_ARRAY: /* one without a size takes the rest of the payload */
		put_payload_string(run, conversion, source->place.offset,
		                   source->place.size ?: run->payload->size - source->place.offset);
		break;
	case TEXT_DYNAMIC:
		put_dynamic(run, conversion, source);
		break;
	case TEXT_POINTER:
		put_pointed_string(run, payload__number(run->payload, source->place));
		break;
	case TEXT_CHOICE:
		put_text(run, conversion,
		         expression__evaluate(source->value, run->payload) ? source->if_true : source->if_false);
		break;
	case TEXT_FLAGS:
		put_flags(run, conversion, source);
		break;
	case TEXT_SYMBOL:
		put_symbol(run, conversion, source);
		break;
	}
}

static void put_function(const struct print_run *run, u64 address, bool with_offset)
{
	u64 start = address;
	const char *name = run->names->function ? run->names->function(run->names->context, address, &start) : NULL;

	if (!name) {
		put_prefixed_hex(run->out, address);
		return;
	}
	outbuf__puts(run->out, name);
	if (with_offset) {
		outbuf__putc(run->out, '+');
		put_prefixed_hex(run->out, address - start);
	}
}

static void put_argument(const struct print_run *run, const struct print_step *step,
                         const struct printf_conversion *conversion)
{
	if (step->text)
		put_text(run, conversion, step->text);
	else if (conversion->extension)
		put_function(run, expression__evaluate(step->number, run->payload),
		             conversion->extension == 'S' || conversion->extension == 'F');
	else
		conversion__put_number(conversion, expression__evaluate(step->number, run->payload), run->out);
}

/* libtraceevent garbles a negative count; here it is as if there were none. */
static void put_counted_argument(const struct print_run *run, const struct print_step *step)
{
	const int count = (int)expression__evaluate(step->count, run->payload);
	struct printf_conversion conversion = step->conversion;

	if (conversion.width_is_argument)
		conversion.width = MIN(MAX(count, 0), CONVERSION_MAX_WIDTH);
	else
		conversion.precision = step->text ? count : MIN(count, CONVERSION_MAX_WIDTH);
	put_argument(run, step, &conversion);
}

void printer__run(const struct print_step *step, const struct payload *payload, const struct address_names *names,
                  struct outbuf *out)
{
	const struct print_run run = { payload, names, out };

	for (; step; step = step->next) {
		outbuf__put(out, step->before.text, step->before.length);
		if (step->count)
			put_counted_argument(&run, step);
		else if (step->text || step->number)
			put_argument(&run, step, &step->conversion);
	}
}
