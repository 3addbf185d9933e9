/* perf sched replay: acts out a recorded schedule with a thread for each task, and times it. */
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>

#include "util/cmd/sched/scheduler.h"
#include "util/cmd/sched/views.h"

#define ACTOR_STACK_SIZE (256 * KIB)
#define CALIBRATION_TRIES 10

/* A recorded schedule is a list of steps for each task. */
enum replay_step_kind {
	STEP_RUN,   /* for `amount` ns of CPU time */
	STEP_SLEEP, /* for `amount` ns: what woke the task is not a task */
	STEP_WAIT,  /* for the wake-up of number `amount` */
	STEP_WAKE,
	STEP_KINDS,
};

struct replay_step {
	enum replay_step_kind kind;
	u64 amount;
};

struct role {
	VEC(struct replay_step) steps;
	u64 planned_until; /* the recorded time that its steps reach */
};

/* A wait follows its wake-up in recorded time, so the steps cannot deadlock. A zeroed one is empty. */
struct scenario {
	struct scheduler scheduler;
	VEC(struct role) roles; /* by task index */
	u64 counts[STEP_KINDS];
};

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

static int scenario__read(struct scenario *scenario, struct session *session, struct error *err)
{
	const struct sched_observer observer = { .context = scenario, .see = see, .lose = lose };

	return scheduler__run(&scenario->scheduler, session, &observer, err);
}

static void scenario__free(struct scenario *scenario)
{
	vec_for_each(role, &scenario->roles)
		vec_free(&role->steps);
	vec_free(&scenario->roles);
	scheduler__free(&scenario->scheduler);
}

struct actor {
	struct stage *stage;
	const struct sched_task *task;
	const struct role *role;
	pthread_t thread;
	u64 cpu_time;
};

struct stage {
	struct scenario scenario;
	VEC(struct actor) actors;
	sem_t *wakeups;
	sem_t ready, curtain;
	bool cancelled;
	struct outbuf out;
};

static u64 thread_cpu_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void run_for(u64 ns)
{
	for (const u64 start = thread_cpu_ns(); thread_cpu_ns() - start < ns;)
		;
}

static void sleep_for(u64 ns)
{
	for (struct timespec left = timespec_of(ns); nanosleep(&left, &left) && errno == EINTR;)
		;
}

static void wait_for(sem_t *semaphore)
{
	TEMP_FAILURE_RETRY(sem_wait(semaphore));
}

static void *act(void *argument)
{
	struct actor *actor = argument;
	struct stage *stage = actor->stage;

	prctl(PR_SET_NAME, actor->task->comm);
	sem_post(&stage->ready);
	wait_for(&stage->curtain);
	if (stage->cancelled)
		return NULL;

	const u64 start = thread_cpu_ns();

	vec_for_each(step, &actor->role->steps) {
		if (step->kind == STEP_RUN)
			run_for(step->amount);
		else if (step->kind == STEP_SLEEP)
			sleep_for(step->amount);
		else if (step->kind == STEP_WAIT)
			wait_for(&stage->wakeups[step->amount]);
		else
			sem_post(&stage->wakeups[step->amount]);
	}
	actor->cpu_time = thread_cpu_ns() - start;
	return NULL;
}

/* Returns how many threads wait for the curtain, and in `code` the errno that stopped the rest. */
static size_t start_actors(struct stage *stage, int *code)
{
	pthread_attr_t attributes;
	size_t started = 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, ACTOR_STACK_SIZE);
	vec_for_each(actor, &stage->actors) {
		*code = pthread_create(&actor->thread, &attributes, act, actor);
		if (*code)
			break;
		started++;
	}
	pthread_attr_destroy(&attributes);
	for (size_t i = 0; i < started; i++)
		wait_for(&stage->ready);
	return started;
}

/* Each semaphore is posted as often as it is waited for, so a round leaves them as it found them. */
static int play_round(struct stage *stage, u64 *elapsed, u64 *cpu_time, struct error *err)
{
	int code = 0;
	const size_t started = start_actors(stage, &code);
	const u64 start = monotonic_ns();

	stage->cancelled = code;
	for (size_t i = 0; i < started; i++)
		sem_post(&stage->curtain);
	for (size_t i = 0; i < started; i++) {
		pthread_join(stage->actors.items[i].thread, NULL);
		*cpu_time += stage->actors.items[i].cpu_time;
	}
	*elapsed = monotonic_ns() - start;
	if (code)
		return error__set(err, "could start only %zu of %zu threads: %s. Raise 'ulimit -u', or record less.",
		                  started, stage->actors.count, strerror(code));
	return 0;
}

