#include "util/cmd/probe/events.h"

#include "util/cmd/probe/describe.h"
#include "util/cmd/probe/filter.h"

void probe_events__announce(const probe_definitions *added, struct probe_targets *targets, bool dry_run,
                            struct outbuf *out)
{
	outbuf__printf(out, "%s new event%s:\n", dry_run ? "Would add" : "Added", added->count > 1 ? "s" : "");
	vec_for_each(definition, added)
		probe_definition__describe(definition, targets, out);
	if (dry_run)
		return;
	outbuf__puts(out, "\nTo record:\n\n\tperf record");
	vec_for_each(definition, added) {
		if (probe_definitions__starts_event(added, definition))
			outbuf__printf(out, " -e %s:%s", definition->group, definition->event);
	}
	outbuf__puts(out, " -- COMMAND\n");
}

static bool is_chosen(const struct probe_choice *choice, const struct probe_definition *definition)
{
	auto_free char *name = xasprintf("%s:%s", definition->group, definition->event);
	const char *rest = choice->owner ? after_prefix(definition->place, choice->owner) : ":";

	return rest && *rest == ':' &&
	       name_filter__accepts(choice->filter, definition->event, strchr(choice->filter, ':') ? name : NULL);
}

int probe_events__list(const struct probe_choice *choice, struct probe_targets *targets, struct outbuf *out,
                       struct error *err)
{
	struct probe_registry registry;
	const int result = probe_registry__open(&registry, err);

	vec_for_each(definition, &registry.installed) {
		if (!result && is_chosen(choice, definition))
			probe_definition__describe(definition, targets, out);
	}
	probe_registry__close(&registry);
	return result;
}

static int remove_chosen(const struct probe_registry *registry, const struct probe_choice *choice, bool dry_run,
                         struct error *err)
{
	size_t chosen = 0, failures = 0;

	vec_for_each(definition, &registry->installed) {
		struct error reason;

		if (!is_chosen(choice, definition) ||
		    !probe_definitions__starts_event(&registry->installed, definition))
			continue;
		chosen++;
		if (dry_run || !probe_registry__remove(registry, definition, &reason))
			pr_info("%s event: %s:%s", dry_run ? "Would remove" : "Removed", definition->group,
			        definition->event);
		else if (failures++)
			error__append(err, "\n%s", reason.text);
		else
			*err = reason;
	}
	if (!chosen && !strpbrk(choice->filter, "*?["))
		return error__set(err, "there is no probe named '%s'. 'perf probe --list' shows the probes.",
		                  choice->filter);
	if (!chosen)
		pr_info("No probe matches '%s'.", choice->filter);
	return failures ? -1 : 0;
}

int probe_events__remove(const struct probe_choice *choice, bool dry_run, struct error *err)
{
	struct probe_registry registry;
	const int result = probe_registry__open(&registry, err) ?: remove_chosen(&registry, choice, dry_run, err);

	probe_registry__close(&registry);
	return result;
}
