#include "util/event-parse/syntax.h"

#include "util/base/text.h"

#define SPACES " \t\r\n"
#define WORD_ENDS ",:/{}" SPACES

struct scanner {
	const char *at;
	struct arena *arena;
	struct error *err;
};

static void skip_spaces(struct scanner *scanner)
{
	scanner->at += strspn(scanner->at, SPACES);
}

static bool accept(struct scanner *scanner, char wanted)
{
	const bool found = *scanner->at == wanted;

	scanner->at += found;
	return found;
}

static bool accept_spaced(struct scanner *scanner, char wanted)
{
	skip_spaces(scanner);
	return accept(scanner, wanted);
}

static const char *take(struct scanner *scanner, size_t length)
{
	scanner->at += length;
	return arena__strndup(scanner->arena, scanner->at - length, length);
}

static const char *text_since(const struct scanner *scanner, const char *start)
{
	return arena__strndup(scanner->arena, start, (size_t)(scanner->at - start));
}

static int expected(const struct scanner *scanner, const char *what)
{
	if (!*scanner->at)
		return error__set(scanner->err, "expected %s at the end. 'perf help events' shows the syntax.", what);
	return error__set(scanner->err, "expected %s at '%.80s'. 'perf help events' shows the syntax.", what,
	                  scanner->at);
}

static int take_word(struct scanner *scanner, const char *ends, const char *what, const char **word)
{
	*word = take(scanner, strcspn(scanner->at, ends));
	return **word ? 0 : expected(scanner, what);
}

static int take_value(struct scanner *scanner, const char **value)
{
	if (!accept_spaced(scanner, '\''))
		return take_word(scanner, ",/" SPACES, "a value", value);
	if (take_word(scanner, "'", "a value", value))
		return -1;
	return accept(scanner, '\'') ? 0 : expected(scanner, "a closing quote");
}

static int take_terms(struct scanner *scanner, struct term **link)
{
	skip_spaces(scanner);
	if (!*scanner->at || *scanner->at == '/')
		return 0;
	do {
		struct term *term = *link = arena__zalloc(scanner->arena, sizeof(*term));

		skip_spaces(scanner);
		if (take_word(scanner, ",/={}" SPACES, "a term", &term->name) ||
		    (accept_spaced(scanner, '=') && take_value(scanner, &term->value)))
			return -1;
		link = &term->next;
	} while (accept_spaced(scanner, ','));
	return 0;
}

/* Modifiers need no colon after a closing slash. */
static int take_terms_and_modifiers(struct scanner *scanner, struct event_syntax *event)
{
	if (accept(scanner, '/')) {
		const char *start = scanner->at;

		if (take_terms(scanner, &event->terms))
			return -1;
		event->term_text = text_since(scanner, start);
		if (!accept(scanner, '/'))
			return expected(scanner, "the '/' that closes the terms");
		event->modifiers = take(scanner, strcspn(scanner->at, WORD_ENDS));
	}
	if (!*event->modifiers && accept(scanner, ':'))
		return take_word(scanner, WORD_ENDS, "modifiers", &event->modifiers);
	return 0;
}

/* "::" joins the parts of a C++ symbol, and libpfm4's PMU to its event. */
static size_t scoped_word_length(const char *text)
{
	size_t length = strcspn(text, WORD_ENDS);

	while (starts_with(text + length, "::"))
		length += 2 + strcspn(text + length + 2, WORD_ENDS);
	return length;
}

static int take_breakpoint(struct scanner *scanner, struct event_syntax *event)
{
	const size_t length = scoped_word_length(scanner->at);

	if (!length)
		return expected(scanner, "an address or a symbol");
	event->is_breakpoint = true;
	event->name = take(scanner, length);
	if (*scanner->at == '/' && strspn(scanner->at + 1, "0123456789") && accept(scanner, '/'))
		event->length = take(scanner, strcspn(scanner->at, WORD_ENDS));
	if (*scanner->at == ':' && strspn(scanner->at + 1, "rwx") && accept(scanner, ':'))
		event->access = take(scanner, strcspn(scanner->at, WORD_ENDS));
	return 0;
}

/* A vendor event has any number of attributes. The last word is left to be the modifiers. */
static size_t qualifier_length(const char *text)
{
	size_t length = strcspn(text, WORD_ENDS);

	while (text[length] == ':') {
		const size_t longer = length + 1 + strcspn(text + length + 1, WORD_ENDS);

		if (text[longer] != ':' && text[longer] != '/')
			break;
		length = longer;
	}
	return length;
}

static int take_name(struct scanner *scanner, struct event_syntax *event)
{
	if (!strcspn(scanner->at, WORD_ENDS))
		return expected(scanner, "an event");
	event->name = take(scanner, scoped_word_length(scanner->at));
	if (!accept(scanner, ':'))
		return 0;
	if (!strcmp(event->name, "mem"))
		return take_breakpoint(scanner, event);
	if (!strcspn(scanner->at, WORD_ENDS))
		return expected(scanner, "modifiers or a tracepoint");
	event->qualifier = take(scanner, qualifier_length(scanner->at));
	return 0;
}

static int take_event(struct scanner *scanner, struct event_syntax **link)
{
	struct event_syntax *event = *link = arena__zalloc(scanner->arena, sizeof(*event));

	skip_spaces(scanner);

	const char *start = scanner->at;

	event->modifiers = "";
	if (take_name(scanner, event) || take_terms_and_modifiers(scanner, event))
		return -1;
	event->text = text_since(scanner, start);
	return 0;
}

static int take_group(struct scanner *scanner, struct group_syntax *group)
{
	skip_spaces(scanner);

	const size_t name_length = strcspn(scanner->at, WORD_ENDS);
	struct event_syntax **link = &group->events;

	group->modifiers = "";
	group->braced = scanner->at[name_length] == '{';
	if (!group->braced)
		return take_event(scanner, link);
	group->name = name_length ? take(scanner, name_length) : NULL;
	accept(scanner, '{');
	do {
		if (take_event(scanner, link))
			return -1;
		link = &(*link)->next;
	} while (accept_spaced(scanner, ','));
	if (!accept(scanner, '}'))
		return expected(scanner, "',' or '}'");
	return accept(scanner, ':') ? take_word(scanner, WORD_ENDS, "modifiers", &group->modifiers) : 0;
}

int syntax__parse_events(struct arena *arena, const char *text, struct group_syntax **groups, struct error *err)
{
	struct scanner scanner = { text, arena, err };

	do {
		*groups = arena__zalloc(arena, sizeof(**groups));
		if (take_group(&scanner, *groups))
			return -1;
		groups = &(*groups)->next;
	} while (accept_spaced(&scanner, ','));
	return *scanner.at ? expected(&scanner, "','") : 0;
}

int syntax__parse_terms(struct arena *arena, const char *text, struct term **terms, struct error *err)
{
	struct scanner scanner = { text, arena, err };

	*terms = NULL;
	if (take_terms(&scanner, terms))
		return -1;
	return *scanner.at ? expected(&scanner, "','") : 0;
}
