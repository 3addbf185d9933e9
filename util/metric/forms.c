#include "util/metric/forms.h"

#include <ctype.h>
#include <strings.h>

#include "util/base/outbuf.h"
#include "util/base/text.h"
#include "util/metric/cpu.h"

#define MAX_TOPDOWN_LEVEL 9

static char *lower(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((u8)*at);
	return text;
}

void standard_entries__add(struct standard_entries *standard, const struct json_node *document)
{
	json_for_each(entry, document->is_array ? document : NULL)
	{
		const char *name = json_node__text(entry, "EventName") ?: json_node__text(entry, "MetricName");
		auto_free char *key = name ? lower(xstrdup(name)) : NULL;

		if (key && !json_node__get(entry, "ArchStdEvent")) {
			const u32 id = interner__add(&standard->names, key, strlen(key));

			*vec_item_for(&standard->entries, id) = entry;
		}
	}
}

void standard_entries__free(struct standard_entries *standard)
{
	interner__free(&standard->names);
	vec_free(&standard->entries);
}

/* An event or a metric in Intel's form or in the kernel's, which have the same keys for events. */
struct form_entry {
	const struct json_node *own, *standard;
};

static struct form_entry open_entry(const struct document_reader *reader, const struct json_node *node)
{
	auto_free char *key = lower(xstrdup(json_node__text(node, "ArchStdEvent") ?: ""));
	const s64 id = *key ? interner__find(&reader->standard->names, key, strlen(key)) : -1;

	return (struct form_entry){ node, id < 0 ? NULL : reader->standard->entries.items[id] };
}

static const char *field(const struct form_entry *entry, const char *key)
{
	return json_node__text(entry->own, key) ?: json_node__text(entry->standard, key);
}

/* Of a list, the first. Intel has several words for none. What is no number is left for the event's parser to refuse.
 */
static bool read_number(const struct form_entry *entry, const char *key, u64 *number)
{
	static const char *const none[] = { "", "na", "null", "tbd" };
	const char *text = field(entry, key) ?: "";
	auto_free char *first = lower(xstrndup(text, strcspn(text, ",")));

	*number = 0;
	return find_word(first, none, ARRAY_SIZE(none)) >= 0 || parse_u64(first, number);
}

static u64 number_of(const struct form_entry *entry, const char *key)
{
	u64 number;

	return read_number(entry, key, &number) ? number : 0;
}

/* `more` has the bits that another key adds. */
static void put_term(const struct form_entry *entry, const char *key, const char *term, u64 more, struct outbuf *terms)
{
	u64 number;

	if (!read_number(entry, key, &number))
		outbuf__printf(terms, ",%s='%s'", term, field(entry, key));
	else if (number | more)
		outbuf__printf(terms, ",%s=%#" PRIx64, term, number | more);
}

static void put_code(const struct form_entry *entry, const char *name, bool is_on_core, struct outbuf *terms)
{
	const bool has_masks = number_of(entry, "PortMask") || number_of(entry, "FCMask");
	const u64 umask = number_of(entry, "UMask");

	/* Intel makes up codes for its fixed counters. The driver wants those of the same events on other counters. */
	if (!number_of(entry, "EventCode") && umask == 1 && starts_with(name, "INST_RETIRED.")) {
		outbuf__puts(terms, ",event=0xc0");
	} else if (!number_of(entry, "EventCode") && umask == 2 && starts_with(name, "CPU_CLK_UNHALTED.")) {
		outbuf__puts(terms, ",event=0x3c");
	} else if (!is_on_core && !strcasecmp(field(entry, "Counter") ?: "", "fixed")) {
		outbuf__puts(terms, ",event=0xff");
	} else {
		put_term(entry, "ConfigCode", "config", 0, terms);
		put_term(entry, "EventCode", "event", number_of(entry, "ExtSel") << 8, terms);
		put_term(entry, "UMask", "umask", has_masks ? 0 : number_of(entry, "UMaskExt") << 8, terms);
	}
}

