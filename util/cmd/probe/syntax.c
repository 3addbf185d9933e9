#include "util/cmd/probe/syntax.h"

#include <ctype.h>

#include "util/base/text.h"

#define BLANKS " \t\n\r\f\v"
#define DIGITS "0123456789"

struct probe_parser {
	const char *at;
	struct arena *arena;
	struct error *err;
};

size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (text[length] == '_' ||
	       (isascii(text[length]) && (length ? isalnum(text[length]) : isalpha(text[length]))))
		length++;
	return length;
}

static bool accept(struct probe_parser *parser, const char *text)
{
	const char *rest = after_prefix(parser->at, text);

	parser->at = rest ?: parser->at;
	return rest;
}

static const char *take(struct probe_parser *parser, size_t length)
{
	parser->at += length;
	return arena__strndup(parser->arena, parser->at - length, length);
}

static bool at_word_end(const struct probe_parser *parser)
{
	return strchr(BLANKS, *parser->at);
}

static int take_number(struct probe_parser *parser, const char *what, u64 limit, u64 *number)
{
	const size_t length = starts_with(parser->at, "0x") ? 2 + strspn(parser->at + 2, DIGITS "abcdefABCDEF")
	                                                    : strspn(parser->at, DIGITS);
	const char *start = parser->at;

	if (!parse_u64(take(parser, length), number) || *number > limit)
		return error__set(parser->err, "expected %s at '%s'", what, start);
	return 0;
}

struct name {
	struct name_pattern pattern;
	bool looks_like_file;
};

/* Punctuation belongs to a name inside brackets and quotes, after a backslash, and in an operator's name. */
static int take_name(struct probe_parser *parser, struct name *name)
{
	char *const text = arena__alloc(parser->arena, strlen(parser->at) + 1), *to = text;
	const char *at = parser->at;
	bool in_quotes = false;
	int depth = 0;

	*name = (struct name){ .pattern.text = text };
	if (signature_length(at)) {
		name->pattern.text = take(parser, signature_length(at));
		return 0;
	}
	while (*at) {
		const bool is_plain = !in_quotes && !depth;
		const size_t kept = starts_with(at, "::") || (depth && starts_with(at, "->")) ? 2
		                    : is_plain && (to == text || to[-1] == ':')               ? operator_name_length(at)
		                                                                              : 0;

		if (kept) {
			to = mempcpy(to, at, kept);
			at += kept;

			/* As in "operator<< <int>". */
			if (starts_with(at, " <"))
				*to++ = *at++;
		} else if (*at == '"') {
			in_quotes = !in_quotes;
			at++;
		} else if (*at == '\\' && at[1]) {
			*to++ = at[1];
			at += 2;
		} else if (is_plain && strchr(BLANKS "@+%:;=", *at)) {
			break;
		} else {
			name->pattern.is_glob |= is_plain && strchr("*?[", *at) && !starts_with(at, "[abi:");
			name->looks_like_file |= is_plain && strchr("./", *at);
			depth += in_quotes ? 0 : strchr("<([{", *at) ? 1 : depth && strchr(">)]}", *at) ? -1 : 0;
			*to++ = *at++;
		}
	}
	*to = '\0';
	parser->at = at;
	return in_quotes || depth ? error__set(parser->err, "a %s is not closed", in_quotes ? "quote" : "bracket") : 0;
}

static int take_file(struct probe_parser *parser, struct probe_point *point)
{
	const bool is_quoted = accept(parser, "\"");
	size_t length = strcspn(parser->at, is_quoted ? "\"" : BLANKS ":;%");

	/* A plus may be part of a name, as in x.c++, unless a number follows. */
	for (size_t i = 0; !is_quoted && i < length; i++) {
		if (parser->at[i] == '+' && isdigit((u8)parser->at[i + 1]))
			length = i;
	}
	if (point->file)
		return error__set(parser->err, "it names two source files");
	point->file = take(parser, length);
	if (!length || (is_quoted && !accept(parser, "\"")))
		return error__set(parser->err, "expected the name of a source file after '@'");
	return 0;
}

