#include "util/cmd/stat/metric-plan.h"

void metric_plan__add(struct metric_plan *plan, const struct planned_metric *metric, const struct evlist *evlist,
                      u32 offset)
{
	struct planned_metric copy = { xstrdup(metric->label), xstrdup(metric->core), .event = metric->event + offset };

	vec_grow_zeroed(&plan->roles, evlist->evsels.count);
	vec_for_each(step, &metric->steps) {
		vec_push(&copy.steps, *step);
		if (!formula_step__reads_events(step))
			continue;
		vec_last(&copy.steps)->a += offset;
		for (u32 i = step->a + offset; i < step->a + offset + step->b; i++) {
			plan->roles.items[i].serves_metric = true;
			plan->roles.items[evlist__at(evlist, i)->leader->index].serves_metric = true;
		}
	}
	plan->roles.items[copy.event].serves_metric = true;
	vec_push(&plan->roles.items[copy.event].metrics, (u32)plan->metrics.count);
	vec_push(&plan->metrics, copy);
}

void planned_metric__free(struct planned_metric *metric)
{
	free(metric->label);
	free(metric->core);
	vec_free(&metric->steps);
}

void metric_plan__free(struct metric_plan *plan)
{
	vec_for_each(metric, &plan->metrics)
		planned_metric__free(metric);
	vec_for_each(role, &plan->roles)
		vec_free(&role->metrics);
	vec_free(&plan->metrics);
	vec_free(&plan->roles);
}
