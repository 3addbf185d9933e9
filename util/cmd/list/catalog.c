#include "util/cmd/list/catalog.h"

#include <errno.h>
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>

#include "util/base/text.h"
#include "util/buildid/markers.h"
#include "util/capture/open.h"
#include "util/event-parse/events.h"
#include "util/pmu/pmu.h"
#include "util/pmu/vendor.h"
#include "util/tracepoint/tracefs.h"

static const struct {
	const char *word;
	u32 kinds;
} categories[] = {
	{ "hw", BIT(KIND_HARDWARE) },
	{ "hardware", BIT(KIND_HARDWARE) },
	{ "sw", BIT(KIND_SOFTWARE) | BIT(KIND_TOOL) },
	{ "software", BIT(KIND_SOFTWARE) | BIT(KIND_TOOL) },
	{ "tool", BIT(KIND_TOOL) },
	{ "cache", BIT(KIND_CACHE) },
	{ "hwcache", BIT(KIND_CACHE) },
	{ "pmu", BIT(KIND_PMU) | BIT(KIND_VENDOR) },
	{ "vendor", BIT(KIND_VENDOR) },
	{ "pfm", BIT(KIND_VENDOR) },
	{ "raw", BIT(KIND_RAW) },
	{ "breakpoint", BIT(KIND_BREAKPOINT) },
	{ "tracepoint", BIT(KIND_TRACEPOINT) },
	{ "sdt", BIT(KIND_SDT) },
	{ "metric", BIT(KIND_METRIC) },
	{ "metrics", BIT(KIND_METRIC) },
	{ "metricgroup", BIT(KIND_METRIC_GROUP) },
	{ "metricgroups", BIT(KIND_METRIC_GROUP) },
};

static void add_word(struct catalog_query *query, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(categories); i++) {
		if (!strcmp(word, categories[i].word)) {
			query->kinds |= categories[i].kinds;
			return;
		}
	}
	vec_push(&query->patterns, strpbrk(word, "*?[") ? xstrdup(word) : xasprintf("*%s*", word));
}

void catalog_query__parse(struct catalog_query *query, int count, char *const *words)
{
	query->kinds = count ? 0 : BIT(KIND_METRIC) - 1;
	for (int i = 0; i < count; i++)
		add_word(query, words[i]);
}

struct catalog_builder {
	struct catalog *catalog;
	const struct catalog_query *query;
	pmu_list pmus;
};

static bool may_want(const struct catalog_builder *collector, enum event_kind kind)
{
	return (collector->query->kinds & BIT(kind)) || collector->query->patterns.count;
}

static bool matches(const char *pattern, const char *name)
{
	return name && !fnmatch(pattern, name, FNM_CASEFOLD);
}

static bool is_wanted(const struct catalog_query *query, const struct listed_event *event)
{
	if (query->pmu && !matches(query->pmu, event->pmu))
		return false;
	vec_for_each(pattern, &query->patterns) {
		if (matches(*pattern, event->name) || matches(*pattern, event->alias))
			return true;
	}
	return query->kinds & BIT(event->kind);
}

static const char *keep(const struct catalog_builder *collector, const char *text)
{
	return text ? arena__strdup(&collector->catalog->strings, text) : NULL;
}

/* Copies the name. Returns NULL for an event that was not asked for. */
static struct listed_event *add(const struct catalog_builder *collector, struct listed_event event)
{
	if (!is_wanted(collector->query, &event))
		return NULL;
	event.name = keep(collector, event.name);
	event.pmu = keep(collector, event.pmu);
	vec_push(&collector->catalog->events, event);
	return vec_last(&collector->catalog->events);
}