static u64 shortest_time(void (*action)(u64 ns), u64 ns)
{
	u64 shortest = UINT64_MAX;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		const u64 start = monotonic_ns();

		action(ns);

		const u64 took = monotonic_ns() - start;

		shortest = MIN(shortest, took);
	}
	return shortest;
}

static void describe(struct stage *stage)
{
	const u64 *counts = stage->scenario.counts;
	struct outbuf *out = &stage->out;

	outbuf__printf(out, "run measurement overhead: %" PRIu64 " nsecs\n", shortest_time(run_for, 0));
	outbuf__printf(out, "sleep measurement overhead: %" PRIu64 " nsecs\n", shortest_time(sleep_for, 1));
	outbuf__printf(out, "the run test took %" PRIu64 " nsecs\n", shortest_time(run_for, NSEC_PER_MSEC));
	outbuf__printf(out, "the sleep test took %" PRIu64 " nsecs\n", shortest_time(sleep_for, NSEC_PER_MSEC));
	outbuf__printf(out, "%-22s%" PRIu64 "\n%-22s%" PRIu64 "\n%-22s%" PRIu64 "\n",
	               "nr_run_events:", counts[STEP_RUN], "nr_sleep_events:", counts[STEP_SLEEP] + counts[STEP_WAIT],
	               "nr_wakeup_events:", counts[STEP_WAKE]);
	vec_for_each(actor, &stage->actors) {
		outbuf__printf(out, "task %6td (", actor - stage->actors.items);
		outbuf__put_name_padded(out, actor->task->comm, 20);
		outbuf__printf(out, ":%10d), nr_events: %zu\n", actor->task->tid, actor->role->steps.count);
	}
	outbuf__fill(out, '-', 60);
	outbuf__putc(out, '\n');
}

static void cast(struct stage *stage)
{
	const struct scenario *scenario = &stage->scenario;

	for (size_t i = 0; i < scenario->roles.count; i++) {
		if (scenario->roles.items[i].steps.count)
			vec_push(&stage->actors, (struct actor){ .stage = stage,
			                                         .task = scenario->scheduler.tasks.items[i],
			                                         .role = &scenario->roles.items[i] });
	}
	stage->wakeups = xcalloc(scenario->counts[STEP_WAKE] + 1, sizeof(sem_t));
	for (u64 i = 0; i < scenario->counts[STEP_WAKE]; i++)
		sem_init(&stage->wakeups[i], 0, 0);
	sem_init(&stage->ready, 0, 0);
	sem_init(&stage->curtain, 0, 0);
}

static int play(struct stage *stage, struct session *session, int rounds, struct error *err)
{
	double total_ms = 0, total_cpu_ms = 0;

	if (scenario__read(&stage->scenario, session, err))
		return -1;
	cast(stage);
	if (!stage->actors.count)
		return error__set(err, "no task runs in %s, so there is nothing to replay.", session->name);
	describe(stage);
	for (u64 round = 1; !rounds || round <= (u64)rounds; round++) {
		u64 elapsed, cpu_time = 0;

		if (outbuf__flush(&stage->out, STDOUT_FILENO, err) || play_round(stage, &elapsed, &cpu_time, err))
			return -1;

		const double ms = (double)elapsed / NSEC_PER_MSEC, cpu_ms = (double)cpu_time / NSEC_PER_MSEC;

		total_ms += ms;
		total_cpu_ms += cpu_ms;
		outbuf__printf(&stage->out, "#%-3" PRIu64 ": %.3f, ravg: %.2f, cpu: %.2f / %.2f\n", round, ms,
		               total_ms / (double)round, cpu_ms, total_cpu_ms / (double)round);
	}
	return outbuf__flush(&stage->out, STDOUT_FILENO, err);
}

int replay__run(struct session *session, int rounds, struct error *err)
{
	struct stage stage = { 0 };
	const int result = play(&stage, session, rounds, err);

	outbuf__free(&stage.out);
	free(stage.wakeups);
	vec_free(&stage.actors);
	scenario__free(&stage.scenario);
	return result;
}
