#include "util/cli/options.h"

#include "util/base/csv.h"
#include "util/base/text.h"

struct option_parser {
	option_list options;
	char *target;
	char **next, **end;
	option_uses *uses; /* may be NULL */
	struct error *err;
};

static void flatten(option_list *list, const struct option *table, size_t base, const char *group)
{
	for (const struct option *entry = table; entry && entry->kind != OPTION_END; entry++) {
		if (entry->kind == OPTION_INCLUDE)
			flatten(list, entry->included, base + entry->offset, group);
		else if (entry->kind == OPTION_GROUP)
			group = entry->help;
		else if (entry->kind == OPTION_ALIAS)
			vec_push(list, (struct bound_option){ entry - 1, base, 0, entry->long_name, NULL });
		else
			vec_push(list, (struct bound_option){ entry, base, entry->short_name, entry->long_name,
			                                      entry->kind == OPTION_LACKING ? NULL : group });
	}
}

option_list options__flatten(const struct option *table)
{
	option_list list = { 0 };

	flatten(&list, table, 0, "");
	return list;
}

static int bad_value(const struct option *option, const char *value, const char *expected, struct error *err)
{
	if (option->long_name)
		return error__set(err, "--%s expects %s, not '%s'.", option->long_name, expected, value);
	return error__set(err, "-%c expects %s, not '%s'.", option->short_name, expected, value);
}

static int store_int(const struct option *option, int *field, const char *value, struct error *err)
{
	auto_free char *expected = xasprintf("a whole number of at least %d", option->minimum);

	return parse_int(value, field) && *field >= option->minimum ? 0 : bad_value(option, value, expected, err);
}

static int store(const struct option_parser *parser, const struct bound_option *bound, const char *value, bool on)
{
	const struct option *option = bound->option;
	void *field = parser->target + bound->base + option->offset;
	struct error *err = parser->err;

	if (!value && option->kind != OPTION_CALLBACK)
		value = "";
	switch (option->kind) {
	case OPTION_BOOL:
		*(bool *)field = on;
		return 0;
	case OPTION_TRISTATE:
		*(enum tristate *)field = on ? TRISTATE_ON : TRISTATE_OFF;
		return 0;
	case OPTION_VERBOSE:
		log_level.verbose = MAX(log_level.verbose, 0) + 1;
		return 0;
	case OPTION_QUIET:
		log_level.verbose = -1;
		return 0;
	case OPTION_CALLBACK:
		return option->callback(field, value, err);
	case OPTION_UNNEEDED:
		return 0;
	case OPTION_LACKING:
		if (option->long_name)
			return error__set_code(err, OPTIONS_LACKING, "this perf lacks --%s. %s", option->long_name,
			                       option->help);
		return error__set_code(err, OPTIONS_LACKING, "this perf lacks -%c. %s", option->short_name,
		                       option->help);
	case OPTION_INT:
		return store_int(option, field, value, err);
	case OPTION_U64:
		return parse_u64(value, field) ? 0 : bad_value(option, value, "a whole number", err);
	case OPTION_SIZE:
		return parse_size(value, field) ? 0 : bad_value(option, value, "a size such as 512K or 2G", err);
	case OPTION_DOUBLE:
		return parse_double(value, field) ? 0 : bad_value(option, value, "a number", err);
	case OPTION_STRINGS:
		vec_push((string_vec *)field, xstrdup(value));
		return 0;
	case OPTION_SEPARATOR:
		*(const char **)field = csv__separator(value);
		return *value && !strchr(value, '"') ? 0 : bad_value(option, value, "a separator such as a comma", err);
	default:
		*(const char **)field = value;
		return 0;
	}
}

static int take_value(struct option_parser *parser, const struct bound_option *bound, const char *attached, bool on)
{
	const struct option *option = bound->option;
	const bool more = parser->next < parser->end;

	if (attached && option->takes == OPTION_VALUE_NONE)
		return error__set(parser->err, "--%s takes no value.", option->long_name);
	if (attached || option->takes == OPTION_VALUE_NONE || option->takes == OPTION_VALUE_ATTACHED)
		return store(parser, bound, attached, on);
	if (option->takes == OPTION_VALUE_FOLLOWING)
		return store(parser, bound, more && **parser->next != '-' ? *parser->next++ : NULL, on);
	if (more)
		return store(parser, bound, *parser->next++, on);
	if (option->long_name)
		return error__set(parser->err, "--%s needs a value: <%s>.", option->long_name, option->value_name);
	return error__set(parser->err, "-%c needs a value: <%s>.", option->short_name, option->value_name);
}