/* Opens it disabled, for this process or, if it counts for a part of the machine, on one of its CPUs. Gives errno. */
static int try_opening(const struct catalog_builder *collector, const struct evsel *evsel)
{
	int cpu = -1;

	vec_for_each(pmu, &collector->pmus) {
		if (pmu->type == evsel->attr.type && !pmu->is_core && pmu->cpus.count)
			cpu = pmu->cpus.items[0];
	}

	auto_close const int fd = open_event(evsel, cpu < 0 ? 0 : -1, cpu, -1, 0);

	return fd < 0 ? errno : 0;
}

static enum availability probe(const struct catalog_builder *collector, const struct perf_event_attr *attr)
{
	struct evsel evsel = { .attr = *attr, .name = "probe" };

	evsel.attr.disabled = 1;

	int code = try_opening(collector, &evsel);

	if (code != EACCES && code != EPERM)
		return code ? UNSUPPORTED : AVAILABLE;
	evsel.attr.exclude_kernel = evsel.attr.exclude_hv = 1;
	code = try_opening(collector, &evsel);
	return !code ? AVAILABLE_IN_USER_MODE : code == ENOENT ? UNSUPPORTED : NEEDS_PRIVILEGE;
}

static void set_encoding(const struct catalog_builder *collector, struct listed_event *event,
                         const struct perf_event_attr *attr)
{
	auto_outbuf struct outbuf text = { 0 };
	const char *pmu = attr->type == PERF_TYPE_RAW ? "cpu" : NULL;

	vec_for_each(each, &collector->pmus)
		pmu = each->type == attr->type ? each->name : pmu;
	if (pmu)
		outbuf__printf(&text, "%s/config=0x%llx", pmu, attr->config);
	else
		outbuf__printf(&text, "type=%u,config=0x%llx", attr->type, attr->config);
	if (attr->config1)
		outbuf__printf(&text, ",config1=0x%llx", attr->config1);
	outbuf__puts(&text, pmu ? "/" : "");
	event->encoding = keep(collector, outbuf__string(&text));
}

static void add_encoded(const struct catalog_builder *collector, struct listed_event listed, u32 type, u64 config)
{
	const struct perf_event_attr attr = { .type = type, .config = config };
	struct listed_event *event = add(collector, listed);

	if (!event)
		return;
	event->availability = probe(collector, &attr);
	set_encoding(collector, event, &attr);
}

static void add_generic(const struct catalog_builder *collector)
{
	for (const struct generic_event *generic = generic_events; generic->name; generic++) {
		const bool alias_leads = generic->alias && strlen(generic->alias) > strlen(generic->name);
		const struct listed_event event = {
			.kind = generic->type == PERF_TYPE_HARDWARE ? KIND_HARDWARE : KIND_SOFTWARE,
			.name = alias_leads ? generic->alias : generic->name,
			.alias = alias_leads ? generic->name : generic->alias,
		};

		add_encoded(collector, event, generic->type, generic->config);
	}
	for (enum tool_event tool = TOOL_NONE + 1; tool < TOOL_EVENT_COUNT; tool++)
		add(collector, (struct listed_event){ .kind = KIND_TOOL, .name = tool_event_names[tool] });
}

static void add_caches(const struct catalog_builder *collector)
{
	auto_outbuf struct outbuf name = { 0 };

	for (u64 cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++) {
		for (u64 operation = 0; operation < PERF_COUNT_HW_CACHE_OP_MAX; operation++) {
			for (u64 result = 0; result < PERF_COUNT_HW_CACHE_RESULT_MAX; result++) {
				const u64 config = cache | operation << 8 | result << 16;

				name.size = 0;
				cache_event__format(config, &name);
				add_encoded(collector,
				            (struct listed_event){ .kind = KIND_CACHE, .name = outbuf__string(&name) },
				            PERF_TYPE_HW_CACHE, config);
			}
		}
	}
}

