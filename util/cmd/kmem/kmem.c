/* Decodes the kmem tracepoints for the two allocators' statistics. */
#include "util/cmd/kmem/kmem.h"

#include "util/base/text.h"
#include "util/cmd/kmem/page.h"
#include "util/cmd/kmem/slab.h"
#include "util/perf-data/numa.h"
#include "util/session/filter.h"
#include "util/session/reducer.h"
#include "util/tracepoint/tracing-data.h"

#define NO_NODE (-1)

enum action {
	ACTION_NONE,
	ACTION_SLAB_ALLOCATE,
	ACTION_SLAB_FREE,
	ACTION_PAGE_ALLOCATE,
	ACTION_PAGE_FREE,
};

struct kmem_decoder {
	enum action action;
	const struct tracepoint *tracepoint;
	const struct tracepoint_field *address, *site, *requested, *bytes, *node, *order, *gfp, *migrate_type;
};

struct kmem {
	const struct kmem_options *options;
	struct sample_filter filter;
	VEC(struct kmem_decoder) decoders; /* by evsel index */
	u32_vec cpu_nodes;
	struct slab_stats slab;
	struct page_stats pages;
	bool started;
	struct loop_pool *pool;
};

struct slab_partial {
	struct kmem *kmem;
	struct slab_stats stats;
};

static enum action action_of(const struct tracepoint *tracepoint)
{
	static const struct {
		const char *name;
		enum action action;
	} known[] = {
		{ "kmem:kmalloc", ACTION_SLAB_ALLOCATE },
		{ "kmem:kmalloc_node", ACTION_SLAB_ALLOCATE },
		{ "kmem:kmem_cache_alloc", ACTION_SLAB_ALLOCATE },
		{ "kmem:kmem_cache_alloc_node", ACTION_SLAB_ALLOCATE },
		{ "kmem:kfree", ACTION_SLAB_FREE },
		{ "kmem:kmem_cache_free", ACTION_SLAB_FREE },
		{ "kmem:mm_page_alloc", ACTION_PAGE_ALLOCATE },
		{ "kmem:mm_page_free", ACTION_PAGE_FREE },
	};

	for (size_t i = 0; tracepoint && i < ARRAY_SIZE(known); i++) {
		if (!strcmp(tracepoint__name(tracepoint), known[i].name))
			return known[i].action;
	}
	return ACTION_NONE;
}

static bool is_of_pages(enum action action)
{
	return action == ACTION_PAGE_ALLOCATE || action == ACTION_PAGE_FREE;
}

static struct kmem_decoder make_decoder(const struct kmem_options *options, const struct tracepoint *tracepoint)
{
	const enum action action = action_of(tracepoint);

	return (struct kmem_decoder){
		.action = (is_of_pages(action) ? options->page : options->slab) ? action : ACTION_NONE,
		.tracepoint = tracepoint,
		.address = tracepoint__field(tracepoint, "ptr")
		                   ?: tracepoint__field(tracepoint, "pfn")
		                              ?: tracepoint__field(tracepoint, "page"),
		.site = tracepoint__field(tracepoint, "call_site"),
		.requested = tracepoint__field(tracepoint, "bytes_req"),
		.bytes = tracepoint__field(tracepoint, "bytes_alloc"),
		.node = tracepoint__field(tracepoint, "node"),
		.order = tracepoint__field(tracepoint, "order"),
		.gfp = tracepoint__field(tracepoint, "gfp_flags"),
		.migrate_type = tracepoint__field(tracepoint, "migratetype"),
	};
}

static u64 recorded_page_size(const struct header *header)
{
	struct tracing_data data;
	struct error reported_by_the_session;

	if (tracing_data__read(&data, header__feature(header, FEATURE_TRACING_DATA), &reported_by_the_session))
		return 0;
	vec_free(&data.formats);
	return data.page_size;
}

/* A pipe has told all about its machine only by its first sample. */
static __attribute__((noinline)) void start(struct kmem *kmem, const struct session *session)
{
	const struct kmem_options *options = kmem->options;
	struct dso *kernel = session->machine.kernel;

	kmem->started = true;
	kmem->pages.page_size = recorded_page_size(session->header);
	header__cpu_nodes(session->header, &kmem->cpu_nodes);

	/* The slab table needs names only at the end. */
	if (options->tables[KMEM_BY_CALLER].shown && !options->raw_addresses && kernel)
		dso__load_symbols_aside(kernel, kmem->pool);
}