static void put_terms(const struct form_entry *entry, const char *name, bool is_on_core, struct outbuf *terms)
{
	static const char *const settings[][2] = {
		{ "CounterMask", "cmask" },
		{ "EdgeDetect", "edge" },
		{ "Invert", "inv" },
		{ "AnyThread", "any" },
		{ "Equal", "eq" },
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "RdWrMask", "rdwrmask" },
		{ "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" },
		{ "NodeType", "type" },
		{ "EventidCode", "eventid" },
	};
	const char *filter = field(entry, "Filter") ?: "";

	put_code(entry, name, is_on_core, terms);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		put_term(entry, settings[i][0], settings[i][1], 0, terms);

	/* The registers for off-core responses, load latency and the front end all take their value from there. */
	if (number_of(entry, "MSRIndex"))
		put_term(entry, "MSRValue", "config1", 0, terms);
	if (!strcmp(filter, "Filter1"))
		outbuf__printf(terms, ",config1=%#" PRIx64, number_of(entry, "FILTER_VALUE") << 32);
	else if (strchr(filter, '='))
		outbuf__printf(terms, ",%s", filter);
	if (!terms->size)
		outbuf__puts(terms, ",config=0");
}

/* What matches the PMUs of a "Unit", or NULL for a core's. The caller frees it. */
static char *pmu_of_unit(const char *unit)
{
	static const char *const cores[] = { "", "cpu", "core", "default_core" };
	static const char *const renamed[][2] = {
		{ "cbo", "cbox" },   { "sbo", "sbox" },     { "qpi ll", "qpi" },   { "upi ll", "upi" },
		{ "imph-u", "arb" }, { "l3pmc", "amd_l3" }, { "dfpmc", "amd_df" }, { "umcpmc", "amd_umc" },
	};
	auto_free char *name = lower(xstrdup(unit));
	char *comma = strchr(name, ',');

	if (starts_with(name, "cpu_") || find_word(name, cores, ARRAY_SIZE(cores)) >= 0)
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(name, renamed[i][0]))
			return xstrdup(renamed[i][1]);
	}

	/* "hisi_sccl,ddrc" stands for hisi_sccl1_ddrc0 and its like. */
	if (comma)
		*comma = '*';
	return xasprintf("%s%s", name, comma ? "*" : "");
}

static const char *core_of(const struct document_reader *reader, const struct form_entry *entry)
{
	const char *unit = field(entry, "Unit") ?: "";

	return starts_with(unit, "cpu_") ? unit : reader->core;
}

/* `keys` are in the order of enum latency_choice. */
static void add_latency(const struct document_reader *reader, const struct json_node *node, const char *event,
                        const char *core, const char *const keys[3])
{
	const char *cycles = json_node__text(node, keys[reader->set->latency]);
	auto_free char *name = cycles ? xasprintf("%s:R", event) : NULL;

	if (name)
		definitions__add(reader->set, &(struct definition){ name, core, .formula = cycles, .is_hidden = true });
}

static void read_event(const struct document_reader *reader, const struct form_entry *entry)
{
	const char *name = field(entry, "EventName");
	auto_free char *pmu = pmu_of_unit(field(entry, "Unit") ?: "");
	auto_outbuf struct outbuf terms = { 0 };

	/* Intel's files do not have the codes that the driver gives to free-running counters. */
	if (!name || !strcmp(field(entry, "CounterType") ?: "", "FREERUN"))
		return;
	put_terms(entry, name, !pmu, &terms);
	definitions__add(reader->set, &(struct definition){ name, pmu ? NULL : core_of(reader, entry),
	                                                    .terms = outbuf__string(&terms) + 1, .pmu = pmu });
	add_latency(reader, entry->own, name, core_of(reader, entry),
	            (const char *const[]){ "RetirementLatencyMean", "RetirementLatencyMin", "RetirementLatencyMax" });
}

