#include "util/cmd/probe/filter.h"

#include <fnmatch.h>

#define DEEPEST_FILTER 64
#define LONGEST_GLOB 1024

struct filter_parser {
	const char *at, *name, *other_name;
	int depth;
	bool failed;
};

static bool accept(struct filter_parser *reading, char sign)
{
	reading->at += strspn(reading->at, " \t");
	return *reading->at == sign && *reading->at++;
}

static bool read_glob(struct filter_parser *reading)
{
	const char *start = reading->at;
	char glob[LONGEST_GLOB];

	for (const char *at = start; *at && !strchr(" \t&|()", *at); reading->at = ++at)
		at += *at == '\\' && at[1];

	const size_t length = (size_t)(reading->at - start);

	reading->failed |= !length || length >= sizeof(glob);
	if (reading->failed)
		return false;
	*(char *)mempcpy(glob, start, length) = '\0';
	return !fnmatch(glob, reading->name, 0) || (reading->other_name && !fnmatch(glob, reading->other_name, 0));
}

static bool read_alternatives(struct filter_parser *reading);

static bool read_term(struct filter_parser *reading)
{
	bool negated = false;

	while (accept(reading, '!'))
		negated = !negated;
	if (reading->depth == DEEPEST_FILTER || !accept(reading, '('))
		return read_glob(reading) != negated;
	reading->depth++;

	const bool holds = read_alternatives(reading);

	reading->depth--;
	reading->failed |= !accept(reading, ')');
	return holds != negated;
}

static bool read_alternatives(struct filter_parser *reading)
{
	bool any = false;

	do {
		bool all = true;

		do
			all &= read_term(reading);
		while (accept(reading, '&'));
		any |= all;
	} while (accept(reading, '|'));
	return any;
}

int name_filter__check(const char *filter, struct error *err)
{
	struct filter_parser reading = { .at = filter, .name = "" };

	read_alternatives(&reading);
	if (reading.failed || *reading.at)
		return error__set(err, "cannot understand the filter '%s'. Join globs with !, &, | and parentheses.",
		                  filter);
	return 0;
}

bool name_filter__accepts(const char *filter, const char *name, const char *other_name)
{
	return read_alternatives(&(struct filter_parser){ .at = filter, .name = name, .other_name = other_name });
}