static void prepare(void *context, struct worker *worker)
{
	struct kmem *kmem = context;
	const struct session *session = worker->session;

	if (!kmem->started)
		start(kmem, session);
	kmem->decoders.count = 0;
	evlist_for_each(evsel, &session->header->evlist)
		vec_push(&kmem->decoders, make_decoder(kmem->options, session__tracepoint(session, evsel)));
}

static inline __attribute__((always_inline)) void count_object(const struct kmem *kmem, struct slab_stats *stats,
                                                               const struct kmem_decoder *decoder,
                                                               const struct sample *sample)
{
	if (unlikely(kmem->filter.times.count) &&
	    !sample_filter__covers(&kmem->filter, &(struct sample){ .time = sample->time }))
		return;

	const u64 address = field__number(decoder->address, sample);

	if (decoder->action == ACTION_SLAB_FREE)
		slab_stats__add_free(stats, address, sample->cpu);
	if (decoder->action != ACTION_SLAB_ALLOCATE)
		return;

	const struct slab_allocation allocation = { address, field__number(decoder->site, sample),
		                                    field__number(decoder->requested, sample),
		                                    field__number(decoder->bytes, sample), sample->cpu };
	const s32 node = decoder->node ? (s32)field__number(decoder->node, sample) : NO_NODE;
	const u32 own_node = (size_t)sample->cpu < kmem->cpu_nodes.count ? kmem->cpu_nodes.items[sample->cpu] : 0;

	slab_stats__add_allocation(stats, &allocation, node != NO_NODE && (u32)node != own_node);
}

static void *begin(void *context, void *reused)
{
	struct slab_partial *partial = reused ?: xcalloc(1, sizeof(*partial));

	partial->kmem = context;
	slab_stats__begin_part(&partial->stats, partial->kmem->options);
	return partial;
}

static inline __attribute__((always_inline)) bool reduce_object(void *context, const struct evsel *evsel,
                                                                const struct sample *sample)
{
	struct slab_partial *partial = context;

	count_object(partial->kmem, &partial->stats, &partial->kmem->decoders.items[evsel->index], sample);
	return true;
}

static size_t reduce(void *partial, struct worker *worker, const struct queued_record *records, size_t count)
{
	return reduce_each(reduce_object, partial, worker, records, count);
}

static void add_event(void *partial, struct worker *worker, const struct event *event)
{
	struct sample sample = { 0 };

	if (sample__parse(&sample, event->layout, event->record))
		reduce_object(partial, event->evsel, &sample);
	else
		worker->malformed++;
}

static void join(void *context, UNUSED struct worker *worker)
{
	const struct slab_partial *partial = context;

	slab_stats__add_part(&partial->kmem->slab, &partial->stats);
}

static void free_partial(void *partial)
{
	slab_stats__free(&((struct slab_partial *)partial)->stats);
	free(partial);
}

static __attribute__((noinline)) void allocate_pages(struct kmem *kmem, const struct kmem_decoder *decoder,
                                                     struct worker *worker, const struct event *event,
                                                     const struct sample *sample)
{
	const struct kmem_table_options *tables = kmem->options->tables;
	const u64 frame_number = field__number(decoder->address, sample), gfp = field__number(decoder->gfp, sample);
	const bool is_pointer = decoder->address && decoder->address->is_pointer;
	const bool is_narrow = decoder->address && decoder->address->size == sizeof(u32);
	const struct page_allocation allocation = {
		.frame_number = frame_number,
		.site = tables[KMEM_BY_CALLER].shown || tables[KMEM_BY_ALLOCATION].shown
		                ? page_allocation_site(worker, event, sample)
		                : 0,
		.gfp = gfp,
		.gfp_number = gfp_names__add(&kmem->pages.gfp_names, gfp, decoder->tracepoint, sample),
		.order = (u32)field__number(decoder->order, sample),
		.migrate_type = (u16)field__number(decoder->migrate_type, sample),
		.failed = frame_number == (is_pointer  ? 0
		                           : is_narrow ? UINT32_MAX
		                                       : UINT64_MAX),
	};

	page_stats__add_allocation(&kmem->pages, &allocation);
}

