#include <ctype.h>

#include "util/base/text.h"
#include "util/tracepoint/printer.h"

struct compiler {
	struct arena *arena;
	struct tep_event *event;
	const struct tep_print_arg *next_arg;
};

static struct literal literal(const char *text)
{
	return (struct literal){ text ?: "", text ? strlen(text) : 0 };
}

static const struct expression *compile_number(const struct compiler *compiler, const struct tep_print_arg *arg)
{
	return expression__compile(compiler->arena, compiler->event, arg);
}

/* An enum constant that the kernel left unexpanded is -1, except for a few that libtraceevent knows by name. */
static bool compile_names(const struct compiler *compiler, const struct tep_print_flag_sym *list,
                          struct text_source *source)
{
	for (const struct tep_print_flag_sym *item = list; item; item = item->next)
		source->name_count++;

	struct named_value *name = arena__alloc(compiler->arena, source->name_count * sizeof(*name));

	source->names = name;
	for (const struct tep_print_flag_sym *item = list; item; item = item->next) {
		if (!item->value || ends_with(item->value, "_SOFTIRQ") || ends_with(item->value, "RESTART"))
			return false;
		name->value = isdigit((u8)*item->value) ? strtoull(item->value, NULL, 0) : UINT64_MAX;
		name++->name = literal(item->str);
	}
	return source->value;
}

static void locate(struct text_source *source, const struct tep_format_field *field)
{
	source->place = field__place(field);
	source->base = field->flags & TEP_FIELD_IS_RELATIVE ? source->place.offset + source->place.size : 0;
}

static bool compile_field(const struct compiler *compiler, const char *name, bool dynamic, struct text_source *source)
{
	const struct tep_format_field *field = tep_find_any_field(compiler->event, name);

	if (!field)
		return false;
	locate(source, field);
	if (dynamic)
		source->kind = TEXT_DYNAMIC;
	else if (!(field->flags & TEP_FIELD_IS_ARRAY) && field->size == tep_get_long_size(compiler->event->tep))
		source->kind = TEXT_POINTER;
	else
		source->kind = TEXT_ARRAY;
	return true;
}

static const struct text_source *compile_text(const struct compiler *compiler, const struct tep_print_arg *arg)
{
	struct text_source *source = arena__zalloc(compiler->arena, sizeof(*source));

	if (!arg)
		return NULL;
	switch (arg->type) {
	case TEP_PRINT_ATOM:
		source->kind = TEXT_LITERAL;
		source->literal = literal(arg->atom.atom);
		return source;
	case TEP_PRINT_TYPE: /* NULL, as the kernel expands it */
		return ends_with(arg->typecast.type, "*") && arg->typecast.item &&
		                       arg->typecast.item->type == TEP_PRINT_ATOM
		               ? source
		               : NULL;
	case TEP_PRINT_FIELD:
		return compile_field(compiler, arg->field.name, false, source) ? source : NULL;
	case TEP_PRINT_STRING:
		return compile_field(compiler, arg->string.string, true, source) ? source : NULL;
	case TEP_PRINT_FLAGS:
		source->kind = TEXT_FLAGS;
		source->literal = literal(arg->flags.delim);
		source->value = compile_number(compiler, arg->flags.field);
		return compile_names(compiler, arg->flags.flags, source) ? source : NULL;
	case TEP_PRINT_SYMBOL:
		source->kind = TEXT_SYMBOL;
		source->value = compile_number(compiler, arg->symbol.field);
		return compile_names(compiler, arg->symbol.symbols, source) ? source : NULL;
	default:
		if (!print_arg__is_choice(arg))
			return NULL;
		source->kind = TEXT_CHOICE;
		source->value = compile_number(compiler, arg->op.left);
		source->if_true = compile_text(compiler, arg->op.right->op.left);
		source->if_false = compile_text(compiler, arg->op.right->op.right);
		return source->value && source->if_true && source->if_false ? source : NULL;
	}
}

static const struct tep_print_arg *take_arg(struct compiler *compiler)
{
	const struct tep_print_arg *arg = compiler->next_arg;

	compiler->next_arg = arg ? arg->next : NULL;
	return arg;
}

