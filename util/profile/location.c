#include "util/profile/location.h"

#include "util/dwarf/cfi-entries.h"

const struct symbol *location__function(const struct location *location)
{
	return location->symbol ?: dso__unnamed_function(location->dso, location__bare_address(location));
}

void location__format_symbol(const struct location *location, struct outbuf *out)
{
	if (!location->symbol) {
		format_bare_address(location__bare_address(location), out);
		return;
	}
	outbuf__put_name(out, symbol__name(location->symbol));
	if (location->symbol->flags & SYMBOL_INLINED)
		outbuf__puts(out, " (inlined)");
}

void location__format_line(const struct location *location, struct outbuf *out)
{
	if (location->file) {
		outbuf__put_name(out, dso__source_name(location->dso, location->file));
		outbuf__printf(out, ":%u", location->line);
	} else if (location->symbol) {
		outbuf__put_name(out, symbol__name(location->symbol));
		outbuf__printf(out, "+%u", location->symbol_offset);
	} else {
		outbuf__put_name(out, location__dso_name(location));
		outbuf__printf(out, "[%" PRIx64 "]", location->offset);
	}
}

static int compare_symbols(const struct symbol *a, const struct symbol *b)
{
	if (!a || !b)
		return COMPARE(!a, !b);

	const int order = a == b ? 0 : strcmp(symbol__name(a), symbol__name(b));

	return order ? order : COMPARE(a->flags & SYMBOL_INLINED, b->flags & SYMBOL_INLINED);
}

int location__compare(const struct location *a, const struct location *b)
{
	int order = compare_symbols(a->symbol, b->symbol);

	order = order ? order : strcmp(location__dso_name(a), location__dso_name(b));
	order = order ? order : COMPARE(a->offset, b->offset);
	order = order ? order : strcmp(a->file ? a->file : "", b->file ? b->file : "");
	order = order ? order : COMPARE(a->line, b->line);
	order = order ? order : COMPARE(a->cpumode, b->cpumode);
	if (order || !a->dso || !b->dso)
		return order;
	order = COMPARE(a->dso->index, b->dso->index);
	if (order || !a->symbol || !b->symbol)
		return order;
	order = COMPARE(a->symbol->start, b->symbol->start);
	return order ? order : strcmp(a->symbol->raw_name, b->symbol->raw_name);
}
