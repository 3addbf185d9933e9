#include "util/base/loops.h"

#include <signal.h>

#include "util/base/lock.h"
#include "util/base/threads.h"
#include "util/base/vec.h"

#define PARTS_PER_THREAD 4

struct loop {
	loop_fn *run;
	void *context;
	size_t count, step, next;
	int helpers;
	struct loop *older;
};

struct helper_call {
	helper_fn *run;
	void *context;
};

struct loop_pool {
	pthread_mutex_t lock;
	pthread_cond_t has_work, changed; /* for idle helpers, and for those who wait for a loop's end */
	struct loop *newest;
	VEC(struct helper_call) calls;
	_Atomic bool has_calls;
	bool stopping;
	int threads, wanted_helpers, helper_count;
	int numbered, busy; /* helpers that have taken their number, and those that are in a call */
	pthread_t helpers[];
};

static __attribute__((noinline)) void run_loop(struct loop *loop)
{
	for (size_t first; (first = __atomic_fetch_add(&loop->next, loop->step, __ATOMIC_RELAXED)) < loop->count;)
		loop->run(loop->context, first, MIN(first + loop->step, loop->count));
}

/* Called and returns with the lock held. A loop older than `own` might wait for the range that began that. */
static void help_or_wait(struct loop_pool *pool, const struct loop *own)
{
	struct loop *loop = pool->newest;

	while (loop != own && __atomic_load_n(&loop->next, __ATOMIC_RELAXED) >= loop->count)
		loop = loop->older;
	if (loop == own) {
		pthread_cond_wait(own ? &pool->changed : &pool->has_work, &pool->lock);
		return;
	}
	loop->helpers++;
	pthread_mutex_unlock(&pool->lock);
	run_loop(loop);
	pthread_mutex_lock(&pool->lock);
	if (!--loop->helpers)
		pthread_cond_broadcast(&pool->changed);
}

/* Called and returns with the lock held. */
static void answer_call(struct loop_pool *pool, int thread)
{
	const struct helper_call call = pool->calls.items[0];

	memmove(pool->calls.items, pool->calls.items + 1, --pool->calls.count * sizeof(call));
	pool->has_calls = pool->calls.count;
	pool->busy++;
	pthread_mutex_unlock(&pool->lock);
	call.run(call.context, thread);
	pthread_mutex_lock(&pool->lock);
	pool->busy--;
}

static void *loop_helper_main(void *argument)
{
	struct loop_pool *pool = argument;
	sigset_t of_writing;

	/* Writing a part must fail in the same way on any thread. */
	sigemptyset(&of_writing);
	sigaddset(&of_writing, SIGPIPE);
	sigaddset(&of_writing, SIGXFSZ);
	pthread_sigmask(SIG_UNBLOCK, &of_writing, NULL);
	heap__prepare_thread();
	hold_lock(&pool->lock);
	for (const int thread = ++pool->numbered; !pool->stopping || pool->calls.count;) {
		if (pool->calls.count)
			answer_call(pool, thread);
		else
			help_or_wait(pool, NULL);
	}
	return NULL;
}

struct loop_pool *loop_pool__new(int threads)
{
	struct loop_pool *pool = xcalloc(1, sizeof(*pool) + (size_t)threads * sizeof(pthread_t));

	pool->threads = threads;
	pool->wanted_helpers = threads - 1;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->has_work, NULL);
	pthread_cond_init(&pool->changed, NULL);
	return pool;
}

void loop_pool__delete(struct loop_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->has_work);
	pthread_mutex_unlock(&pool->lock);
	for (int i = 0; i < pool->helper_count; i++)
		pthread_join(pool->helpers[i], NULL);
	vec_free(&pool->calls);
	pthread_cond_destroy(&pool->has_work);
	pthread_cond_destroy(&pool->changed);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

int loop_pool__threads(const struct loop_pool *pool)
{
	return pool ? pool->threads : 1;
}

/* Threads start as work arrives, so a small input starts few. Called with the lock held. */
static void start_helpers(struct loop_pool *pool, size_t count)
{
	while ((size_t)pool->helper_count < MIN((size_t)pool->wanted_helpers, count)) {
		if (start_helper(&pool->helpers[pool->helper_count], loop_helper_main, pool))
			pool->wanted_helpers = pool->helper_count;
		else
			pool->helper_count++;
	}
}

bool loop_pool__call_helper(struct loop_pool *pool, helper_fn *run, void *context)
{
	pthread_mutex_lock(&pool->lock);
	start_helpers(pool, (size_t)pool->busy + pool->calls.count + 1);

	const bool has_helpers = pool->helper_count;

	if (has_helpers)
		vec_push(&pool->calls, (struct helper_call){ run, context });
	pool->has_calls = has_helpers;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->has_work);
	return has_helpers;
}