static void add_pmu_event(const struct catalog_builder *collector, const struct pmu *pmu, const char *own_name)
{
	auto_free char *name = xasprintf("%s/%s/", pmu->name, own_name);
	struct listed_event *event =
		add(collector, (struct listed_event){ .kind = KIND_PMU, .name = name, .pmu = pmu->name });
	auto_struct(evlist) parsed = { 0 };
	struct error reason;

	if (!event)
		return;

	auto_free char *terms = pmu__event_terms(pmu, own_name);
	auto_free char *encoding = xasprintf("%s/%s/", pmu->name, terms ?: "");

	event->encoding = keep(collector, encoding);
	if (parse_events(&parsed, name, &reason)) {
		event->availability = strchr(encoding, '?') ? NEEDS_TERMS : UNSUPPORTED;
		return;
	}

	const struct evsel *evsel = evlist__at(&parsed, 0);
	auto_free char *scale_unit = xasprintf("%g%s", evsel->counting.scale ?: 1, evsel->counting.unit ?: "");

	event->scale_unit = evsel->counting.unit ? keep(collector, scale_unit) : NULL;
	event->availability = probe(collector, &evsel->attr);
}

static void add_pmu_events(const struct catalog_builder *collector)
{
	vec_for_each(pmu, &collector->pmus) {
		auto_strings string_vec names = { 0 };

		pmu__list_events(pmu, &names);
		vec_for_each(name, &names)
			add_pmu_event(collector, pmu, *name);
	}
}

static void add_vendor_event(void *context, const struct vendor_event *vendor)
{
	const struct catalog_builder *collector = context;
	struct listed_event *event =
		add(collector, (struct listed_event){ .kind = KIND_VENDOR, .name = vendor->name, .pmu = vendor->pmu });
	struct perf_event_attr attr = { 0 };
	struct error reason;

	if (!event)
		return;
	event->description = keep(collector, vendor->description);
	event->long_description = keep(collector, vendor->family_description);
	if (vendor_event__encode(vendor->name, &attr, &reason)) {
		event->availability = NEEDS_TERMS;
		return;
	}

	/* Uncore PMUs refuse any exclude bit, and the library sets both for them. */
	attr.exclude_user = attr.exclude_kernel = 0;
	event->availability = probe(collector, &attr);
	set_encoding(collector, event, &attr);
}

static void add_form(const struct catalog_builder *collector, struct listed_event form,
                     const struct perf_event_attr *example)
{
	struct listed_event *event = add(collector, form);

	if (!event)
		return;
	event->is_syntax = true;
	event->availability = probe(collector, example);
}

static void add_raw_form(const struct catalog_builder *collector, const struct pmu *pmu)
{
	auto_strings string_vec terms = { 0 };
	auto_outbuf struct outbuf form = { 0 };

	pmu__list_terms(pmu, &terms);
	outbuf__printf(&form, "%s/", pmu->name);
	vec_for_each(term, &terms)
		outbuf__printf(&form, "%s=N%c", *term, term == vec_last(&terms) ? '/' : ',');
	if (terms.count)
		add_form(collector,
		         (struct listed_event){ .kind = KIND_RAW, .name = outbuf__string(&form), .pmu = pmu->name },
		         &(struct perf_event_attr){ .type = pmu->type });
}

static void add_forms(const struct catalog_builder *collector)
{
	static const u64 watched;
	const struct perf_event_attr breakpoint = { .type = PERF_TYPE_BREAKPOINT,
		                                    .bp_type = HW_BREAKPOINT_W,
		                                    .bp_addr = (uintptr_t)&watched,
		                                    .bp_len = HW_BREAKPOINT_LEN_4 };

	add_form(collector, (struct listed_event){ .kind = KIND_RAW, .name = "rNNN" },
	         &(struct perf_event_attr){ .type = PERF_TYPE_RAW });
	vec_for_each(pmu, &collector->pmus) {
		if (pmu->is_core)
			add_raw_form(collector, pmu);
	}
	add_form(collector, (struct listed_event){ .kind = KIND_BREAKPOINT, .name = "mem:<addr>[/len][:access]" },
	         &breakpoint);
}

