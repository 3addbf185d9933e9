/* The table of lines and that of their rows. Each column is one entry of an array. */
#include "util/base/statistics.h"
#include "util/base/text.h"
#include "util/cmd/c2c/text.h"
#include "util/symbol/shorten.h"
#include "util/sys/id-set.h"

#define LONGEST_NAME 30
#define MOST_COLUMNS 32

struct c2c_cell {
	const struct c2c *c2c;
	const struct access_group *group;
	u32 kinds; /* the column's */
	struct outbuf *out;
};

/* Beside the bits of enum coalescing. */
enum {
	FOR_HITM = 1 << 8,
	FOR_PEERS = 1 << 9,
	WITH_SOURCE = 1 << 10,
};

struct c2c_column {
	const char *heading; /* neighbours with the same one share it */
	const char *title;
	int width; /* the least; negative to align left */
	void (*put)(const struct c2c_cell *cell);
	u32 kinds;
	u32 only; /* if not zero, it is shown with any of these */
};

static u64 sum_of(const struct access_group *group, u32 kinds)
{
	return access_counts__sum(&group->counts, kinds);
}

static const struct access_group *line_of(const struct c2c_cell *cell)
{
	return &cell->c2c->lines.items[cell->group->line];
}

static u32 node_of_cpu(const struct c2c *c2c, s32 cpu)
{
	return (size_t)cpu < c2c->cpu_nodes.count ? c2c->cpu_nodes.items[cpu] : 0;
}

static void put_memory_nodes(const struct c2c_cell *cell)
{
	auto_vec int_vec nodes = { 0 };

	for (const struct access *access = cell->group->first; access < cell->group->end; access++) {
		const struct memory_range *range =
			access->physical ? memory_ranges__find(&cell->c2c->memory, access->physical) : NULL;

		if (range)
			id_set__add(&nodes, (int)(range->node & INT32_MAX));
	}
	id_set__format(&nodes, cell->out);
	outbuf__puts(cell->out, nodes.count ? "" : "N/A");
}

/* More than one means that the page was moved or copied. */
static void put_physical_lines(const struct c2c_cell *cell)
{
	auto_hashmap struct hashmap lines = { 0 };

	for (const struct access *access = cell->group->first; access < cell->group->end; access++) {
		if (access->physical)
			hashmap__slot(&lines, access->physical / cell->c2c->line_size, 0)->number = 1;
	}
	outbuf__put_unsigned(cell->out, lines.count, 0, ' ');
}

/* The mean of the loads of these kinds or, for none, of the loads that no other core served. */
static void put_latency(const struct c2c_cell *cell)
{
	u64 sum = 0, count = 0;

	for (const struct access *access = cell->group->first; access < cell->group->end; access++) {
		if ((access->kinds & KIND(ACCESS_LOAD)) &&
		    (cell->kinds ? access->kinds & cell->kinds : !(access->kinds & (HITM_KINDS | PEER_KINDS)))) {
			sum += access->weight;
			count++;
		}
	}
	outbuf__put_unsigned(cell->out, count ? (sum + count / 2) / count : 0, 0, ' ');
}

static void list_cpus(const struct access_group *group, int_vec *cpus)
{
	for (const struct access *access = group->first; access < group->end; access++) {
		if (access->cpu >= 0)
			id_set__add(cpus, access->cpu);
	}
}

static void put_cpu_count(const struct c2c_cell *cell)
{
	auto_vec int_vec cpus = { 0 };

	list_cpus(cell->group, &cpus);
	outbuf__put_unsigned(cell->out, cpus.count, 0, ' ');
}

static void put_node_share(const struct c2c_cell *cell, u32 node, u32 kinds)
{
	u64 count = 0;

	for (const struct access *access = cell->group->first; access < cell->group->end; access++)
		count += (access->kinds & kinds) && node_of_cpu(cell->c2c, access->cpu) == node;
	if (sum_of(cell->group, kinds))
		outbuf__printf(cell->out, " %5.1f%%", percent_of(count, sum_of(cell->group, kinds)));
	else
		outbuf__printf(cell->out, " %6s", "n/a");
}

