/*
 * Fills the tables of the Firefox Profiler. Workers unwind and resolve, and hand each sample over as a note in their
 * batch's text. The notes come back in time order, so rows get the same numbers at any thread count.
 */
#include "util/export/firefox.h"

/* `length` pointers to frames follow it, outermost first. */
struct note {
	u64 time, period;
	const struct evsel *evsel;
	const char *comm;
	s32 pid, tid;
	size_t length;
};

struct gatherer {
	struct firefox firefox;
	struct hashmap track_ids;  /* by thread and event, plus one */
	struct hashmap string_ids; /* by the text's address, plus one */
	u32_vec expansions;        /* for each frame: the number of its rows, then the rows. Its memo points here */
	const struct evsel *waits; /* NULL without off-CPU time */
	u32 blocked_frame;
	bool counts_intervals; /* a sample of the main event weighs the time between two */
	u64 untimed_samples;
};

static void put_frame(struct worker *worker, struct frame *frame)
{
	if (unlikely(!frame->source_count))
		resolver__source(worker->resolver, frame);
	outbuf__put(worker->out, &frame, sizeof(struct frame *));
}

static void note_sample(UNUSED void *context, struct worker *worker, const struct event *event,
                        const struct sample *sample)
{
	const struct task_view *task = event->task;
	struct resolver *resolver = worker->resolver;
	const struct call_chain chain = evsel__has_stacks(event->layout)
	                                        ? resolver__chain(resolver, task, event->layout, sample)
	                                        : (struct call_chain){ 0 };
	struct frame *own = resolver__sample_frame(resolver, task, sample);
	const struct frame *last =
		chain.length ? resolver__frame(resolver, task, chain.entries[0], sample->time) : NULL;

	/* The sampled address ends the stack, in place of another in the same function. */
	const u32 skipped = last && (last == own || (last->symbol && last->symbol == own->symbol));
	const struct note note = {
		sample->time, sample->period, event->evsel, task->comm, task->pid, task->tid, chain.length - skipped + 1
	};

	outbuf__put(worker->out, &note, sizeof(note));
	for (u32 i = chain.length; i-- > skipped;)
		put_frame(worker, resolver__frame(resolver, task, chain.entries[i], sample->time));
	put_frame(worker, own);
}

static u32 add_string(struct firefox *firefox, const char *text)
{
	return interner__add(&firefox->strings, text, strlen(text));
}

/* For texts that outlive the run, some of which are long and come up for thousands of addresses. */
static u32 add_name(struct gatherer *gatherer, const char *name)
{
	union hashmap_value *id = hashmap__slot(&gatherer->string_ids, (uintptr_t)name, 0);

	if (!id->number)
		id->number = add_string(&gatherer->firefox, name) + 1;
	return (u32)id->number - 1;
}

static u32 add_library(struct gatherer *gatherer, const struct dso *dso)
{
	char build_id[BUILD_ID_TEXT_SIZE];
	struct library_row row;

	if (!dso)
		return NO_ROW;
	row.name = add_name(gatherer, dso->name);
	row.path = add_name(gatherer, dso__long_name(dso));
	row.build_id = add_string(&gatherer->firefox, export__build_id(dso, build_id));
	return interner__add(&gatherer->firefox.libraries, &row, sizeof(row));
}

/* The format's addresses have 32 bits, and count from the library's start. */
static u32 add_symbol(struct gatherer *gatherer, const struct frame *frame, u32 library)
{
	if (!frame->symbol || !frame->dso)
		return NO_ROW;

	const u64 base = dso__is_kernel(frame->dso) ? frame->dso->identity.load_address + frame->dso->bias : 0;
	const struct symbol_row row = { add_name(gatherer, symbol__name(frame->symbol)), library,
		                        (u32)(frame->symbol->start - base) & INT32_MAX, frame->symbol->size };

	return interner__add(&gatherer->firefox.symbols, &row, sizeof(row));
}

