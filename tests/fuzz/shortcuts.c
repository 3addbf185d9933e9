/* Around slow work that few inputs affect. The linker's --wrap puts these before the real ones, in the fuzzer only. */
#include "util/base/checksum.h"
#include "util/base/hashmap.h"
#include "util/pmu/vendor.h"
#include "util/tracepoint/dry-run.h"
#include "util/tracepoint/tracepoints.h"

typeof(tracepoints__new) __real_tracepoints__new, __wrap_tracepoints__new;
typeof(dry_run__first_crash) __real_dry_run__first_crash, __wrap_dry_run__first_crash;
typeof(vendor_events__visit) __wrap_vendor_events__visit;

enum {
	HARMLESS = 1,
	HARMFUL
};

static struct hashmap verdicts;
static struct build_id current;

struct tracepoints *__wrap_tracepoints__new(struct cursor tracing_data, const char *only_printed, struct error *err)
{
	current = checksum__id(tracing_data.at, cursor__left(&tracing_data));
	current.bytes[0] ^= only_printed ? 1 + strlen(only_printed) : 0;
	return __real_tracepoints__new(tracing_data, only_printed, err);
}

/* Under ASan the fork takes ten times as long as the rest of a run, and most mutations leave the formats alone. */
size_t __wrap_dry_run__first_crash(size_t first, size_t end, void (*attempt)(void *context, size_t index),
                                   void *context)
{
	union hashmap_value *verdict = hashmap__slot(&verdicts, load_u64(current.bytes), 0);
	const size_t crashed =
		verdict->number == HARMLESS ? end : __real_dry_run__first_crash(first, end, attempt, context);

	/* The dry run after a crash passes only because the format has been cut. */
	verdict->number = crashed != end || verdict->number == HARMFUL ? HARMFUL : HARMLESS;
	return crashed;
}

/* Each unknown event would be compared with thousands of names, for a suggestion. */
int __wrap_vendor_events__visit(UNUSED void (*visit)(void *context, const struct vendor_event *event),
                                UNUSED void *context, UNUSED struct error *err)
{
	return 0;
}