/* Call it before the option's value is taken. */
static void note_use(const struct option_parser *parser, const struct option *option, bool is_short, bool on)
{
	const struct option_use use = { option, parser->next[-1], is_short, on };

	if (!parser->uses)
		return;
	vec_for_each(earlier, parser->uses) {
		if (earlier->option == option) {
			*earlier = use;
			return;
		}
	}
	vec_push(parser->uses, use);
}

static int parse_short(struct option_parser *parser, const char *letters)
{
	for (; *letters; letters++) {
		const struct bound_option *found = NULL;

		vec_for_each(bound, &parser->options) {
			if (!found && bound->short_name == *letters)
				found = bound;
		}
		if (!found)
			return error__set_code(parser->err, *letters == 'h' ? OPTIONS_HELP_WANTED : 0,
			                       "unknown option '-%c'.", *letters);
		note_use(parser, found->option, true, true);
		if (found->option->takes != OPTION_VALUE_NONE) {
			const bool equals = found->option->takes != OPTION_VALUE_REQUIRED && letters[1] == '=';

			return take_value(parser, found, letters[1] ? letters + 1 + equals : NULL, true);
		}
		if (store(parser, found, NULL, true))
			return -1;
	}
	return 0;
}

/* The spelling that turns a flag off: --no-x for --x, and --x for --no-x. */
static char *opposite_name(const char *name)
{
	return starts_with(name, "no-") ? xstrdup(name + 3) : xasprintf("no-%s", name);
}

char *option_use__name(const struct option_use *use, bool wants_letter)
{
	const struct option *option = use->option;

	if (wants_letter || !option->long_name)
		return xasprintf("-%c", option->short_name);

	auto_free char *opposite = opposite_name(option->long_name);

	return xasprintf("--%s", use->on ? option->long_name : opposite);
}

struct long_match {
	const struct bound_option *bound;
	bool on, exact, yields;
	int candidates;
	bool suggests;
	struct suggestion suggestion;
};

/* Upstream lacks these in some commands that have them here, so they get an abbreviation only if no other does. */
static bool yields_abbreviations(const char *name)
{
	static const char *const names[] = { "baselines",        "bpf-counters",  "field-separator",    "frames",
		                             "full-source-path", "percent-type",  "show-on-off-events", "switch-off",
		                             "switch-on",        "symbol-filter", "unsupported",        "user" };

	return find_word(name, names, ARRAY_SIZE(names)) >= 0;
}

static void try_spelling(struct long_match *match, const struct bound_option *bound, const char *spelling, bool on)
{
	const char *typed = match->suggestion.typed;

	if (bound->option->kind == OPTION_LACKING && strcmp(spelling, typed))
		return;
	if (match->suggests)
		suggestion__consider(&match->suggestion, spelling);
	if (match->exact || !starts_with(spelling, typed))
		return;
	match->exact = !strcmp(spelling, typed);

	const bool yields = yields_abbreviations(bound->long_name);

	if (!match->bound || match->exact || (match->yields && !yields))
		match->candidates = 1;
	else if (yields == match->yields)
		match->candidates += match->bound->option != bound->option || match->on != on;
	else
		return;
	match->yields = yields;
	match->bound = bound;
	match->on = on;
}

static void try_spellings(const struct option_parser *parser, struct long_match *match)
{
	vec_for_each(bound, &parser->options) {
		if (bound->long_name)
			try_spelling(match, bound, bound->long_name, true);
	}
	vec_for_each(bound, &parser->options) {
		if (!match->exact && bound->long_name && option__is_flag(bound->option)) {
			auto_free char *opposite = opposite_name(bound->long_name);

			try_spelling(match, bound, opposite, false);
		}
	}
}

static int find_long(const struct option_parser *parser, const char *name, struct long_match *match)
{
	*match = (struct long_match){ .suggestion.typed = name };
	try_spellings(parser, match);
	if (match->bound && match->candidates == 1)
		return 0;
	if (match->candidates)
		return error__set(parser->err, "'--%s' is the start of several options. Spell it out.", name);
	match->suggests = true;
	try_spellings(parser, match);
	error__format(parser->err, strcmp(name, "help") ? 0 : OPTIONS_HELP_WANTED, "unknown option '--%s'.", name);
	if (*match->suggestion.best)
		error__append(parser->err, " Did you mean '--%s'?", match->suggestion.best);
	return -1;
}

