#include "util/tracepoint/value-names.h"

#include <ctype.h>
#include <event-parse.h>

struct value_name_visitor {
	const struct tracepoint *tracepoint;
	value_name_fn *visit;
	void *context;
};

static const char *first_field(const struct tep_print_arg *arg)
{
	if (arg && arg->type == TEP_PRINT_TYPE)
		return first_field(arg->typecast.item);
	if (arg && arg->type == TEP_PRINT_OP)
		return first_field(arg->op.left) ?: first_field(arg->op.right);
	return arg && arg->type == TEP_PRINT_FIELD ? arg->field.name : NULL;
}

static void visit_list(const struct value_name_visitor *visitor, const struct tep_print_arg *subject,
                       const char *delimiter, const struct tep_print_flag_sym *item)
{
	struct value_name value = { visitor->tracepoint, first_field(subject), delimiter, NULL, 0 };

	for (; value.field && item; item = item->next) {
		/* An enum constant that the kernel left unexpanded has no known value. */
		if (!item->str || !item->value || !(isdigit((u8)*item->value) || *item->value == '-'))
			continue;
		value.name = item->str;
		value.value = strtoull(item->value, NULL, 0);
		visitor->visit(visitor->context, &value);
	}
}

static void visit_argument(const struct value_name_visitor *visitor, const struct tep_print_arg *arg)
{
	if (!arg)
		return;
	if (arg->type == TEP_PRINT_FLAGS) {
		visit_list(visitor, arg->flags.field, arg->flags.delim ?: "", arg->flags.flags);
	} else if (arg->type == TEP_PRINT_SYMBOL) {
		visit_list(visitor, arg->symbol.field, NULL, arg->symbol.symbols);
	} else if (arg->type == TEP_PRINT_TYPE) {
		visit_argument(visitor, arg->typecast.item);
	} else if (arg->type == TEP_PRINT_OP) {
		visit_argument(visitor, arg->op.left);
		visit_argument(visitor, arg->op.right);
	}
}

void value_names__visit(const struct tracepoint *tracepoint, const struct tep_event *event, value_name_fn *visit,
                        void *context)
{
	const struct value_name_visitor visitor = { tracepoint, visit, context };

	if (event->flags & TEP_EVENT_FL_FAILED)
		return;
	for (const struct tep_print_arg *arg = event->print_fmt.args; arg; arg = arg->next)
		visit_argument(&visitor, arg);
}
