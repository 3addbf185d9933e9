#include <errno.h>

#include "util/base/library.h"
#include "util/pmu/vendor.h"

int vendor_event__encode(UNUSED const char *name, UNUSED struct perf_event_attr *attr, struct error *err)
{
	library__left_out(LIBRARY_PFM, err);
	err->code = ENOENT;
	return -1;
}

int vendor_events__visit(UNUSED void (*visit)(void *context, const struct vendor_event *event), UNUSED void *context,
                         struct error *err)
{
	return library__left_out(LIBRARY_PFM, err);
}
