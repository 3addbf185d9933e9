#include "util/base/workers.h"

#include <sched.h>
#include <signal.h>

#define JOBS_PER_THREAD 4

/* The serial stage feeds about this many workers; more only cost memory. */
#define DEFAULT_THREAD_LIMIT 8

struct job_slot {
	void *job;
	bool done;
};

struct helper {
	struct workers *workers;
	pthread_t thread;
	int index;
};

struct workers {
	workers_run_fn *run;
	void *context;
	pthread_mutex_t lock;
	pthread_cond_t job_submitted, job_done;
	struct job_slot *slots;
	size_t capacity;
	u64 collected, started, submitted;
	bool stopping;
	int wanted_helpers, helper_count;
	struct helper helpers[];
};

/* Called and returns with the lock held. */
static void run_next_job(struct workers *workers, int worker)
{
	struct job_slot *slot = &workers->slots[workers->started++ % workers->capacity];

	pthread_mutex_unlock(&workers->lock);
	workers->run(workers->context, slot->job, worker);
	pthread_mutex_lock(&workers->lock);
	slot->done = true;
}

static void *helper_main(void *argument)
{
	const struct helper *helper = argument;
	struct workers *workers = helper->workers;

	heap__prepare_thread();
	pthread_mutex_lock(&workers->lock);
	while (!workers->stopping) {
		if (workers->started == workers->submitted) {
			pthread_cond_wait(&workers->job_submitted, &workers->lock);
			continue;
		}
		run_next_job(workers, helper->index);
		pthread_cond_signal(&workers->job_done);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

static int create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
	static const int synchronous[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT };
	sigset_t blocked, previous;

	sigfillset(&blocked);
	for (size_t i = 0; i < ARRAY_SIZE(synchronous); i++)
		sigdelset(&blocked, synchronous[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &previous);

	const int result = pthread_create(thread, attributes, run, argument);

	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	return result;
}

int start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
	return create(thread, NULL, run, argument);
}

/* The scheduler often queues a new thread behind its creator, where it waits for milliseconds. */
int start_helper(pthread_t *thread, void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	cpu_set_t allowed, others;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < 2)
		return start_thread(thread, run, argument);
	others = allowed;
	CPU_CLR(sched_getcpu(), &others);
	pthread_attr_init(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);

	const int result = create(thread, &attributes, run, argument);

	pthread_attr_destroy(&attributes);
	if (result)
		return start_thread(thread, run, argument);
	pthread_setaffinity_np(*thread, sizeof(allowed), &allowed);
	return 0;
}

struct workers *workers__new(int threads, workers_run_fn *run, void *context)
{
	struct workers *workers = xcalloc(1, sizeof(*workers) + (size_t)threads * sizeof(struct helper));

	workers->run = run;
	workers->context = context;
	workers->wanted_helpers = threads - 1;
	workers->capacity = threads > 1 ? (size_t)threads * JOBS_PER_THREAD : 1;
	workers->slots = xcalloc(workers->capacity, sizeof(*workers->slots));
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->job_submitted, NULL);
	pthread_cond_init(&workers->job_done, NULL);
	return workers;
}

void workers__delete(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->stopping = true;
	pthread_cond_broadcast(&workers->job_submitted);
	pthread_mutex_unlock(&workers->lock);
	for (int i = 0; i < workers->helper_count; i++)
		pthread_join(workers->helpers[i].thread, NULL);
	pthread_cond_destroy(&workers->job_done);
	pthread_cond_destroy(&workers->job_submitted);
	pthread_mutex_destroy(&workers->lock);
	free(workers->slots);
	free(workers);
}

bool workers__full(const struct workers *workers)
{
	return workers->submitted - workers->collected == workers->capacity;
}

/* Threads start as work arrives, so a small input starts few. Without them the submitter does it all. */
static void add_helper(struct workers *workers)
{
	struct helper *helper = &workers->helpers[workers->helper_count];

	*helper = (struct helper){ .workers = workers, .index = workers->helper_count + 1 };
	if (start_helper(&helper->thread, helper_main, helper))
		workers->wanted_helpers = workers->helper_count;
	else
		workers->helper_count++;
}

void workers__submit(struct workers *workers, void *job)
{
	pthread_mutex_lock(&workers->lock);
	workers->slots[workers->submitted++ % workers->capacity] = (struct job_slot){ .job = job };
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_signal(&workers->job_submitted);
	if (workers->helper_count < workers->wanted_helpers)
		add_helper(workers);
}

void *workers__collect(struct workers *workers, bool wait)
{
	if (workers->collected == workers->submitted)
		return NULL;

	const struct job_slot *oldest = &workers->slots[workers->collected % workers->capacity];
	void *job = NULL;

	pthread_mutex_lock(&workers->lock);
	while (wait && !oldest->done) {
		if (workers->started < workers->submitted)
			run_next_job(workers, 0);
		else
			pthread_cond_wait(&workers->job_done, &workers->lock);
	}
	if (oldest->done) {
		job = oldest->job;
		workers->collected++;
	}
	pthread_mutex_unlock(&workers->lock);
	return job;
}

int workers__count(int requested)
{
	cpu_set_t allowed;

	if (requested > 0)
		return MIN(requested, MAX_WORKERS);
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return DEFAULT_THREAD_LIMIT;
	return MIN(CPU_COUNT(&allowed), DEFAULT_THREAD_LIMIT);
}
