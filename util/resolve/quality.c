#include "util/resolve/quality.h"

#include "util/base/statistics.h"

#define GOOD_ENOUGH_PERCENT 99.0
#define NOTABLY_BROKEN_PERCENT 10.0

/* A program's start-up alone gives a few broken chains. */
#define FEWEST_TO_JUDGE 20

void stack_quality__add(struct stack_quality *sum, const struct stack_quality *more)
{
	for (size_t end = 0; end < UNWIND_END_COUNT; end++)
		sum->ends[end] += more->ends[end];
	hashmap_for_each(entry, &more->cuts)
		hashmap__slot(&sum->cuts, entry->key, entry->key2)->number += entry->value.number;
	sum->copy_size = MAX(sum->copy_size, more->copy_size);
	sum->unchecked += more->unchecked;
	sum->broken += more->broken;
}

static const char *binary_name(const struct dso *dso)
{
	return dso ? dso->name : "unmapped code";
}

/* Where most of the stacks with that end stop. */
static struct dso *find_culprit(const struct stack_quality *quality, enum unwind_end end)
{
	struct dso *culprit = NULL;
	u64 most = 0;

	hashmap_for_each(entry, &quality->cuts) {
		struct dso *dso = (struct dso *)(uintptr_t)entry->key;

		if (entry->key2 == end &&
		    (entry->value.number > most ||
		     (entry->value.number == most && strcmp(binary_name(dso), binary_name(culprit)) < 0))) {
			most = entry->value.number;
			culprit = dso;
		}
	}
	return culprit;
}

static void explain_cuts(const struct stack_quality *quality, struct outbuf *out)
{
	enum unwind_end end = UNWIND_STUCK;

	for (enum unwind_end other = end; other < UNWIND_END_COUNT; other++)
		end = quality->ends[other] > quality->ends[end] ? other : end;

	struct dso *culprit = find_culprit(quality, end);
	auto_outbuf struct outbuf escaped = { 0 };

	outbuf__put_name(&escaped, binary_name(culprit));

	const char *name = outbuf__string(&escaped);

	outbuf__puts(out, " The rest are cut, mostly ");
	if (end == UNWIND_NOT_COPIED)
		outbuf__puts(out,
		             "for lack of a stack copy. The kernel takes none as a stack grows, and perf leaves them "
		             "out when it cannot keep up; fewer events, a larger -m or a higher 'ulimit -l' help with "
		             "that.");
	else if (end == UNWIND_UNTOUCHED)
		outbuf__printf(out,
		               "because the kernel's copy ends at a stack page that was never used, as in a large "
		               "buffer. Frame pointers in %s would lead further.",
		               name);
	else if (end == UNWIND_OTHER_STACK)
		outbuf__puts(
			out,
			"where Go calls C, whose stack is another. perf reads both only from shortly after the first "
			"cut, so record for longer, or build the C code with -fno-omit-frame-pointer.");
	else if (end == UNWIND_OUT_OF_STACK && quality->copy_size < LARGEST_STACK_COPY)
		outbuf__printf(out,
		               "because they are deeper than the %u bytes that were copied. Copies can have up to %d.",
		               quality->copy_size, LARGEST_STACK_COPY);
	else if (end == UNWIND_OUT_OF_STACK)
		outbuf__printf(
			out,
			"because they are deeper than the largest copy. perf reads up to 1 MB, but only from shortly "
			"after the first cut, and of a process that it may trace. Frame pointers in %s would lead "
			"further.",
			name);
	else if (culprit && culprit->identity.kind == DSO_JIT)
		outbuf__puts(out, "in generated code that keeps no frame pointer. Have the runtime keep it, or write a "
		                  "jitdump with unwinding records.");
	else if (end == UNWIND_NO_INFO && culprit && !dso__image(culprit))
		outbuf__printf(out,
		               "in %s, which is missing or has changed. Pass --symfs DIR with the recorded file in it.",
		               name);
	else if (end == UNWIND_NO_INFO)
		outbuf__printf(out,
		               "in %s, which has no unwind information there. Build it with unwind tables or frame "
		               "pointers, or install its debug file.",
		               name);
	else
		outbuf__printf(out,
		               "in %s, where the stack leads to no caller, as at the start of a coroutine or on a "
		               "signal's own stack.",
		               name);
}

void stack_quality__advise(const struct stack_quality *quality, const char *prefix, struct outbuf *out)
{
	u64 unwound = 0;

	for (size_t end = 0; end < UNWIND_END_COUNT; end++)
		unwound += quality->ends[end];
	if (unwound) {
		const double whole = percent_of(quality->ends[UNWIND_WHOLE], unwound);

		/* Rounded down, so that 100.0% means all. */
		outbuf__printf(out, "%s%.1f%% of the stacks are whole (%" PRIu64 " of %" PRIu64 ").", prefix,
		               (double)(u64)(whole * 10) / 10, quality->ends[UNWIND_WHOLE], unwound);
		if (whole < GOOD_ENOUGH_PERCENT)
			explain_cuts(quality, out);
		outbuf__putc(out, '\n');
	}
	if (quality->broken >= FEWEST_TO_JUDGE &&
	    100.0 * (double)quality->broken >= NOTABLY_BROKEN_PERCENT * (double)quality->unchecked)
		outbuf__printf(out,
		               "%s%.0f%% of the call chains break off in code without frame pointers. Record with "
		               "--call-graph dwarf.\n",
		               prefix, percent_of(quality->broken, quality->unchecked));
}