/* A binary's code without symbols is one function. */
static u32 add_function(struct gatherer *gatherer, const struct frame *frame, const struct source_frame *source,
                        u32 library)
{
	struct firefox *firefox = &gatherer->firefox;
	struct function_row row = { .library = library, .source = NO_ROW };

	if (source->function) {
		row.name = add_name(gatherer, symbol__name(source->function));
	} else {
		const char *binary = frame->dso ? frame->dso->name : "unknown";
		auto_free char *name = xasprintf(*binary == '[' ? "%s" : "[%s]", binary);

		row.name = add_string(firefox, name);
	}
	if (source->function && source->file) {
		const struct source_row file = { add_name(gatherer, source->file) };

		row.source = interner__add(&firefox->sources, &file, sizeof(file));
	}
	return interner__add(&firefox->functions, &row, sizeof(row));
}

static enum category category_of(const struct frame *frame)
{
	if (cpumode_is_kernel(frame->cpumode))
		return CATEGORY_KERNEL;
	if (!frame->dso)
		return CATEGORY_OTHER;
	return frame->dso->identity.kind == DSO_JIT ? CATEGORY_JIT : CATEGORY_USER;
}

static u32 expand(struct gatherer *gatherer, const struct frame *frame)
{
	const u32 place = (u32)gatherer->expansions.count, library = add_library(gatherer, frame->dso);
	struct frame_row row = { .symbol = add_symbol(gatherer, frame, library), .category = category_of(frame) };

	vec_push(&gatherer->expansions, frame->source_count);
	for (u32 depth = 0; depth < frame->source_count; depth++) {
		const struct source_frame *source = &frame->source[frame->source_count - 1 - depth];

		row.function = add_function(gatherer, frame, source, library);
		row.line = source->function && source->file && source->line ? source->line : NO_ROW;
		row.inline_depth = row.symbol == NO_ROW ? 0 : depth;
		vec_push(&gatherer->expansions, interner__add(&gatherer->firefox.frames, &row, sizeof(row)));
	}
	return place;
}

static u32 add_stack(struct gatherer *gatherer, struct frame *const *frames, size_t length)
{
	u32 node = 0;

	for (size_t i = 0; i < length; i++) {
		if (unlikely(!frames[i]->memo.ids[0]))
			frames[i]->memo.ids[0] = expand(gatherer, frames[i]) + 1;

		const u32 *rows = &gatherer->expansions.items[frames[i]->memo.ids[0] - 1];

		for (u32 row = 1; row <= rows[0]; row++)
			node = stack_table__child(&gatherer->firefox.stacks, node, rows[row]);
	}
	return node;
}

static struct track *find_track(struct gatherer *gatherer, const struct note *note, const struct evsel *evsel)
{
	struct firefox *firefox = &gatherer->firefox;
	union hashmap_value *id =
		hashmap__slot(&gatherer->track_ids, (u64)(u32)note->pid << 32 | (u32)note->tid, evsel->index);

	if (!id->number) {
		vec_push(&firefox->tracks, (struct track){ .pid = note->pid, .tid = note->tid, .evsel = evsel });
		id->number = firefox->tracks.count;
	}
	firefox->tracks.items[id->number - 1].comm = note->comm;
	return &firefox->tracks.items[id->number - 1];
}

/* The profiler draws a stack from its sample to the next. So a wait stands at its start, and again, empty, at its end.
 */
static void add_wait(struct gatherer *gatherer, struct track *track, const struct note *note, u32 stack)
{
	const u64 earliest = track->samples.count ? vec_last(&track->samples)->time : 0;
	const u64 start = MAX(earliest, note->time - MIN(note->time, note->period));

	stack = stack_table__child(&gatherer->firefox.stacks, stack, gatherer->blocked_frame);
	vec_push(&track->samples, (struct track_sample){ start, note->period, stack, true });
	vec_push(&track->samples, (struct track_sample){ MAX(start, note->time), 0, stack, true });
}