static void put_cpu_nodes(const struct c2c_cell *cell)
{
	const enum node_detail detail = cell->c2c->options.node_detail;
	auto_vec int_vec cpus = { 0 }, nodes = { 0 };

	list_cpus(cell->group, &cpus);
	vec_for_each(cpu, &cpus)
		id_set__add(&nodes, (int)(node_of_cpu(cell->c2c, *cpu) & INT32_MAX));
	vec_for_each(node, &nodes) {
		auto_vec int_vec own = { 0 };

		vec_for_each(cpu, &cpus) {
			if (node_of_cpu(cell->c2c, *cpu) == (u32)*node)
				vec_push(&own, *cpu);
		}
		outbuf__printf(cell->out, "%s%2d%s", node > nodes.items ? " " : "", *node,
		               detail == NODE_IDS ? "" : "{");
		if (detail == NODE_CPUS)
			id_set__format(&own, cell->out);
		if (detail == NODE_SHARES) {
			outbuf__printf(cell->out, "%2zu", own.count);
			put_node_share(cell, (u32)*node, c2c__contended_kinds(cell->c2c));
			put_node_share(cell, (u32)*node, KIND(ACCESS_STORE));
		}
		outbuf__puts(cell->out, detail == NODE_IDS ? "" : "}");
	}
}

static void put_function(const struct c2c_cell *cell)
{
	const struct frame *frame = cell->group->first->frame;
	struct outbuf *out = cell->out;

	outbuf__printf(out, "[%c] ", cpumode_level(frame->cpumode));

	const size_t start = out->size;

	location__format_symbol(&(struct location){ .symbol = frame->symbol, .offset = frame->offset }, out);
	if (cell->c2c->options.whole_names || text_width(out->data + start, out->size - start) <= LONGEST_NAME)
		return;
	shorten_name(out, start);
	out->size = start + text_clip(out->data + start, out->size - start, LONGEST_NAME);
}

static void put_source_line(const struct c2c_cell *cell)
{
	const struct frame *frame = cell->group->first->frame;
	struct source_frame functions[MAX_SOURCE_FRAMES];

	frame__read_source(frame, true, functions);
	location__format_line(&(struct location){ .dso = frame->dso,
	                                          .symbol = frame->symbol,
	                                          .offset = frame->offset,
	                                          .symbol_offset = frame->symbol_offset,
	                                          .file = functions->file,
	                                          .line = functions->line },
	                      cell->out);
}

#define PUT(name, ...)                                                                                                 \
	static void name(const struct c2c_cell *cell)                                                                  \
	{                                                                                                              \
		outbuf__printf(cell->out, __VA_ARGS__);                                                                \
	}

static void put_thread(const struct c2c_cell *cell)
{
	outbuf__printf(cell->out, "%7d:", cell->group->first->tid);
	outbuf__put_name(cell->out, cell->group->first->comm);
}

static void put_dso(const struct c2c_cell *cell)
{
	outbuf__put_name(cell->out, location__dso_name(&(struct location){ .dso = cell->group->first->frame->dso }));
}

/* clang-format off */
PUT(put_nothing, "%s", "")
PUT(put_index, "%td", cell->group - cell->c2c->lines.items)
PUT(put_address, "0x%" PRIx64, c2c__line_address(cell->c2c, cell->group))
PUT(put_offset, "0x%" PRIx64, cell->group->first->place % cell->c2c->line_size)
PUT(put_code_address, "0x%" PRIx64, cell->group->first->ip)
PUT(put_pid, "%d", cell->group->first->pid)
PUT(put_count, "%" PRIu64, sum_of(cell->group, cell->kinds))
PUT(put_share_of_line, "%.2f%%", percent_of(sum_of(cell->group, cell->kinds), sum_of(line_of(cell), cell->kinds)))
PUT(put_share_of_all, "%.2f%%", percent_of(sum_of(cell->group, c2c__contended_kinds(cell->c2c)),
                                           access_counts__sum(&cell->c2c->all, c2c__contended_kinds(cell->c2c))))

#define COUNT(heading, title, kind, only) { heading, title, 7, put_count, KIND(kind), only }
#define SHARE(heading, title, kind, only) { heading, title, 7, put_share_of_line, KIND(kind), only }

