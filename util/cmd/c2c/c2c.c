#include "util/cmd/c2c/c2c.h"

#define LEAST_SHOWN_SHARE 0.0005
#define ROW_KEY_WORDS 6

/* Whether a line is contended is known only at the end, so each worker keeps all of its accesses. */
struct access_collector {
	VEC(struct access) accesses;
	struct hashmap contended; /* by owner and line */
	struct access_counts counts;
};

struct c2c_loader {
	struct c2c *c2c;
	struct access_collector *collectors;
	bool feeds_profile;
};

u32 c2c__contended_kinds(const struct c2c *c2c)
{
	static const u32 kinds[] = { [CONTENTION_TOTAL] = HITM_KINDS,
		                     [CONTENTION_LOCAL] = KIND(LOAD_LOCAL_HITM),
		                     [CONTENTION_REMOTE] = KIND(LOAD_REMOTE_HITM),
		                     [CONTENTION_PEER] = PEER_KINDS };

	return kinds[c2c->options.contention];
}

static u64 line_of(const struct c2c *c2c, const struct access *access)
{
	return access->place & ~(c2c->line_size - 1);
}

static void make_row_key(const struct c2c *c2c, const struct access *access, u64 key[ROW_KEY_WORDS])
{
	const u32 by = c2c->options.coalescing;

	key[0] = access->owner;
	key[1] = access->place;
	key[2] = by & BY_PID ? (u32)access->pid : 0;
	key[3] = by & BY_TID ? (u32)access->tid : 0;
	key[4] = by & BY_CODE ? access->ip : 0;
	key[5] = (by & (BY_CODE | BY_DSO)) && access->frame->dso ? access->frame->dso->index + 1 : 0;
}

static u64 row_hash(const struct c2c *c2c, const struct access *access)
{
	u64 key[ROW_KEY_WORDS];

	make_row_key(c2c, access, key);
	return hash_bytes(key, sizeof(key));
}

/* A private mapping is its process's own once it is written to, even where others map the same file. */
static void locate(struct access *access, struct resolver *resolver, const struct task_view *task)
{
	const struct map *map = map_cache__find(&resolver->maps, &task->maps, access->address);

	access->place = access->address;
	if (map && map->is_shared) {
		access->owner = BIT(33) | map->dso->index;
		access->place = map__offset(map, access->address);
	} else if (map || (s64)access->address >= 0) {
		access->owner = BIT(32) | (u32)access->pid;
	}
	if (!(access->kinds & (KIND(LOAD_NO_ADDRESS) | KIND(STORE_NO_ADDRESS) | KIND(ACCESS_UNKNOWN))) &&
	    (!access->frame->dso || (!map && access->owner)))
		access->kinds |= KIND(ACCESS_UNMAPPED);
}

/* To the profile, loads and stores are one event, each counts once, and a row of ours is an address. */
static void feed_profile(struct c2c *c2c, struct worker *worker, struct event event, struct sample sample,
                         const struct access *access)
{
	event.evsel = evlist__at(&worker->session->header->evlist, 0);
	sample.period = 1;
	sample.addr = c2c->report.graph.style == GRAPH_NONE ? 0 : row_hash(c2c, access);
	profile__add_sample(c2c->report.profile, worker, &event, &sample);
}

static void add_access(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	const struct c2c_loader *loader = context;
	struct access_collector *collector = &loader->collectors[worker->index];

	if (!(event->layout->attr.sample_type & PERF_SAMPLE_DATA_SRC))
		return;

	struct access access = {
		.address = sample->addr,
		.physical = sample->phys_addr,
		.ip = sample->ip,
		.frame = resolver__sample_frame(worker->resolver, event->task, sample),
		.comm = event->task->comm,
		.kinds = access_kinds(sample->data_src, sample->addr),
		.weight = (u32)MIN(sample->weight, (u64)UINT32_MAX),
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
	};

	locate(&access, worker->resolver, event->task);
	access_counts__add(&collector->counts, access.kinds);
	if (!access.address || (access.kinds & KIND(ACCESS_UNKNOWN)))
		return;
	large_vec_make_room(&collector->accesses, 1);
	vec_push(&collector->accesses, access);
	if (access.kinds & (HITM_KINDS | PEER_KINDS))
		hashmap__slot(&collector->contended, access.owner, line_of(loader->c2c, &access))->number = 1;
	if (loader->feeds_profile)
		feed_profile(loader->c2c, worker, *event, *sample, &access);
}