bool loop_pool__has_calls(const struct loop_pool *pool)
{
	return pool->has_calls;
}

static void open_loop(struct loop_pool *pool, struct loop *loop)
{
	hold_lock(&pool->lock);
	loop->older = pool->newest;
	pool->newest = loop;
	pthread_cond_broadcast(&pool->has_work);
	pthread_cond_broadcast(&pool->changed);
	start_helpers(pool, (loop->count - 1) / loop->step);
}

static void close_loop(struct loop_pool *pool, const struct loop *loop)
{
	struct loop **link = &pool->newest;

	hold_lock(&pool->lock);
	while (loop->helpers)
		help_or_wait(pool, loop);
	while (*link != loop)
		link = &(*link)->older;
	*link = loop->older;
}

void parallel_for(struct loop_pool *pool, size_t count, size_t step, loop_fn *run, void *context)
{
	struct loop loop = { .run = run, .context = context, .count = count, .step = step };

	/* Not by run_loop(), whose samples `make speed` counts as parallel work. */
	if (!pool || count <= step) {
		for (size_t first = 0; first < count; first += step)
			run(context, first, MIN(first + step, count));
		return;
	}
	open_loop(pool, &loop);
	run_loop(&loop);
	close_loop(pool, &loop);
}

struct maximum {
	size_t (*measure)(void *context, size_t first, size_t end);
	void *context;
	pthread_mutex_t lock;
	size_t largest;
};

static void measure_range(void *context, size_t first, size_t end)
{
	struct maximum *maximum = context;
	const size_t result = maximum->measure(maximum->context, first, end);

	hold_lock(&maximum->lock);
	maximum->largest = MAX(maximum->largest, result);
}

size_t parallel_max(struct loop_pool *pool, size_t count, size_t step,
                    size_t (*measure)(void *context, size_t first, size_t end), void *context)
{
	struct maximum maximum = { measure, context, .lock = PTHREAD_MUTEX_INITIALIZER };

	parallel_for(pool, count, step, measure_range, &maximum);
	return maximum.largest;
}

int print_part(void *err, struct outbuf *text)
{
	return outbuf__flush(text, STDOUT_FILENO, err);
}

int append_part(void *out, struct outbuf *text)
{
	outbuf__put(out, text->data, text->size);
	text->size = 0;
	return 0;
}

struct formatter {
	format_part_fn *format;
	void *context;
	take_part_fn *take;
	void *taker;
	pthread_mutex_t lock;
	pthread_cond_t was_taken;
	struct text_part {
		struct outbuf text;
		bool is_ready;
	} * parts; /* a ring */
	size_t capacity, taken;
	int result;
};

/* The thread that finds the next part ready takes it. Called and returns with the lock held. */
static void take_parts(struct formatter *formatter)
{
	for (struct text_part *part;
	     !formatter->result && (part = &formatter->parts[formatter->taken % formatter->capacity])->is_ready;) {
		part->is_ready = false;
		pthread_mutex_unlock(&formatter->lock);

		const int result = formatter->take(formatter->taker, &part->text);

		pthread_mutex_lock(&formatter->lock);
		formatter->result = result;
		formatter->taken++;
		pthread_cond_broadcast(&formatter->was_taken);
	}
}

static void format_and_take(void *context, size_t index, UNUSED size_t end)
{
	struct formatter *formatter = context;
	struct text_part *part = &formatter->parts[index % formatter->capacity];

	hold_lock(&formatter->lock);
	while (!formatter->result && index >= formatter->taken + formatter->capacity)
		pthread_cond_wait(&formatter->was_taken, &formatter->lock);
	if (formatter->result)
		return;

	/* A copy, since its neighbours belong to other threads. */
	struct outbuf text = part->text;

	pthread_mutex_unlock(&formatter->lock);
	formatter->format(formatter->context, index, &text);
	pthread_mutex_lock(&formatter->lock);
	*part = (struct text_part){ text, true };
	take_parts(formatter);
}

int parallel_format(struct loop_pool *pool, size_t count, format_part_fn *format, void *context, take_part_fn *take,
                    void *taker)
{
	struct formatter formatter = { format,
		                       context,
		                       take,
		                       taker,
		                       PTHREAD_MUTEX_INITIALIZER,
		                       PTHREAD_COND_INITIALIZER,
		                       .capacity = loop_pool__threads(pool) > 1
		                                           ? (size_t)pool->threads * PARTS_PER_THREAD
		                                           : 1 };

	formatter.parts = xcalloc(formatter.capacity, sizeof(*formatter.parts));
	parallel_for(pool, count, 1, format_and_take, &formatter);
	for (size_t i = 0; i < formatter.capacity; i++)
		outbuf__free(&formatter.parts[i].text);
	free(formatter.parts);
	return formatter.result;
}
