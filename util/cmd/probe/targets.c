#include "util/cmd/probe/targets.h"

static struct probe_target *open_once(struct probe_targets *targets, struct target_name name, struct error *err)
{
	vec_for_each(opened, &targets->opened) {
		if (opened->target->kind == name.kind && !strcmp(opened->name, name.name ?: ""))
			return opened->target;
	}

	struct probe_target *target = probe_target__open(name.kind, name.name, &targets->options, err);

	if (target)
		vec_push(&targets->opened, (struct opened_target){ xstrdup(name.name ?: ""), target });
	return target;
}

struct probe_target *probe_targets__get(struct probe_targets *targets, struct target_name name,
                                        const struct probe_point *point, struct error *err)
{
	struct probe_target *target = open_once(targets, name, err);
	const bool by_name = target && point && point->name.text && !point->name.is_glob;
	auto_free char *module = by_name ? probe_target__find_module(target, point->name.text) : NULL;

	return module ? open_once(targets, (struct target_name){ PROBE_MODULE, module }, err) : target;
}

void probe_targets__free(struct probe_targets *targets)
{
	vec_for_each(opened, &targets->opened) {
		free(opened->name);
		probe_target__close(opened->target);
	}
	vec_free(&targets->opened);
}