static int refuse_metric(const char *name, size_t index, const char *keys, struct error *err)
{
	if (name)
		return error__set(err, "the metric '%.100s' needs %s.", name, keys);
	return error__set(err, "entry %zu needs %s.", index + 1, keys);
}

static int read_kernel_form(const struct document_reader *reader, const struct json_node *list, struct error *err)
{
	json_for_each(node, list)
	{
		const struct form_entry entry = open_entry(reader, node);
		struct definition metric = { field(&entry, "MetricName"), core_of(reader, &entry),
			                     .formula = field(&entry, "MetricExpr"),
			                     .description = field(&entry, "BriefDescription") };
		char *unit;

		read_event(reader, &entry);
		if (!metric.name && metric.formula)
			metric.name = field(&entry, "ArchStdEvent") ?: field(&entry, "EventName");
		if (!metric.name && !metric.formula)
			continue;
		if (!metric.name || !metric.formula)
			return refuse_metric(metric.name, (size_t)(node - list->children),
			                     "both \"MetricName\" and \"MetricExpr\", as strings", err);
		metric.unit = field(&entry, "ScaleUnit") ?: "";
		if (isdigit((u8)*metric.unit) || *metric.unit == '.') {
			metric.scale = strtod(metric.unit, &unit);
			metric.unit = unit;
		}
		definitions__add_groups(reader->set, definitions__add(reader->set, &metric),
		                        field(&entry, "MetricGroup") ?: "");
	}
	return 0;
}

/* Intel's tools scale all counts to one second, so the TMA formulas take the TSC's frequency for its count. */
static void add_aliases(struct definitions *set, struct definition *metric, const struct json_node *list, bool is_tma)
{
	json_for_each(node, list)
	{
		const char *alias = json_node__text(node, "Alias"), *name = json_node__text(node, "Name");

		if (!alias || !name)
			continue;
		if (is_tma && !strcmp(name, "SYSTEM_TSC_FREQ"))
			name = "SYSTEM_TSC_TICKS";
		else if (metric->core && !strcmp(name, "TSC"))
			name = "msr/tsc,cpu=cpu/";
		definitions__add_alias(set, metric, alias, name);
	}
}

/* The names and the groups become those that Intel gives the same metrics in the kernel's form. */
static int read_intel_metrics(const struct document_reader *reader, const struct json_node *list, struct error *err)
{
	json_for_each(node, list)
	{
		const char *name = json_node__text(node, "MetricName"), *text = json_node__text(node, "Formula");
		const char *unit = json_node__text(node, "UnitOfMeasure"),
			   *parent = json_node__text(node, "ParentCategory");
		const bool is_tma = !strcmp(json_node__text(node, "Category") ?: "", "TMA");

		if (!name || !text)
			return refuse_metric(name, (size_t)(node - list->children),
			                     "both \"MetricName\" and \"Formula\", as strings", err);

		auto_free char *tma_name = lower(xasprintf("tma_%s", name));
		auto_free char *level = xasprintf("TopdownL%s", json_node__text(node, "Level") ?: "1");
		auto_free char *siblings = lower(xasprintf("tma_%s_group", parent ?: ""));
		struct definition *metric = definitions__add(
			reader->set, &(struct definition){ is_tma ? tma_name : name, reader->core, .formula = text,
		                                           .description = json_node__text(node, "BriefDescription"),
		                                           .unit = unit && !strcmp(unit, "percent") ? "%" : unit });

		add_aliases(reader->set, metric, json_node__get(node, "Events"), is_tma);
		add_aliases(reader->set, metric, json_node__get(node, "Constants"), is_tma);
		definitions__add_groups(reader->set, metric, json_node__text(node, "MetricGroup") ?: "");
		if (is_tma && !starts_with(name, "Info_") && !starts_with(name, "Bottleneck_"))
			definitions__add_groups(reader->set, metric, level);
		if (is_tma && parent)
			definitions__add_groups(reader->set, metric, siblings);
	}
	return 0;
}

