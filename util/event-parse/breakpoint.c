/* mem:ADDR and mem:SYMBOL. */
#include <ctype.h>
#include <linux/hw_breakpoint.h>

#include "util/base/text.h"
#include "util/event-parse/resolver.h"

static int parse_location(const char *text, struct evsel *evsel, struct error *err)
{
	const char *plus = strrchr(text, '+');
	u64 address = 0;

	if (isdigit((u8)*text) || *text == '+') {
		if (!parse_u64(text, &address))
			return error__set(err, "'%s' is not an address. Write it in hex after 0x, or name a symbol.",
			                  text);
	} else if (plus && !parse_u64(plus + 1, &address)) {
		return error__set(err, "'%s' is not an offset. Write a number, as in mem:counters+8.", plus + 1);
	} else {
		evsel->request.breakpoint_symbol = xstrndup(text, plus ? (size_t)(plus - text) : strlen(text));
	}
	evsel->attr.bp_addr = address;
	return 0;
}

static int parse_access(const char *text, struct evsel *evsel, struct error *err)
{
	for (const char *at = text; *at; at++) {
		const u32 bit = *at == 'r'   ? HW_BREAKPOINT_R
		                : *at == 'w' ? HW_BREAKPOINT_W
		                : *at == 'x' ? HW_BREAKPOINT_X
		                             : 0;

		if (!bit || (evsel->attr.bp_type & bit))
			return error__set(err,
			                  "'%s' is not an access mode. Use r, w and x, each at most once, and put "
			                  "modifiers after another colon.",
			                  text);
		evsel->attr.bp_type |= bit;
	}
	return 0;
}

int breakpoint__parse(const struct event_syntax *syntax, struct evsel *evsel, struct error *err)
{
	u64 length = 0;

	if (syntax->length && (!parse_u64(syntax->length, &length) || !length))
		return error__set(err, "'%s' is not a breakpoint length. Use 1, 2, 4 or 8 bytes.", syntax->length);
	evsel->attr.type = PERF_TYPE_BREAKPOINT;
	evsel->attr.bp_len = length;
	evsel->request.access_mode = syntax->access;
	return parse_location(syntax->name, evsel, err) ?: parse_access(syntax->access ?: "rw", evsel, err);
}