static const struct c2c_column line_columns[] = {
	{ "", "Index", 5, put_index, 0, 0 },
	{ "Cacheline", "Address", 18, put_address, 0, 0 },
	{ "Cacheline", "Node", 4, put_memory_nodes, 0, 0 },
	{ "Cacheline", "PA cnt", 6, put_physical_lines, 0, 0 },
	{ NULL, "Hitm", 7, put_share_of_all, 0, FOR_HITM },
	{ "Peer", "Snoop", 7, put_share_of_all, 0, FOR_PEERS },
	{ "Load Hitm", "Total", 7, put_count, HITM_KINDS, FOR_HITM },
	COUNT("Load Hitm", "LclHitm", LOAD_LOCAL_HITM, FOR_HITM),
	COUNT("Load Hitm", "RmtHitm", LOAD_REMOTE_HITM, FOR_HITM),
	{ "Load Peer", "Total", 7, put_count, PEER_KINDS, FOR_PEERS },
	COUNT("Load Peer", "Local", LOAD_LOCAL_PEER, FOR_PEERS),
	COUNT("Load Peer", "Remote", LOAD_REMOTE_PEER, FOR_PEERS),
	COUNT("Total", "records", ACCESS_ANY, 0),
	COUNT(" Total", "Loads", ACCESS_LOAD, 0),
	COUNT("Total", "Stores", ACCESS_STORE, 0),
	COUNT("Stores", "L1Hit", STORE_L1_HIT, 0),
	COUNT("Stores", "L1Miss", STORE_L1_MISS, 0),
	COUNT("Stores", "N/A", STORE_NO_LEVEL, 0),
	COUNT("Core Load Hit", "FB", LOAD_FILL_BUFFER, 0),
	COUNT("Core Load Hit", "L1", LOAD_L1, 0),
	COUNT("Core Load Hit", "L2", LOAD_L2, 0),
	COUNT("LLC Load Hit", "LclHit", LOAD_LLC, 0),
	COUNT("LLC Load Hit", "LclHitm", LOAD_LOCAL_HITM, 0),
	COUNT("RMT Load Hit", "RmtHit", LOAD_REMOTE_HIT, 0),
	COUNT("RMT Load Hit", "RmtHitm", LOAD_REMOTE_HITM, 0),
	COUNT("Load Dram", "Lcl", LOAD_LOCAL_DRAM, 0),
	COUNT("Load Dram", "Rmt", LOAD_REMOTE_DRAM, 0),
	{ 0 },
};

static const struct c2c_column row_columns[] = {
	{ "", "Num", 5, put_nothing, 0, 0 },
	SHARE("HITM", "RmtHitm", LOAD_REMOTE_HITM, FOR_HITM),
	SHARE("HITM", "LclHitm", LOAD_LOCAL_HITM, FOR_HITM),
	SHARE("Peer Snoop", "Rmt", LOAD_REMOTE_PEER, FOR_PEERS),
	SHARE("Peer Snoop", "Lcl", LOAD_LOCAL_PEER, FOR_PEERS),
	SHARE("Store Refs", "L1 Hit", STORE_L1_HIT, 0),
	SHARE("Store Refs", "L1 Miss", STORE_L1_MISS, 0),
	SHARE("Store Refs", "N/A", STORE_NO_LEVEL, 0),
	{ "Data address", "Offset", 18, put_offset, 0, 0 },
	{ "Data address", "Node", 4, put_memory_nodes, 0, 0 },
	{ "Data address", "PA cnt", 6, put_physical_lines, 0, 0 },
	{ "", "Pid", 7, put_pid, 0, BY_PID },
	{ "", "Tid", -8, put_thread, 0, BY_TID },
	{ "", "Code address", 18, put_code_address, 0, BY_CODE },
	{ "cycles", "rmt hitm", 8, put_latency, KIND(LOAD_REMOTE_HITM), FOR_HITM },
	{ "cycles", "lcl hitm", 8, put_latency, KIND(LOAD_LOCAL_HITM), FOR_HITM },
	{ "cycles", "rmt peer", 8, put_latency, KIND(LOAD_REMOTE_PEER), FOR_PEERS },
	{ "cycles", "lcl peer", 8, put_latency, KIND(LOAD_LOCAL_PEER), FOR_PEERS },
	{ "cycles", "load", 8, put_latency, 0, 0 },
	COUNT("Total", "records", ACCESS_ANY, 0),
	{ "cpu", "cnt", 3, put_cpu_count, 0, 0 },
	{ "", "Symbol", -6, put_function, 0, BY_CODE },
	{ "Shared", "Object", -6, put_dso, 0, BY_CODE | BY_DSO },
	{ "", "Source:Line", -11, put_source_line, 0, WITH_SOURCE },
	{ "", NULL, -4, put_cpu_nodes, 0, 0 },
	{ 0 },
};
/* clang-format on */

static bool is_shown(const struct c2c *c2c, const struct c2c_column *column)
{
	const struct c2c_options *options = &c2c->options;

	return !column->only ||
	       (column->only & (options->coalescing | (options->contention == CONTENTION_PEER ? FOR_PEERS : FOR_HITM) |
	                        ((options->coalescing & BY_CODE) && !options->no_source ? WITH_SOURCE : 0)));
}