/* Closing a tracepoint takes the kernel tens of milliseconds, so one that is not ftrace's own answers for all. */
static enum availability probe_tracepoints(const struct catalog_builder *collector, const tracepoint_ids *ids)
{
	vec_for_each(id, ids) {
		if (!starts_with(id->name, "ftrace:"))
			return probe(collector,
			             &(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id->id });
	}
	return UNSUPPORTED;
}

static int add_tracepoints(const struct catalog_builder *collector, struct error *err)
{
	auto_tracepoint_ids tracepoint_ids ids = { 0 };
	const int result = tracefs__find("*", "*", &ids, err);
	enum availability shared = UNSUPPORTED;
	bool probed = false;

	vec_for_each(id, &ids) {
		const struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT, .config = id->id };
		struct listed_event *event =
			add(collector, (struct listed_event){ .kind = KIND_TRACEPOINT, .name = id->name });

		if (!event)
			continue;
		shared = probed ? shared : probe_tracepoints(collector, &ids);
		probed = true;
		event->availability = shared;
		set_encoding(collector, event, &attr);
	}
	return result;
}

static void add_markers(const struct catalog_builder *collector)
{
	auto_cached_markers cached_markers markers = { 0 };

	cached_markers__read(&markers, collector->query->buildid_dir);
	vec_for_each(marker, &markers) {
		auto_free char *name = cached_marker__name(marker);

		add(collector, (struct listed_event){ .kind = KIND_SDT, .availability = NEEDS_PROBE, .name = name });
	}
}

/* Without a core PMU, a refusal for another reason does not mean that the event exists. */
static void drop_absent_hardware(const struct catalog_builder *collector)
{
	const u64 hardware = BIT(KIND_HARDWARE) | BIT(KIND_CACHE) | BIT(KIND_VENDOR) | BIT(KIND_RAW);
	bool has_core = false;

	vec_for_each(pmu, &collector->pmus)
		has_core |= pmu->is_core;
	vec_keep_if(event, &collector->catalog->events,
	            !(hardware & BIT(event->kind)) || listed_event__can_open(event) ||
	                    (has_core && event->availability != UNSUPPORTED));
}

static int compare_events(const void *first, const void *second)
{
	const struct listed_event *a = first, *b = second;

	return COMPARE(a->kind, b->kind) ?: strcmp(a->name, b->name);
}

/* A kind that cannot be read is an error only when nothing else was asked for. */
static int excuse(const struct catalog_query *query, enum event_kind kind, const char *events, const struct error *err)
{
	if (query->kinds == BIT(kind) && !query->patterns.count)
		return -1;
	pr_warning("%s are not listed: %s", events, err->text);
	return 0;
}

int catalog__collect(struct catalog *catalog, const struct catalog_query *query, struct error *err)
{
	struct catalog_builder collector = { .catalog = catalog, .query = query };
	int result = 0;

	pmus__scan(&collector.pmus);
	add_generic(&collector);
	add_caches(&collector);
	add_pmu_events(&collector);
	add_forms(&collector);
	if (may_want(&collector, KIND_SDT))
		add_markers(&collector);
	if (may_want(&collector, KIND_VENDOR) && vendor_events__visit(add_vendor_event, &collector, err))
		result = excuse(query, KIND_VENDOR, "vendor events", err);
	if (may_want(&collector, KIND_TRACEPOINT) && !query->pmu && add_tracepoints(&collector, err))
		result = excuse(query, KIND_TRACEPOINT, "tracepoints", err);
	if (query->kinds >= BIT(KIND_METRIC) && catalog__add_metrics(catalog, query, err))
		result = -1;
	if (!query->with_unsupported)
		drop_absent_hardware(&collector);
	pmus__free(&collector.pmus);
	vec_sort(&catalog->events, compare_events);
	return result;
}

void catalog__free(struct catalog *catalog)
{
	vec_free(&catalog->events);
	arena__free(&catalog->strings);
}
