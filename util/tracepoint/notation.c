#include "util/tracepoint/notation.h"

#include "util/tracepoint/conversion.h"
#include "util/tracepoint/expression.h"

struct notation {
	struct printf_conversion conversion;
	bool follows_0x;
};

static bool is_field(const struct tep_print_arg *arg, const char *field)
{
	while (arg && arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	return arg && arg->type == TEP_PRINT_FIELD && arg->field.name && !strcmp(arg->field.name, field);
}

const struct notation *notation__find(struct arena *arena, const struct tep_event *event, const char *field)
{
	const char *format = event->flags & TEP_EVENT_FL_FAILED ? NULL : event->print_fmt.format;
	const struct tep_print_arg *arg = event->print_fmt.args;

	for (const char *at = format; at && arg && (at = strchr(at, '%'));) {
		struct notation notation = { .follows_0x = at - format >= 2 && !strncmp(at - 2, "0x", 2) };
		const struct printf_conversion *conversion = &notation.conversion;

		if (at[1] == '%') {
			at += 2;
			continue;
		}
		at = conversion__parse(&notation.conversion, at + 1);
		if (!at)
			break;

		const int stars = conversion->width_is_argument + conversion->precision_is_argument;

		if (!stars && is_field(arg, field) && strchr("diuxXo", conversion->letter))
			return arena__memdup(arena, &notation, sizeof(notation));
		for (int taken = 0; arg && taken <= stars; taken++)
			arg = arg->next;
	}
	return NULL;
}

void field__format_number(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	const u64 value = field__number(field, sample);

	if (field->notation) {
		outbuf__puts(out, field->notation->follows_0x ? "0x" : "");
		conversion__put_number(&field->notation->conversion, value, out);
	} else if (field->is_pointer || !strcmp(field->type, "unsigned long")) {
		outbuf__puts(out, "0x");
		outbuf__put_hex(out, value, 0, ' ');
	} else if (field->is_signed) {
		outbuf__put_signed(out, (s64)value, 0);
	} else {
		outbuf__put_unsigned(out, value, 0, ' ');
	}
}