static bool compile_arguments(struct compiler *compiler, struct print_step *step)
{
	const struct printf_conversion *conversion = &step->conversion;

	/* Whether %c takes an argument depends on the library's version. */
	if (conversion->letter == 'c' || (conversion->extension && !strchr("sSfF", conversion->extension)))
		return false;
	if (conversion->width_is_argument && conversion->precision_is_argument)
		return false;
	if (conversion->width_is_argument || conversion->precision_is_argument) {
		step->count = compile_number(compiler, take_arg(compiler));
		if (!step->count)
			return false;
	}
	if (conversion->letter == 's')
		step->text = compile_text(compiler, take_arg(compiler));
	else
		step->number = compile_number(compiler, take_arg(compiler));
	return step->text || step->number;
}

static char unescape(char letter)
{
	return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
}

/* Returns the '%' of the next conversion, or the end. */
static const char *compile_literal(const struct compiler *compiler, const char *at, struct literal *result)
{
	auto_outbuf struct outbuf text = { 0 };

	for (; *at && (*at != '%' || at[1] == '%'); at++) {
		if (*at == '\\' && at[1])
			outbuf__putc(&text, unescape(*++at));
		else
			outbuf__putc(&text, *at == '%' ? *++at : *at);
	}
	*result = literal(arena__strdup(compiler->arena, outbuf__string(&text)));
	return at;
}

static bool is_listed_in_hex(const struct tep_format_field *field)
{
	const bool is_signed = field->flags & TEP_FIELD_IS_SIGNED;

	return (field->flags & TEP_FIELD_IS_POINTER) ||
	       ((field->flags & TEP_FIELD_IS_LONG) && (!is_signed || field->size == 4));
}

static void compile_listed_field(struct arena *arena, const struct tep_format_field *field, struct print_step *step)
{
	const bool is_array = field->flags & TEP_FIELD_IS_ARRAY, in_hex = !is_array && is_listed_in_hex(field);
	auto_free char *label = xasprintf(" %s=%s", field->name, in_hex ? "0x" : "");
	const char *format = in_hex ? "llx" : "llu";

	if (!in_hex && !is_array && (field->flags & TEP_FIELD_IS_SIGNED))
		format = field->size == 1 ? "hhd" : field->size == 2 ? "2hd" : field->size == 4 ? "d" : "lld";
	conversion__parse(&step->conversion, format);
	step->before = literal(arena__strdup(arena, label));
	if (!is_array) {
		step->number = expression__of_field(arena, field);
		return;
	}

	struct text_source dump = {
		TEXT_DUMP,
		.is_dynamic = field->flags & TEP_FIELD_IS_DYNAMIC,
		.is_string = field->flags & TEP_FIELD_IS_STRING,
	};

	locate(&dump, field);
	step->text = arena__memdup(arena, &dump, sizeof(dump));
}

const struct print_step *printer__compile_field_list(struct arena *arena, const struct tep_event *event)
{
	struct print_step *first = arena__zalloc(arena, sizeof(*first)), *last = first;

	first->before = literal("[FAILED TO PARSE]");
	for (const struct tep_format_field *field = event->format.fields; field; field = field->next) {
		struct print_step *step = arena__zalloc(arena, sizeof(*step));

		compile_listed_field(arena, field, step);
		last->next = step;
		last = step;
	}
	return first;
}

const struct print_step *printer__compile(struct arena *arena, struct tep_event *event)
{
	struct compiler compiler = { arena, event, event->print_fmt.args };
	const struct print_step *first, **link = &first;
	const char *at = event->print_fmt.format;

	/* A bprint payload brings a format of its own, which nothing has checked. */
	if (!at || (event->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT)))
		return printer__compile_field_list(arena, event);
	do {
		struct print_step *step = arena__zalloc(arena, sizeof(*step));

		*link = step;
		link = &step->next;
		at = compile_literal(&compiler, at, &step->before);
		if (*at) {
			at = conversion__parse(&step->conversion, at + 1);
			if (!at || !compile_arguments(&compiler, step))
				return NULL;
		}
	} while (*at);
	return first;
}
