#include "util/cmd/sched/scenario.h"

static struct role *role_of(struct scenario *scenario, const struct sched_task *task)
{
	struct role *role = vec_item_for(&scenario->roles, task->index);

	role->planned_until = role->planned_until ?: scenario->scheduler.first_time;
	return role;
}

static void add_step(struct scenario *scenario, struct role *role, enum replay_step_kind kind, u64 amount)
{
	vec_push(&role->steps, (struct replay_step){ kind, amount });
	scenario->counts[kind]++;
}

static void spend_until(struct scenario *scenario, struct role *role, enum replay_step_kind kind, u64 time)
{
	if (time <= role->planned_until)
		return;
	add_step(scenario, role, kind, time - role->planned_until);
	role->planned_until = time;
}

/* For a task that is on a CPU. The time that it waited for one is left out: that is for the new scheduler to decide. */
static struct role *plan_until(struct scenario *scenario, const struct sched_task *task, u64 time)
{
	struct role *role = role_of(scenario, task);

	spend_until(scenario, role, STEP_SLEEP, task->turn.ready_at ?: task->turn.started_at);
	role->planned_until = MAX(role->planned_until, task->turn.started_at);
	spend_until(scenario, role, STEP_RUN, time);
	return role;
}

static void see(void *context, const struct sched_event *event)
{
	struct scenario *scenario = context;

	if (event->kind == SCHED_EVENT_SWITCH && !sched_task__is_idle(event->task))
		plan_until(scenario, event->task, event->time);
	if (event->kind != SCHED_EVENT_WAKEUP || !event->makes_ready || event->in_interrupt ||
	    sched_task__is_idle(event->task))
		return;

	const u64 wakeup = scenario->counts[STEP_WAKE];

	add_step(scenario, plan_until(scenario, event->current, event->time), STEP_WAKE, wakeup);

	struct role *woken = role_of(scenario, event->task);

	add_step(scenario, woken, STEP_WAIT, wakeup);
	woken->planned_until = event->time;
}

static void lose(void *scenario, const struct sched_task *task, u64 time)
{
	plan_until(scenario, task, time);
}

int scenario__read(struct scenario *scenario, struct session *session, struct error *err)
{
	const struct sched_observer observer = { .context = scenario, .see = see, .lose = lose };

	return scheduler__run(&scenario->scheduler, session, &observer, err);
}

void scenario__free(struct scenario *scenario)
{
	vec_for_each(role, &scenario->roles)
		vec_free(&role->steps);
	vec_free(&scenario->roles);
	scheduler__free(&scenario->scheduler);
}
