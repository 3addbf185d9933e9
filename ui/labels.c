#include "ui/labels.h"

#include "util/symbol/shorten.h"

static void put_abbreviated(u64 number, struct outbuf *out)
{
	const char *unit = " KMG";

	for (; number > 1000 && unit[1]; unit++)
		number /= 1000;
	outbuf__printf(out, "%" PRIu64 "%c", number, *unit);
}

struct weight format_table_subject(const struct table *table, struct outbuf *out)
{
	const struct profile *profile = table->profile;
	const u32 count = table->options.series_count;
	const struct series *first = &profile->series.items[table->options.series[0]];
	const bool is_group = count > 1 && first->group_size > 1;
	struct weight total = { 0 };

	for (u32 i = 0; i < count; i++)
		weight__add(&total, table->totals[i]);
	outbuf__puts(out, "Samples: ");
	put_abbreviated(total.count, out);
	outbuf__puts(out, count > 1 ? " of events '" : " of event '");
	if (is_group) {
		outbuf__put_name(out, first->group_name ? first->group_name : "anon group");
		outbuf__puts(out, " { ");
	}
	for (u32 i = 0; i < count; i++) {
		outbuf__puts(out, i ? ", " : "");
		outbuf__put_name(out, profile->series.items[table->options.series[i]].name);
	}
	outbuf__puts(out, is_group ? " }'" : "'");
	return total;
}

void format_frame(const struct location *location, bool shortens, struct outbuf *out)
{
	const size_t start = out->size;

	if (!location->symbol) {
		outbuf__puts(out, location->offset ? "0x" : "");
		outbuf__put_hex(out, location->offset, 0, '0');
		return;
	}
	outbuf__put_name(out, symbol__name(location->symbol));
	if (shortens)
		shorten_name(out, start);
	if (location->file) {
		outbuf__putc(out, ' ');
		location__format_line(location, out);
	} else if (location->offset) {
		outbuf__printf(out, " +%u", location->symbol_offset);
	}
	if (location->symbol->flags & SYMBOL_INLINED)
		outbuf__puts(out, " (inlined)");
}
