#include "util/base/workers.h"

#include "util/base/lock.h"

#define JOBS_PER_THREAD 4

struct job_slot {
	void *job;
	bool done;
};

struct workers {
	struct loop_pool *pool;
	workers_run_fn *run;
	void *context;
	pthread_mutex_t lock;
	pthread_cond_t job_done;
	struct job_slot *slots;
	size_t capacity;
	u64 collected, started, submitted;
	int helpers; /* that have been called, and have not left */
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

static void help(void *context, int thread)
{
	struct workers *workers = context;

	hold_lock(&workers->lock);
	while (workers->started < workers->submitted) {
		run_next_job(workers, thread);
		pthread_cond_signal(&workers->job_done);
		if (loop_pool__has_calls(workers->pool))
			break;
	}
	workers->helpers--;
	pthread_cond_signal(&workers->job_done);
}

struct workers *workers__new(struct loop_pool *pool, workers_run_fn *run, void *context)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));
	const size_t threads = (size_t)loop_pool__threads(pool);

	workers->pool = pool;
	workers->run = run;
	workers->context = context;
	workers->capacity = threads > 1 ? threads * JOBS_PER_THREAD : 1;
	workers->slots = xcalloc(workers->capacity, sizeof(*workers->slots));
	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->job_done, NULL);
	return workers;
}

void workers__delete(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	while (workers->helpers)
		pthread_cond_wait(&workers->job_done, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	pthread_cond_destroy(&workers->job_done);
	pthread_mutex_destroy(&workers->lock);
	free(workers->slots);
	free(workers);
}

bool workers__full(const struct workers *workers)
{
	return workers->submitted - workers->collected == workers->capacity;
}

void workers__submit(struct workers *workers, void *job)
{
	pthread_mutex_lock(&workers->lock);
	workers->slots[workers->submitted++ % workers->capacity] = (struct job_slot){ .job = job };

	const bool wants_help = workers->helpers < loop_pool__threads(workers->pool) - 1;

	workers->helpers += wants_help;
	pthread_mutex_unlock(&workers->lock);
	if (!wants_help || loop_pool__call_helper(workers->pool, help, workers))
		return;

	/* Without threads the submitter does it all. */
	hold_lock(&workers->lock);
	workers->helpers--;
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
