#include "util/cmd/ftrace/probes.h"

#include "arch/unwind.h"
#include "util/cmd/ftrace/exits.h"
#include "util/symbol/go-table.h"

#define MOST_ENTRIES 128

/* The kernel's limit. Its default, twice the CPUs, would miss most returns of a function that sleeps. */
#define MOST_CALLS_AT_ONCE 4096

static bool is_go_function(const struct probe_target *target, u64 address)
{
	const struct pclntab *table = target->kind == PROBE_PROGRAM ? dso__go_table(target->dso) : NULL;
	struct go_function function;

	return table && target->abi && target->abi->word_size == sizeof(u64) &&
	       pclntab__find(table, address, &function) && pclntab__frame_size(table, &function, address) >= 0;
}

static char *choose_fields(const struct probe_target *target, u64 entry)
{
	const struct unwind_abi *abi = target->abi;
	const char *goroutine = abi && abi->has_link_register ? "%x28" : "%r14";
	struct outbuf fields = { 0 };

	outbuf__puts(&fields, " " STACK_POINTER_FIELD "=$stack:x64");
	if (abi && abi->has_link_register)
		outbuf__puts(&fields, " " CALLER_FIELD "=%x30:x64");
	else if (abi && target->kind == PROBE_PROGRAM)
		outbuf__printf(&fields, " " CALLER_FIELD "=+0($stack):x%d", abi->word_size * 8);
	if (is_go_function(target, entry))
		outbuf__printf(&fields, " " GOROUTINE_FIELD "=%s:x64 " STACK_TOP_FIELD "=+8(%s):x64", goroutine,
		               goroutine);
	return outbuf__string(&fields);
}

/* Adds a probe to `event` for each site that has a `wanted` step and no `unwanted` one. */
static int define_event(struct call_probes *probes, const struct probe_target *target, const call_sites *sites,
                        struct probe_definition event, u8 wanted, u8 unwanted, struct error *err)
{
	const size_t first = probes->definitions.count;
	const char *fields = event.arguments;

	vec_for_each(site, sites) {
		auto_outbuf struct outbuf place = { 0 };

		if (!(site->steps & wanted) || (site->steps & unwanted))
			continue;
		if (probe_target__format_code(target, site->address, &place, err))
			return -1;

		auto_free char *arguments = xasprintf(" " STEPS_FIELD "=\\%d:u32%s",
		                                      event.is_return ? CALL_HAS_RETURNED : site->steps, fields);

		event.place = arena__strdup(&probes->arena, outbuf__string(&place));
		event.arguments = arena__strdup(&probes->arena, arguments);
		vec_push(&probes->definitions, event);
	}
	if (probes->definitions.count > first)
		vec_push(&probes->events, xasprintf("%s:%s", event.group, event.event));
	return 0;
}

static int define(struct call_probes *probes, const struct probe_target *target, const call_sites *sites, u64 entry,
                  struct error *err)
{
	/* Processes in other containers may have our id. */
	auto_free char *group = xasprintf("perf_latency_%d_%" PRIx64, getpid(), monotonic_ns() & UINT32_MAX);
	auto_free char *fields = choose_fields(target, entry);
	const struct probe_definition entries = { .group = arena__strdup(&probes->arena, group),
		                                  .event = "entry",
		                                  .arguments = fields,
		                                  .is_uprobe = target->kind == PROBE_PROGRAM };
	struct probe_definition exits = entries, returns = entries;
	const bool has_link_register = target->abi && target->abi->has_link_register;

	exits.event = "exit";
	returns.event = "return";
	returns.is_return = true;
	returns.most_calls = entries.is_uprobe ? 0 : MOST_CALLS_AT_ONCE;
	probes->popped = target->abi && !has_link_register ? target->abi->word_size : 0;
	probes->skips_caller = has_link_register && !entries.is_uprobe;

	/* The kernel serves the later kprobe first, so the entry sees the stack before the return probe changes it. */
	if (define_event(probes, target, sites, returns, CALL_IS_DIVERTED, 0, err) ||
	    define_event(probes, target, sites, exits, UINT8_MAX, CALL_ENTERS, err) ||
	    define_event(probes, target, sites, entries, CALL_ENTERS, 0, err))
		return -1;
	string_vec__sort(&probes->events);
	return 0;
}

static int plan(struct call_probes *probes, const struct timed_function *function, struct error *err)
{
	auto_struct(probe_targets) targets = { .options.symbols = function->symbols };
	auto_vec probe_sites entries = { 0 };
	auto_vec call_sites sites = { 0 };
	struct probe_point point;

	if (probe_point__parse_function(&point, function->name, &probes->arena, err))
		return -1;
	point.kind = POINT_RETURN;

	struct probe_target *target = probe_targets__get(&targets, function->target, &point, err);

	if (!target || probe_sites__find(&entries, target, &point, false, &probes->arena, err))
		return -1;
	if (entries.count > MOST_ENTRIES)
		return error__set(err, "'%s' stands for %zu functions, and the limit is %d. Narrow it.", function->name,
		                  entries.count, MOST_ENTRIES);
	if (entries.count > 1)
		pr_info("'%s' stands for %zu functions, which are timed together.", function->name, entries.count);
	return call_sites__find(&sites, target, &entries, function->return_probes, err)
	               ?: define(probes, target, &sites, entries.items[0].address, err);
}

static int remove_all(void *context, struct error *err)
{
	const struct call_probes *probes = context;
	int result = 0;

	vec_for_each(definition, &probes->definitions) {
		if (probe_definitions__starts_event(&probes->definitions, definition))
			result |= probe_registry__remove(&probes->registry, definition, err);
	}
	return result;
}

int call_probes__add(struct call_probes *probes, const struct timed_function *function, struct error *err)
{
	if (probe_registry__open(&probes->registry, err))
		return -1;
	if (!probes->registry.joins_probes)
		return error__set(err, "this kernel's probes are too old to time calls. It takes Linux 5.4.");
	if (plan(probes, function, err) || watchdog__start(&probes->watchdog, remove_all, probes, err))
		return -1;
	if (!probe_registry__add(&probes->registry, &probes->definitions, false, err))
		return 0;
	watchdog__dismiss(&probes->watchdog);
	return -1;
}

void call_probes__free(struct call_probes *probes)
{
	struct error err;

	/* What is still busy is left to the watchdog. */
	if (probes->watchdog.pid && remove_all(probes, &err))
		pr_debug("%s", err.text);
	else
		watchdog__dismiss(&probes->watchdog);
	probe_registry__free(&probes->registry);
	string_vec__free(&probes->events);
	vec_free(&probes->definitions);
	arena__free(&probes->arena);
}
