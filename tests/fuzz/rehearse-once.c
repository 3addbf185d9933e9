/*
 * The fork that rehearses libtraceevent takes ten times as long as the rest of a run under ASan, and most mutations
 * leave the tracing data alone. The linker's --wrap puts these before the real functions, in the fuzzer only.
 */
#include "util/base/checksum.h"
#include "util/base/hashmap.h"
#include "util/tracepoint/tracepoints.h"
#include "util/tracepoint/trial.h"

typeof(tracepoints__new) __real_tracepoints__new, __wrap_tracepoints__new;
typeof(trial__first_casualty) __real_trial__first_casualty, __wrap_trial__first_casualty;

static struct hashmap harmless;
static struct build_id current;

struct tracepoints *__wrap_tracepoints__new(struct cursor tracing_data, struct error *err)
{
	current = checksum__id(tracing_data.at, cursor__left(&tracing_data));
	return __real_tracepoints__new(tracing_data, err);
}

size_t __wrap_trial__first_casualty(size_t first, size_t end, void (*attempt)(void *context, size_t index),
                                    void *context)
{
	union hashmap_value *known = hashmap__slot(&harmless, load_u64(current.bytes), 0);
	const size_t casualty = known->number ? end : __real_trial__first_casualty(first, end, attempt, context);

	known->number = !first && casualty == end;
	return casualty;
}