static struct definition *find_own_metric(const struct document_reader *reader, const char *name)
{
	struct definition *metric = name ? definitions__find(reader->set, name, false, reader->core, false) : NULL;

	return metric && !metric->is_built_in ? metric : NULL;
}

static void add_to_group(const struct document_reader *reader, const struct json_node *names, const char *group)
{
	json_for_each(name, names)
	{
		struct definition *metric = find_own_metric(reader, name->text);

		if (metric)
			definitions__add_groups(reader->set, metric, group);
	}
}

static void read_arm_levels(const struct document_reader *reader, const struct json_node *tree)
{
	char above[] = "TopdownL1", below[] = "TopdownL2";

	add_to_group(reader, json_node__get(tree, "root_nodes"), above);
	for (int level = 1; level < MAX_TOPDOWN_LEVEL;
	     level++, above[sizeof(above) - 2]++, below[sizeof(below) - 2]++) {
		json_for_each(node, json_node__get(tree, "metrics"))
		{
			const struct definition *parent = find_own_metric(reader, json_node__text(node, "name"));

			if (parent && definition__is_in_group(parent, above))
				add_to_group(reader, json_node__get(node, "next_items"), below);
		}
	}
}

static bool is_for_other_cpu(const struct document_reader *reader, const struct json_node *document)
{
	const struct form_entry product = { json_node__get(document, "product_configuration"), NULL };
	const u64 part = number_of(&product, "part_num");
	auto_free char *midr = xasprintf("%#" PRIx64, number_of(&product, "implementer") << 24 | 0xf0000 | part << 4);

	return reader->cpu && part && !cpu__matches(reader->cpu, midr);
}

static int read_arm_form(const struct document_reader *reader, const struct json_node *document, struct error *err)
{
	const struct json_node *method =
		json_node__get(json_node__get(document, "methodologies"), "topdown_methodology");

	if (is_for_other_cpu(reader, document))
		return 0;
	json_for_each(node, json_node__get(document, "events"))
	{
		const char *code = json_node__text(node, "code");
		auto_free char *terms = xasprintf("event='%s'", code ?: "");

		if (code)
			definitions__add(reader->set, &(struct definition){ node->key, reader->core, .terms = terms });
	}
	json_for_each(node, json_node__get(document, "metrics"))
	{
		const struct definition metric = { node->key, reader->core, .formula = json_node__text(node, "formula"),
			                           .description = json_node__text(node, "description"),
			                           .unit = json_node__text(node, "units") };

		if (!metric.formula)
			return refuse_metric(node->key, 0, "a \"formula\", as a string", err);
		definitions__add(reader->set, &metric);
	}
	json_for_each(group, json_node__get(json_node__get(document, "groups"), "metrics"))
		add_to_group(reader, json_node__get(group, "metrics"), group->key);
	read_arm_levels(reader, json_node__get(method, "decision_tree"));
	return 0;
}

int document_reader__read(const struct document_reader *reader, const struct json_node *document, struct error *err)
{
	const struct json_node *events = json_node__get(document, "Events"),
			       *metrics = json_node__get(document, "Metrics");
	const struct json_node *latencies = json_node__get(document, "Data");

	if (document->is_array)
		return read_kernel_form(reader, document, err);
	if (json_node__get(document, "events") || json_node__get(document, "metrics"))
		return read_arm_form(reader, document, err);
	if (!events && !metrics && !latencies)
		return error__set(err, "it holds no events or metrics in a form that 'perf help metrics' describes.");
	json_for_each(node, latencies)
		add_latency(reader, node, node->key, reader->core, (const char *const[]){ "MEAN", "MIN", "MAX" });
	return read_kernel_form(reader, events, err) ?: read_intel_metrics(reader, metrics, err);
}