static int take_suffix(struct probe_parser *parser, struct probe_point *point)
{
	const enum point_kind earlier = point->kind;
	int result = 0;

	if (accept(parser, "@"))
		return take_file(parser, point);
	if (accept(parser, "%return")) {
		point->kind = POINT_RETURN;
	} else if (accept(parser, "+")) {
		point->kind = POINT_OFFSET;
		result = take_number(parser, "an offset in bytes", UINT32_MAX, &point->number);
	} else if (accept(parser, ":")) {
		point->kind = POINT_LINE;
		result = take_number(parser, "a line number", INT32_MAX, &point->number);
	} else if (accept(parser, ";")) {
		point->kind = POINT_TEXT;
		point->line_glob = take(parser, strcspn(parser->at, BLANKS));
		result = *point->line_glob ? 0 : error__set(parser->err, "expected the text of a line after ';'");
	} else if (*parser->at == '=') {
		return error__set(parser->err, "the name of an event or group has only letters, digits and "
		                               "underscores, and starts with no digit");
	} else {
		return error__set(parser->err, "expected @FILE, +OFFSET, :LINE, ;TEXT or %%return at '%s'", parser->at);
	}
	if (!result && earlier != POINT_ENTRY)
		return error__set(parser->err, "only one of +OFFSET, :LINE, ;TEXT and %%return can be given");
	return result;
}

static bool starts_marker(const char *text)
{
	const char *colon = text + strcspn(text, BLANKS ":");

	return *text == '%' ||
	       (starts_with(text, "sdt_") && *colon == ':' && colon[1] != ':' && !isdigit((u8)colon[1]));
}

static int take_marker(struct probe_parser *parser, struct probe_point *point)
{
	accept(parser, "%");
	point->kind = POINT_MARKER;
	point->name = (struct name_pattern){ take(parser, strcspn(parser->at, BLANKS ":@")), true };
	if (accept(parser, ":")) {
		point->provider = after_prefix(point->name.text, "sdt_") ?: point->name.text;
		point->name.text = take(parser, strcspn(parser->at, BLANKS "@"));
	}
	if (accept(parser, "@"))
		point->file = take(parser, strcspn(parser->at, BLANKS));
	return *point->name.text ? 0 : error__set(parser->err, "expected a marker, as in %%sdt_PROVIDER:NAME");
}

bool probe_point__names_marker(const struct probe_point *point, const char *provider, const char *name)
{
	return name_pattern__match(&(struct name_pattern){ point->provider ?: "*", true }, provider) &&
	       name_pattern__match(&point->name, name);
}

static int take_place(struct probe_parser *parser, struct probe_point *point)
{
	struct name name;

	if (take_name(parser, &name))
		return -1;
	while (!at_word_end(parser)) {
		if (take_suffix(parser, point))
			return -1;
	}

	const bool by_line = point->kind == POINT_LINE || point->kind == POINT_TEXT;

	if (by_line && name.looks_like_file && !point->file)
		point->file = name.pattern.text;
	else if (*name.pattern.text)
		point->name = name.pattern;
	if (!point->name.text && !(by_line && point->file))
		return error__set(parser->err, "expected a function, or a file and a line");
	if (!point->name.text && point->kind == POINT_LINE && !point->number)
		return error__set(parser->err, "the lines of a file are counted from 1");
	if (point->kind == POINT_ENTRY && !point->file && starts_with(name.pattern.text, "0x") &&
	    parse_u64(name.pattern.text, &point->number))
		point->kind = POINT_ADDRESS;
	return 0;
}

static int take_event(struct probe_parser *parser, struct probe_request *request)
{
	const size_t first = identifier_length(parser->at);
	const size_t second = first && parser->at[first] == ':' ? identifier_length(parser->at + first + 1) : 0;

	if (!first || parser->at[second ? first + 1 + second : first] != '=' || operator_name_length(parser->at))
		return 0;
	if (MAX(first, second) > LONGEST_EVENT_NAME)
		return error__set(parser->err, "the name of an event or group has at most %d characters",
		                  LONGEST_EVENT_NAME);
	if (second) {
		request->group = take(parser, first);
		accept(parser, ":");
	}
	request->event = take(parser, second ?: first);
	accept(parser, "=");
	return 0;
}