/* Gives it the heading or title that the options decide, and room for its title. */
static struct c2c_column complete(const struct c2c_options *options, struct c2c_column column)
{
	static const char *const headings[] = { [CONTENTION_TOTAL] = "Tot",
		                                [CONTENTION_LOCAL] = "Lcl",
		                                [CONTENTION_REMOTE] = "Rmt",
		                                [CONTENTION_PEER] = "" };
	const char *const titles[] = { "Node",
		                       options->contention == CONTENTION_PEER ? "Node{cpus %peers %stores}"
		                                                              : "Node{cpus %hitms %stores}",
		                       "Node{cpu list}" };

	column.heading = column.heading ?: headings[options->contention];
	if (options->double_lines && !strcmp(column.heading, "Cacheline"))
		column.heading = "Double-Cacheline";
	column.title = column.title ?: titles[options->node_detail];
	return column;
}

static void widen(struct c2c_column *column, const char *text)
{
	const int width = (int)text_width(text, strlen(text));

	column->width = column->width < 0 ? MIN(column->width, -width) : MAX(column->width, width);
}

static void put_cell(const char *text, int width, struct outbuf *out)
{
	outbuf__puts(out, out->size ? "  " : "");

	const size_t start = out->size;

	outbuf__puts(out, text);
	outbuf__pad(out, start, width);
}

static void end_line(const char *margin, struct outbuf *line, string_vec *text)
{
	while (line->size && line->data[line->size - 1] == ' ')
		line->size--;
	vec_push(text, xasprintf("%s%s", margin, outbuf__string(line)));
	line->size = 0;
}

static void put_headings(const struct c2c_column *columns, int count, struct outbuf *line)
{
	for (int first = 0, end; first < count; first = end) {
		const char *heading = columns[first].heading;
		int dashes = abs(columns[first].width) - (int)strlen(heading) - 2;

		for (end = first + 1; *heading && end < count && !strcmp(columns[end].heading, heading); end++)
			dashes += 2 + abs(columns[end].width);
		if (end == first + 1) {
			put_cell(heading, columns[first].width, line);
			continue;
		}
		put_cell("", 0, line);
		outbuf__fill(line, '-', dashes - dashes / 2);
		outbuf__printf(line, " %s ", heading);
		outbuf__fill(line, '-', dashes / 2);
	}
}

static void format_table(const struct c2c *c2c, const struct c2c_column *all, const struct access_group *groups,
                         size_t group_count, string_vec *text)
{
	struct c2c_column columns[MOST_COLUMNS];
	auto_outbuf struct outbuf cells = { 0 }, line = { 0 };
	int count = 0;

	for (; all->put; all++) {
		if (is_shown(c2c, all)) {
			columns[count] = complete(&c2c->options, *all);
			widen(&columns[count], columns[count].title);
			count++;
		}
	}
	for (size_t group = 0; group < group_count; group++) {
		for (int i = 0; i < count; i++) {
			const size_t start = cells.size;

			columns[i].put(&(struct c2c_cell){ c2c, &groups[group], columns[i].kinds, &cells });
			outbuf__putc(&cells, '\0');
			widen(&columns[i], cells.data + start);
		}
	}
	put_headings(columns, count, &line);
	end_line("# ", &line, text);
	for (int i = 0; i < count; i++)
		put_cell(columns[i].title, columns[i].width, &line);
	end_line("# ", &line, text);
	for (int i = 0; i < count; i++) {
		put_cell("", 0, &line);
		outbuf__fill(&line, '.', abs(columns[i].width));
	}
	end_line("# ", &line, text);
	for (size_t at = 0; at < cells.size; end_line("  ", &line, text)) {
		for (int i = 0; i < count; i++, at += strlen(cells.data + at) + 1)
			put_cell(cells.data + at, columns[i].width, &line);
	}
}

void c2c__format_lines(const struct c2c *c2c, string_vec *text)
{
	format_table(c2c, line_columns, c2c->lines.items, c2c->lines.count, text);
}

void c2c__format_rows(const struct c2c *c2c, size_t first, size_t count, string_vec *text)
{
	format_table(c2c, row_columns, count ? c2c->rows.items + first : NULL, count, text);
}

void c2c__format_line_totals(const struct c2c *c2c, size_t line, struct outbuf *out)
{
	outbuf__printf(out, "  %5zu", line);
	for (const struct c2c_column *column = row_columns; column->put; column++) {
		if (column->put == put_share_of_line && is_shown(c2c, column))
			outbuf__printf(out, "  %7" PRIu64, sum_of(&c2c->lines.items[line], column->kinds));
	}
	outbuf__printf(out, "  %#18" PRIx64, c2c__line_address(c2c, &c2c->lines.items[line]));
}