static void add_counts(struct access_counts *sum, const struct access_counts *more)
{
	for (int kind = 0; kind < ACCESS_KIND_COUNT; kind++)
		sum->of[kind] += more->of[kind];
}

static void merge_collectors(struct c2c *c2c, struct access_collector *collectors, int count)
{
	struct hashmap *contended = &collectors->contended;

	for (int i = 1; i < count; i++) {
		hashmap_for_each(entry, &collectors[i].contended)
			hashmap__slot(contended, entry->key, entry->key2)->number = 1;
		hashmap__free(&collectors[i].contended);
	}
	for (int i = 0; i < count; i++) {
		add_counts(&c2c->all, &collectors[i].counts);
		vec_for_each(access, &collectors[i].accesses) {
			if (hashmap__get(contended, access->owner, line_of(c2c, access)).number)
				vec_push(&c2c->accesses, *access);
		}
		vec_free(&collectors[i].accesses);
	}
	hashmap__free(contended);
}

static int compare_rows(const struct c2c *c2c, const struct access *a, const struct access *b)
{
	u64 left[ROW_KEY_WORDS], right[ROW_KEY_WORDS];

	make_row_key(c2c, a, left);
	make_row_key(c2c, b, right);
	for (int i = 0; i < ROW_KEY_WORDS; i++) {
		if (left[i] != right[i])
			return COMPARE(left[i], right[i]);
	}
	return 0;
}

/* A group's first access names it, so that must not depend on the workers. */
static int compare_accesses(const void *left, const void *right, void *c2c)
{
	const struct access *a = left, *b = right;

	return compare_rows(c2c, a, b) ?: COMPARE(a->address, b->address) ?: a->comm == b->comm ? 0 : strcmp(a->comm, b->comm);
}

/* Takes the accesses from `first` on that are of one line, or of one row. */
static struct access_group take_group(const struct c2c *c2c, const struct access *first, const struct access *end,
                                      bool is_line)
{
	struct access_group group = { .first = first, .end = first };

	for (const struct access *at = first; at < end; at = ++group.end) {
		if (is_line ? at->owner != first->owner || line_of(c2c, at) != line_of(c2c, first)
		            : compare_rows(c2c, at, first))
			break;
		access_counts__add(&group.counts, at->kinds);
	}
	return group;
}

static int compare_contention(const void *left, const void *right, void *context)
{
	const struct access_group *a = left, *b = right;
	const u32 kinds = c2c__contended_kinds(context);

	return COMPARE(access_counts__sum(&b->counts, kinds), access_counts__sum(&a->counts, kinds))
	               ?: COMPARE(a->first, b->first);
}

static int compare_offsets(const void *left, const void *right, void *context)
{
	const struct access_group *a = left, *b = right;

	return COMPARE(a->first->place, b->first->place) ?: compare_contention(a, b, context);
}

static void add_rows(struct c2c *c2c, struct access_group *line)
{
	line->first_row = (u32)c2c->rows.count;
	for (const struct access *at = line->first; at < line->end;) {
		struct access_group row = take_group(c2c, at, line->end, false);

		row.line = (u32)(line - c2c->lines.items);
		if (c2c->options.shows_all ||
		    access_counts__sum(&row.counts, c2c__contended_kinds(c2c) | KIND(ACCESS_STORE)))
			vec_push(&c2c->rows, row);
		at = row.end;
	}
	line->row_count = (u32)c2c->rows.count - line->first_row;
	qsort_r(c2c->rows.items + line->first_row, line->row_count, sizeof(*line), compare_offsets, c2c);
}