static int take_step(struct probe_parser *parser, struct probe_step *step)
{
	u64 index;

	*step = (struct probe_step){ 0 };
	if (accept(parser, "->") || accept(parser, ".")) {
		/* Rust's debug information calls a tuple's field 0 "__0". */
		const size_t digits = strspn(parser->at, DIGITS);
		auto_free char *name =
			xasprintf("%s%s", digits ? "__" : "", take(parser, digits ?: identifier_length(parser->at)));

		step->member = arena__strdup(parser->arena, name);
		return *name ? 0 : error__set(parser->err, "expected the name of a member at '%s'", parser->at);
	}
	if (!accept(parser, "["))
		return error__set(parser->err, "expected ->MEMBER, .MEMBER, [INDEX] or :TYPE at '%s'", parser->at);

	const bool is_negative = accept(parser, "-");

	if (take_number(parser, "a constant index", INT32_MAX, &index))
		return -1;
	step->index = is_negative ? -(s64)index : (s64)index;
	return accept(parser, "]") ? 0 : error__set(parser->err, "a bracket is not closed");
}

static int take_variable(struct probe_parser *parser, struct probe_argument *argument)
{
	const char *const start = parser->at, *end = start + (*start == '$');
	struct probe_step *steps = arena__alloc(parser->arena, strlen(start) * sizeof(*steps));

	while (identifier_length(end) && starts_with(end + identifier_length(end), "::"))
		end += identifier_length(end) + 2;
	if (!identifier_length(end))
		return error__set(parser->err, "expected a variable at '%s'", start);
	argument->variable = take(parser, (size_t)(end - start) + identifier_length(end));
	argument->steps = steps;
	while (*parser->at && !strchr(":@", *parser->at)) {
		if (take_step(parser, &steps[argument->step_count++]))
			return -1;
	}
	argument->expression = arena__strndup(parser->arena, start, (size_t)(parser->at - start));
	argument->in_user_memory = accept(parser, "@user");
	if (accept(parser, ":")) {
		const size_t suffix = ends_with(parser->at, "@user") ? strlen("@user") : 0;

		argument->type = take(parser, strlen(parser->at) - suffix);
		argument->in_user_memory |= accept(parser, "@user");
		if (!*argument->type)
			return error__set(parser->err, "expected a type after '%s:'", argument->expression);
	}
	return *parser->at ? error__set(parser->err, "expected :TYPE or @user at '%s'", parser->at) : 0;
}

static void take_raw(struct probe_parser *parser, struct probe_argument *argument)
{
	const char *colon = strrchr(parser->at, ':');

	argument->kind = ARGUMENT_RAW;
	argument->expression =
		take(parser, colon && !strchr(colon, '"') ? (size_t)(colon - parser->at) : strlen(parser->at));
	argument->type = accept(parser, ":") ? parser->at : NULL;
}

/* The parser holds one word. */
static int take_argument(struct probe_parser *parser, struct probe_argument *argument)
{
	const size_t length = identifier_length(parser->at);

	*argument = (struct probe_argument){ 0 };
	if (length && parser->at[length] == '=') {
		if (length > LONGEST_ARGUMENT_NAME)
			return error__set(parser->err, "the name of an argument has at most %d characters",
			                  LONGEST_ARGUMENT_NAME);
		argument->name = take(parser, length);
		accept(parser, "=");
	}

	const char *result_path = after_prefix(parser->at, "$retval");

	if (starts_with(parser->at, "$params") || starts_with(parser->at, "$vars")) {
		argument->kind = starts_with(parser->at, "$vars") ? ARGUMENT_LOCALS : ARGUMENT_PARAMETERS;
		argument->expression = take(parser, 1 + identifier_length(parser->at + 1));
		if (argument->name || *parser->at ||
		    (strcmp(argument->expression, "$params") && strcmp(argument->expression, "$vars")))
			return error__set(parser->err, "$params and $vars stand alone, without a name, member or type");
		return 0;
	}
	if (!*parser->at || !strchr("%@$+-\\", *parser->at) || (result_path && *result_path && *result_path != ':'))
		return take_variable(parser, argument);
	take_raw(parser, argument);
	return 0;
}

