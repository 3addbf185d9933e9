#include "util/tracepoint/fallback.h"

/* Room for a field's offset, a dynamic offset from there, and the longest array of the widest elements. */
#define COPY_SIZE ((2 + sizeof(u64) + 1) * PAYLOAD_MAX_SIZE)

/* A value that must lie in a range. Without a value, it always fails. */
struct guard {
	const struct expression *value;
	u64 min, max;
	const struct guard *next;
};

struct guard_builder {
	struct arena *arena;
	struct tep_event *event;
	const struct guard *guards;
};

static void require(struct guard_builder *builder, const struct tep_print_arg *arg, u64 min, u64 max)
{
	const struct guard guard = { expression__compile(builder->arena, builder->event, arg), min, max,
		                     builder->guards };

	builder->guards = arena__memdup(builder->arena, &guard, sizeof(guard));
}

static void refuse(struct guard_builder *builder)
{
	require(builder, NULL, 0, 0);
}

static void guard_array(struct guard_builder *builder, const struct tep_print_arg *array,
                        const struct tep_print_arg *count)
{
	const struct tep_format_field *field = NULL;

	if (array && array->type == TEP_PRINT_FIELD)
		field = tep_find_any_field(builder->event, array->field.name);
	else if (array && array->type == TEP_PRINT_DYNAMIC_ARRAY)
		field = array->dynarray.field;
	if (!field)
		refuse(builder);
	else
		require(builder, count, 0, PAYLOAD_MAX_SIZE * sizeof(u64) / MAX(field->elementsize, sizeof(u64)));
}

static void guard_arg(struct guard_builder *builder, const struct tep_print_arg *arg);

static void guard_operator(struct guard_builder *builder, const struct tep_print_arg *arg)
{
	const struct tep_print_arg *left = arg->op.left;

	guard_arg(builder, left);
	guard_arg(builder, arg->op.right);
	if (*arg->op.op == '/' || *arg->op.op == '%') {
		require(builder, arg->op.right, 1, UINT64_MAX);
	} else if (*arg->op.op == '?' && !print_arg__is_choice(arg)) {
		refuse(builder);
	} else if (*arg->op.op == '[') {
		while (left && left->type == TEP_PRINT_TYPE)
			left = left->typecast.item;
		guard_array(builder, left, arg->op.right);
	}
}

static void guard_arg(struct guard_builder *builder, const struct tep_print_arg *arg)
{
	if (!arg) {
		refuse(builder);
		return;
	}
	switch (arg->type) {
	case TEP_PRINT_OP:
		guard_operator(builder, arg);
		break;
	case TEP_PRINT_TYPE:
		guard_arg(builder, arg->typecast.item);
		break;
	case TEP_PRINT_FLAGS:
		guard_arg(builder, arg->flags.field);
		break;
	case TEP_PRINT_SYMBOL:
		guard_arg(builder, arg->symbol.field);
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		guard_arg(builder, arg->hex.size);
		guard_array(builder, arg->hex.field, arg->hex.size);
		break;
	case TEP_PRINT_INT_ARRAY:
		guard_arg(builder, arg->int_array.count);
		guard_arg(builder, arg->int_array.el_size);
		guard_array(builder, arg->int_array.field, arg->int_array.count);
		require(builder, arg->int_array.el_size, 0, sizeof(u64));
		break;
	default:
		break;
	}
}

/* The library hands conversions to printf, so each must be sound and have its arguments. */
static void guard_conversions(struct guard_builder *builder, const char *at, const struct tep_print_arg *arg)
{
	struct printf_conversion conversion;

	while (*(at += strcspn(at, "%\\"))) {
		if (at[1] && (*at == '\\' || at[1] == '%')) {
			at += 2;
			continue;
		}
		at = conversion__parse(&conversion, at + 1);
		if (at && arg && (conversion.width_is_argument != conversion.precision_is_argument)) {
			require(builder, arg, 0, PAYLOAD_MAX_SIZE);
			arg = arg->next;
		}

		/* After a %c, which some versions give no argument, the one that a '*' takes is unknown. */
		if (!at || !arg || (conversion.width_is_argument && conversion.precision_is_argument) ||
		    (conversion.letter == 'c' && strchr(at, '*'))) {
			refuse(builder);
			return;
		}
		arg = arg->next;
	}
}

const struct guard *guards__compile(struct arena *arena, struct tep_event *event)
{
	struct guard_builder builder = { arena, event, NULL };

	if (event->flags & TEP_EVENT_FL_FAILED)
		return NULL;
	if (!event->print_fmt.format || (event->flags & TEP_EVENT_FL_ISBPRINT)) {
		refuse(&builder);
		return builder.guards;
	}
	guard_conversions(&builder, event->print_fmt.format, event->print_fmt.args);
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		guard_arg(&builder, arg);
	return builder.guards;
}

static bool guards__pass(const struct guard *guard, const struct payload *payload)
{
	for (; guard; guard = guard->next) {
		if (!guard->value)
			return false;

		const u64 value = expression__evaluate(guard->value, payload);

		if (value < guard->min || value > guard->max)
			return false;
	}
	return true;
}

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	const struct address_names *names = ((const struct fallback *)context)->names;
	u64 start = *address;
	const char *name = names->function ? names->function(names->context, *address, &start) : NULL;

	*address = start;
	*module = NULL;
	return (char *)name;
}

void fallback__attach(struct fallback *fallback, struct tep_handle *tep)
{
	if (tep_set_function_resolver(tep, resolve_function, fallback))
		out_of_memory();
}

static void print_record(const struct tep_event *event, struct tep_record *record, struct outbuf *out)
{
	struct trace_seq text;

	trace_seq_init(&text);
	tep_print_event(event->tep, &text, record, "%s", TEP_PRINT_INFO);
	if (text.state == TRACE_SEQ__GOOD)
		outbuf__put(out, text.buffer, text.len);
	trace_seq_destroy(&text);
}

bool fallback__print(struct fallback *fallback, struct tep_event *event, const struct guard *guards,
                     const struct payload *payload, const struct address_names *names, struct outbuf *out)
{
	if (!fallback->copy)
		fallback->copy = xcalloc(1, COPY_SIZE);

	const struct payload copy = { fallback->copy, payload->size, payload->swap };
	const u16 type = payload->swap ? bswap_16((u16)event->id) : (u16)event->id;
	struct tep_record record = { .data = fallback->copy, .size = (int)payload->size };

	/* The library picks the format by the payload's first field. */
	memcpy(fallback->copy, payload->bytes, payload->size);
	memcpy(fallback->copy, &type, sizeof(type));
	fallback->names = names;

	const bool safe = guards__pass(guards, &copy);

	if (safe)
		print_record(event, &record, out);
	memset(fallback->copy, 0, payload->size);
	return safe;
}