static void add_lines(struct c2c *c2c)
{
	const u32 kinds = c2c__contended_kinds(c2c);
	const double least =
		c2c->options.shows_all ? 0 : LEAST_SHOWN_SHARE * (double)access_counts__sum(&c2c->all, kinds);

	vec_sort_with(&c2c->accesses, compare_accesses, c2c);
	for (size_t at = 0; at < c2c->accesses.count; c2c->contended_lines++) {
		const struct access_group line =
			take_group(c2c, &c2c->accesses.items[at], vec_last(&c2c->accesses) + 1, true);
		const u64 count = access_counts__sum(&line.counts, kinds);

		add_counts(&c2c->contended, &line.counts);
		if (count && (double)count >= least)
			vec_push(&c2c->lines, line);
		at += line.counts.of[ACCESS_ANY];
	}
	vec_sort_with(&c2c->lines, compare_contention, c2c);
	vec_for_each(line, &c2c->lines)
		add_rows(c2c, line);
}

static void index_graphs(struct c2c *c2c)
{
	report__build_table(&c2c->report, 0, &c2c->series, &c2c->graphs);
	for (u32 row = 0; row < c2c->graphs.rows.count; row++)
		hashmap__slot(&c2c->graph_rows, table__value(&c2c->graphs, row, c2c->report.keys.ids[0]), 0)->number =
			row + 1;
}

bool c2c__select_graph(struct c2c *c2c, const struct access_group *row, u32 *graph_row)
{
	const u64 found = hashmap__get(&c2c->graph_rows, row_hash(c2c, row->first), 0).number;
	const u64 count = c2c->lines.items[row->line].counts.of[ACCESS_ANY];

	*graph_row = (u32)found - 1;
	if (found)
		c2c->graphs.totals[0] = (struct weight){ count, count };
	return found;
}

static int read_machine(struct c2c *c2c, const struct header *header, struct error *err)
{
	const u64 needed = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;

	if (features__has(&header->features, FEATURE_AUXTRACE))
		pr_warning("the accesses in a hardware trace, such as Arm SPE's, are not counted: this perf cannot "
		           "decode it.");
	if ((evlist__sample_types(&header->evlist) & needed) != needed)
		return error__set(err, "the samples have no memory data. Record with 'perf c2c record'.");
	c2c->line_size = header__cache_line_size(header) << c2c->options.double_lines;
	header__cpu_nodes(header, &c2c->cpu_nodes);
	header__memory_ranges(header, &c2c->memory);

	/* Arm's cores do not say whether a line was modified. */
	if (!c2c->options.contention)
		c2c->options.contention =
			header->arch && !strcmp(header->arch, "aarch64") ? CONTENTION_PEER : CONTENTION_TOTAL;
	return 0;
}

int c2c__load(struct c2c *c2c, const struct c2c_options *options, struct session *session, struct error *err)
{
	auto_free struct access_collector *collectors = xcalloc((size_t)session->threads, sizeof(*collectors));
	struct c2c_loader loader = { c2c, collectors, false };
	struct report_request *graphs = &c2c->options.graphs;
	struct progress progress;

	*c2c = (struct c2c){ .options = *options, .session = session };
	graphs->sort = "data_addr";
	graphs->children = graphs->branches = graphs->group = TRISTATE_OFF;
	if (read_machine(c2c, session->header, err) || report__attach(&c2c->report, graphs, session, err))
		return -1;
	loader.feeds_profile = graphs->addresses || c2c->report.graph.style != GRAPH_NONE;
	progress__start(&progress, "Reading samples");

	const int result = session__run(
		session,
		&(struct consumer){
			.context = &loader, .sample = add_access, .commutative = true, .progress = &progress },
		err);

	merge_collectors(c2c, collectors, session->threads);
	if (result)
		return -1;
	add_lines(c2c);
	profile__finish(c2c->report.profile);
	if (c2c->report.graph.style != GRAPH_NONE)
		index_graphs(c2c);
	return 0;
}

void c2c__free(struct c2c *c2c)
{
	if (c2c->graphs.profile)
		table__free(&c2c->graphs);
	report__free(&c2c->report);
	hashmap__free(&c2c->graph_rows);
	vec_free(&c2c->cpu_nodes);
	vec_free(&c2c->memory);
	vec_free(&c2c->accesses);
	vec_free(&c2c->lines);
	vec_free(&c2c->rows);
}