static void consume(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct kmem *kmem = context;

	if (unlikely(event->evsel->index >= kmem->decoders.count))
		prepare(kmem, worker);

	const struct kmem_decoder *decoder = &kmem->decoders.items[event->evsel->index];

	if (!is_of_pages(decoder->action)) {
		count_object(kmem, &kmem->slab, decoder, sample);
		return;
	}
	if (!sample_filter__covers(&kmem->filter, sample))
		return;
	if (field__number(decoder->order, sample) >= PAGE_ORDER_LIMIT)
		worker->malformed++;
	else if (decoder->action == ACTION_PAGE_ALLOCATE)
		allocate_pages(kmem, decoder, worker, event, sample);
	else
		page_stats__add_free(&kmem->pages, field__number(decoder->address, sample),
		                     (u32)field__number(decoder->order, sample));
}

static int require(const struct session *session, enum action action, const char *allocator, struct error *err)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if (action_of(session__tracepoint(session, evsel)) == action)
			return 0;
	}
	return error__set(err, "%s has no events of the %s allocator. Record them with 'perf kmem record --%s'.",
	                  session->name, allocator, allocator);
}

/* Each key must suit one of the chosen allocators. */
static int check_keys(const struct kmem_options *options, struct error *err)
{
	auto_strings string_vec keys = { 0 };

	for (int view = 0; view < KMEM_VIEW_COUNT; view++)
		split_list(&keys, options->tables[view].sort ?: "", ", ");
	vec_for_each(key, &keys) {
		if ((options->slab && table_columns__find(slab_columns, *key)) ||
		    (options->page && table_columns__find(page_columns, *key)))
			continue;
		error__format(err, 0, "cannot sort by '%s'. The keys for --slab are:", *key);
		table_columns__append_names(slab_columns, err);
		error__append(err, " Those for --page are:");
		table_columns__append_names(page_columns, err);
		return -1;
	}
	return 0;
}

static int collect(struct kmem *kmem, struct session *session, struct error *err)
{
	static const struct reducer reducer = { prepare, begin, reduce, add_event, NULL, join, free_partial };
	const struct kmem_options *options = kmem->options;
	const struct consumer consumer = { .context = kmem,
		                           .sample = consume,
		                           .ordered = true,
		                           .reducer = options->page ? NULL : &reducer,
		                           .ignores_rounds = true,
		                           .pool = kmem->pool };
	const struct filter_options filter = { .time = options->time };

	if (check_keys(options, err) || sample_filter__init(&kmem->filter, &filter, session->header, err) ||
	    session__run(session, &consumer, err))
		return -1;
	if (options->slab && require(session, ACTION_SLAB_ALLOCATE, "slab", err))
		return -1;
	return options->page ? require(session, ACTION_PAGE_ALLOCATE, "page", err) : 0;
}

static void format(struct kmem *kmem, const struct session *session, struct outbuf *out)
{
	struct resolver *resolver = resolver__new(&session->options.resolver, session->header, session->machine.dsos);
	const struct kmem_names names = { session, kmem->options->raw_addresses ? NULL : resolver,
		                          &kmem->pages.gfp_names, kmem->pool };

	if (kmem->options->slab)
		slab_stats__format(&kmem->slab, &names, out);
	if (kmem->options->page)
		page_stats__format(&kmem->pages, &names, out);
	resolver__delete(resolver);
}

int kmem__report(struct session *session, const struct kmem_options *options, struct outbuf *out, struct error *err)
{
	struct kmem kmem = { .options = options,
		             .slab.options = options,
		             .pages.options = options,
		             .pool = loop_pool__new(session->threads) };
	const int result = collect(&kmem, session, err);

	if (!result)
		format(&kmem, session, out);
	loop_pool__delete(kmem.pool);
	slab_stats__free(&kmem.slab);
	page_stats__free(&kmem.pages);
	sample_filter__free(&kmem.filter);
	vec_free(&kmem.decoders);
	vec_free(&kmem.cpu_nodes);
	return result;
}
