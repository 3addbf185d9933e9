#include "ui/listing-options.h"

#include "util/base/text.h"

static int set_percent_type(void *target, const char *value, struct error *err)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period", "global-hits" };
	struct annotate_options *options = target;
	const int type = find_word(value, types, ARRAY_SIZE(types));

	if (type < 0)
		return error__set(err,
		                  "--percent-type is local-period, local-hits, global-period or global-hits, not '%s'.",
		                  value);
	options->by_hits = type & 1;
	options->global = type & 2;
	return 0;
}

static int set_syntax(void *target, const char *value, struct error *err)
{
	const bool is_intel = !strcmp(value, "intel");

	((struct annotate_options *)target)->intel_syntax = is_intel;
	return is_intel || !strcmp(value, "att") ? 0 : error__set(err, "-M is att or intel, not '%s'.", value);
}

#define OPTION_STRUCT struct annotate_options
const struct option listing_option_table[] = {
	OPT_BOOL(0, "asm-raw", raw_bytes, "show each instruction's bytes"),
	OPT_CALLBACK('M', "disassembler-style", REQUIRED, set_syntax, "att|intel", "the syntax of x86 instructions"),
	OPT_CALLBACK(0, "percent-type", REQUIRED, set_percent_type, "type", "local or global, then -period or -hits"),
	OPT_STRING(0, "objdump", objdump, "program", "let this objdump spell the instructions"),
	OPT_STRING(0, "prefix", prefix, "directory", "look for source files under this directory"),
	OPT_INT(0, "prefix-strip", prefix_strip, 0, "n", "first drop this many parts of their paths"),
	OPT_END,
};

const struct option browser_listing_option_table[] = {
	OPT_HIDDEN,
	OPT_BOOL(0, "no-source", hide_source, "leave source lines out of annotations"),
	OPT_INCLUDE(listing_option_table, value /* the start of the struct */),
	OPT_END,
};
