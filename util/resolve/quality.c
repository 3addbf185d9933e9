#include "util/resolve/quality.h"

#include "util/base/statistics.h"

#define GOOD_ENOUGH_PERCENT 99.0
#define NOTABLY_BROKEN_PERCENT 10.0

/* A program's start-up alone gives a few broken chains. */
#define FEWEST_TO_JUDGE 20

void stack_quality__add(struct stack_quality *sum, const struct stack_quality *more)
{
	sum->whole += more->whole;
	sum->cut += more->cut;
	sum->unchecked += more->unchecked;
	sum->broken += more->broken;
}

void stack_quality__advise(const struct stack_quality *quality, const char *prefix, struct outbuf *out)
{
	const u64 unwound = quality->whole + quality->cut;

	if (unwound) {
		const double whole = percent_of(quality->whole, unwound);

		/* Rounded down, so that 100.0% means all. */
		outbuf__printf(out, "%s%.1f%% of the stacks are whole (%" PRIu64 " of %" PRIu64 ").", prefix,
		               (double)(u64)(whole * 10) / 10, quality->whole, unwound);
		if (whole < GOOD_ENOUGH_PERCENT)
			outbuf__puts(out,
			             " The rest are cut. Deep ones need --call-graph dwarf with its default size, or "
			             "-fno-omit-frame-pointer; others need their binaries' unwind information.");
		outbuf__putc(out, '\n');
	}
	if (quality->broken >= FEWEST_TO_JUDGE &&
	    100.0 * (double)quality->broken >= NOTABLY_BROKEN_PERCENT * (double)quality->unchecked)
		outbuf__printf(out,
		               "%s%.0f%% of the call chains break off in code without frame pointers. Record with "
		               "--call-graph dwarf.\n",
		               prefix, percent_of(quality->broken, quality->unchecked));
}