static int parse_long(struct option_parser *parser, const char *argument)
{
	const char *equals = strchr(argument, '=');
	auto_free char *name = xstrndup(argument, strcspn(argument, "="));
	struct long_match match;

	if (find_long(parser, name, &match))
		return -1;
	note_use(parser, match.bound->option, false, match.on);
	return take_value(parser, match.bound, equals ? equals + 1 : NULL, match.on);
}

int options__parse(const struct option *table, void *target, int argc, char **argv, bool stop_at_operand,
                   option_uses *uses, struct error *err)
{
	auto_vec option_list options = options__flatten(table);
	struct option_parser parser = { options, target, argv, argv + argc, uses, err };
	bool only_operands = false;
	int operands = 0, result = 0;

	while (!result && parser.next < parser.end) {
		char *argument = *parser.next++;

		if (only_operands || argument[0] != '-' || !argument[1]) {
			argv[operands++] = argument;
			only_operands |= stop_at_operand;
		} else if (!strcmp(argument, "--")) {
			only_operands = true;
		} else {
			result = argument[1] == '-' ? parse_long(&parser, argument + 2)
			                            : parse_short(&parser, argument + 1);
		}
	}
	argv[operands] = NULL;
	return result ? -1 : operands;
}

int options__set(const struct option *table, void *target, const char *long_name, const char *value, struct error *err)
{
	auto_vec option_list options = options__flatten(table);
	const struct option_parser parser = { .options = options, .target = target, .err = err };
	struct long_match match;
	bool on = true;

	if (find_long(&parser, long_name, &match))
		return -1;
	if (option__is_flag(match.bound->option) && !parse_bool(value, &on))
		return bad_value(match.bound->option, value, "true or false", err);
	return store(&parser, match.bound, value, on == match.on);
}

static void describe(const struct option *option, struct outbuf *out)
{
	const size_t start = out->size, help_column = 34;

	outbuf__puts(out, "    ");
	if (option->short_name)
		outbuf__printf(out, "-%c%s", option->short_name, option->long_name ? ", " : "");
	else
		outbuf__puts(out, "    ");
	if (option->long_name)
		outbuf__printf(out, "--%s", option->long_name);
	if (option->takes == OPTION_VALUE_REQUIRED)
		outbuf__printf(out, " <%s>", option->value_name);
	else if (option->takes != OPTION_VALUE_NONE)
		outbuf__printf(out, "[=<%s>]", option->value_name);

	size_t used = out->size - start;

	if (used + 2 > help_column) {
		outbuf__putc(out, '\n');
		used = 0;
	}
	outbuf__fill(out, ' ', (s64)(help_column - used));
	outbuf__printf(out, "%s\n", option->help);
}

void options__describe(const struct option *table, struct outbuf *out)
{
	auto_vec option_list options = options__flatten(table);

	vec_for_each(first, &options) {
		const char *group = first->group;

		if (group && *group)
			outbuf__printf(out, "%s %s:\n", first == options.items ? "" : "\n", group);
		vec_for_each(bound, &options) {
			if (group && bound->group && !strcmp(bound->group, group)) {
				describe(bound->option, out);
				bound->group = NULL;
			}
		}
	}
}

void options__list(const struct option *table, struct outbuf *out)
{
	auto_vec option_list options = options__flatten(table);

	vec_for_each(bound, &options) {
		if (bound->option->kind == OPTION_LACKING)
			continue;
		if (bound->short_name)
			outbuf__printf(out, "-%c\n", bound->short_name);
		if (bound->long_name)
			outbuf__printf(out, "--%s\n", bound->long_name);
	}
}

const struct option *options__find(const struct option *table, const char *word)
{
	auto_vec option_list options = options__flatten(table);
	auto_free char *name = starts_with(word, "--") ? xstrndup(word + 2, strcspn(word + 2, "=")) : NULL;

	vec_for_each(bound, &options) {
		if (name ? bound->long_name && !strcmp(bound->long_name, name)
		         : bound->short_name && bound->short_name == word[1])
			return bound->option;
	}
	return NULL;
}

bool options__takes_next_word(const struct option *table, const char *argument)
{
	const struct option *option = options__find(table, argument);

	return option && option->takes == OPTION_VALUE_REQUIRED &&
	       (argument[1] == '-' ? !strchr(argument, '=') : !argument[2]);
}