static int take_request(struct probe_parser *parser, struct probe_request *request)
{
	struct probe_argument arguments[MAX_PROBE_ARGUMENTS];
	size_t count = 0;

	parser->at += strspn(parser->at, BLANKS);
	if (take_event(parser, request))
		return -1;

	const char *start = parser->at;

	if (starts_marker(start) ? take_marker(parser, &request->point) : take_place(parser, &request->point))
		return -1;
	request->point.text = arena__strndup(parser->arena, start, (size_t)(parser->at - start));
	while (*(parser->at += strspn(parser->at, BLANKS))) {
		struct probe_parser word = *parser;

		if (count == MAX_PROBE_ARGUMENTS)
			return error__set(parser->err, "a probe has at most %d arguments", MAX_PROBE_ARGUMENTS);
		word.at = take(parser, strcspn(parser->at, BLANKS));
		if (take_argument(&word, &arguments[count]))
			return -1;
		if (starts_with(arguments[count++].expression, "$retval") && request->point.kind != POINT_RETURN)
			return error__set(parser->err, "$retval needs FUNC%%return");
	}
	request->arguments = arena__memdup(parser->arena, arguments, count * sizeof(*arguments));
	request->argument_count = count;
	return 0;
}

static int blame(const char *text, const struct error *reason, struct error *err)
{
	return error__set(err, "cannot understand '%.500s': %.1000s. See 'perf help probe'.", text, reason->text);
}

int probe_request__parse(struct probe_request *request, const char *text, struct arena *arena, struct error *err)
{
	struct error reason;

	*request = (struct probe_request){ 0 };
	return take_request(&(struct probe_parser){ text, arena, &reason }, request) ? blame(text, &reason, err) : 0;
}

int probe_point__parse_function(struct probe_point *point, const char *text, struct arena *arena, struct error *err)
{
	struct error reason;
	struct probe_parser parser = { trim(arena__strdup(arena, text)), arena, &reason };

	*point = (struct probe_point){ .text = parser.at };
	if (take_place(&parser, point))
		return blame(text, &reason, err);
	return *parser.at || point->kind != POINT_ENTRY
	               ? error__set(err, "'%s' is not one function. Write FUNC or FUNC@FILE.", text)
	               : 0;
}

static int take_range(struct probe_parser *parser, struct source_range *range)
{
	struct probe_point *point = &range->point;
	u64 first = 0, last = INT32_MAX, count = 0;
	struct name name;

	if (take_name(parser, &name) || (accept(parser, "@") && take_file(parser, point)))
		return -1;
	if (name.looks_like_file && !point->file)
		point->file = name.pattern.text;
	else if (*name.pattern.text)
		point->name = name.pattern;
	if (!point->file && !point->name.text)
		return error__set(parser->err, "expected a function or a file");
	if (accept(parser, ":")) {
		if (take_number(parser, "a line number", INT32_MAX, &first))
			return -1;
		if (accept(parser, "+")) {
			if (take_number(parser, "a number of lines", INT32_MAX, &count))
				return -1;
			last = first + count - 1;
		} else if (accept(parser, "-") && take_number(parser, "a line number", INT32_MAX, &last)) {
			return -1;
		}
	}
	if (*parser->at)
		return error__set(parser->err, "expected :LINE, :LINE+COUNT or :LINE-LINE at '%s'", parser->at);
	if (last + 1 <= first)
		return error__set(parser->err, "the range holds no line");
	range->first = (u32)first;
	range->last = (u32)last;
	return 0;
}

int source_range__parse(struct source_range *range, const char *text, struct arena *arena, struct error *err)
{
	struct error reason;

	*range = (struct source_range){ .point.text = arena__strdup(arena, text) };
	return take_range(&(struct probe_parser){ text, arena, &reason }, range) ? blame(text, &reason, err) : 0;
}