static void add_sample(struct gatherer *gatherer, const struct note *note, u32 stack)
{
	const struct firefox *firefox = &gatherer->firefox;
	const struct evsel *evsel = note->evsel;
	const bool is_wait = evsel == gatherer->waits;
	struct track *track =
		find_track(gatherer, note, is_wait && firefox->main_is_timed ? firefox->main_event : evsel);

	if (is_wait) {
		add_wait(gatherer, track, note, stack);
		return;
	}

	const bool by_frequency = evsel == firefox->main_event && gatherer->counts_intervals;
	const u64 earliest = track->samples.count ? vec_last(&track->samples)->time : 0;
	const u64 time =
		evsel->attr.sample_type & PERF_SAMPLE_TIME ? note->time : gatherer->untimed_samples++ * NSEC_PER_MSEC;

	vec_push(&track->samples,
	         (struct track_sample){ MAX(earliest, time), by_frequency ? export__interval(evsel) : note->period,
	                                stack, false });
}

static int take_notes(void *context, struct outbuf *text, UNUSED struct error *err)
{
	for (const char *at = text->data; at < text->data + text->size;) {
		const struct note *note = (const struct note *)at;
		struct frame *const *frames = (struct frame *const *)(note + 1);

		add_sample(context, note, add_stack(context, frames, note->length));
		at = (const char *)(frames + note->length);
	}
	return 0;
}

static void choose_main_event(struct gatherer *gatherer, const struct evlist *evlist)
{
	struct firefox *firefox = &gatherer->firefox;
	const struct evsel *first = evlist__at(evlist, 0);

	while (first && evsel__is_dummy(first))
		first = evlist__at(evlist, first->index + 1);
	gatherer->waits = evlist__off_cpu(evlist);
	firefox->main_event = first;

	/* Beside waits, a hardware event that is sampled at a frequency has to stand for time too. */
	gatherer->counts_intervals = first && gatherer->waits && first->attr.freq &&
	                             first->attr.type != PERF_TYPE_SOFTWARE && first->attr.type != PERF_TYPE_TRACEPOINT;
	firefox->main_is_timed = first && (evsel__counts_time(first) || gatherer->counts_intervals);
}

static u32 add_blocked_frame(struct firefox *firefox)
{
	const struct function_row function = { add_string(firefox, "[blocked]"), NO_ROW, NO_ROW };
	const struct frame_row row = { interner__add(&firefox->functions, &function, sizeof(function)), NO_ROW, NO_ROW,
		                       0, CATEGORY_BLOCKED };

	return interner__add(&firefox->frames, &row, sizeof(row));
}

static void free_gatherer(struct gatherer *gatherer)
{
	struct firefox *firefox = &gatherer->firefox;
	struct interner *tables[] = { &firefox->strings, &firefox->frames,    &firefox->functions,
		                      &firefox->symbols, &firefox->libraries, &firefox->sources };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		interner__free(tables[i]);
	vec_for_each(track, &firefox->tracks)
		vec_free(&track->samples);
	vec_free(&firefox->tracks);
	stack_table__free(&firefox->stacks);
	hashmap__free(&gatherer->track_ids);
	hashmap__free(&gatherer->string_ids);
	vec_free(&gatherer->expansions);
}

int export_firefox(struct session *session, struct progress *progress, struct destination *to, struct error *err)
{
	struct gatherer gatherer = { .firefox.session = session };
	const struct consumer consumer = {
		.context = &gatherer, .sample = note_sample, .take_text = take_notes, .progress = progress
	};

	session->options.resolver.source_lines = true;
	stack_table__init(&gatherer.firefox.stacks);
	choose_main_event(&gatherer, &session->header->evlist);
	if (gatherer.waits)
		gatherer.blocked_frame = add_blocked_frame(&gatherer.firefox);

	const bool failed = session__run(session, &consumer, err) || firefox__write(&gatherer.firefox, to, err);

	free_gatherer(&gatherer);
	return failed ? -1 : 0;
}
