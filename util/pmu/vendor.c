#include "util/pmu/vendor.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib.h>

#include "util/base/library.h"

/* clang-format off */
#define LIBPFM_FUNCTIONS(F) \
	F(initialize) F(strerror) F(get_pmu_info) F(get_event_info) F(get_event_attr_info) F(get_event_next) \
	F(find_event) F(get_os_event_encoding)
/* clang-format on */

/* A newer library knows more PMUs than the PFM_PMU_MAX of our header. */
#define MAX_PMUS 4096

struct libpfm {
#define DECLARE_FUNCTION(name) typeof(pfm_##name) *name;
	LIBPFM_FUNCTIONS(DECLARE_FUNCTION)
};

/* pfm_perf_encode_arg_t, whose header brings a second definition of perf_event_attr. */
struct encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index, cpu, flags, padding;
};

static int load(struct libpfm *lib, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { "pfm_" #name, offsetof(struct libpfm, name) },
		LIBPFM_FUNCTIONS(DESCRIBE_FUNCTION)
	};

	if (library__load(LIBRARY_PFM, functions, ARRAY_SIZE(functions), lib, err))
		return -1;

	const int code = lib->initialize();

	return code == PFM_SUCCESS ? 0 : error__set(err, "libpfm4 does not start: %s.", lib->strerror(code));
}

/* The library also has PMUs of its own making, for the kernel's generic events. */
static bool find_vendor_pmu(const struct libpfm *lib, pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return lib->get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present && pmu->type != PFM_PMU_TYPE_OS_GENERIC;
}

static bool find_event(const struct libpfm *lib, int index, pfm_event_info_t *event)
{
	*event = (pfm_event_info_t){ .size = sizeof(*event) };
	return index >= 0 && lib->get_event_info(index, PFM_OS_PERF_EVENT, event) == PFM_SUCCESS;
}

static bool is_vendor_event(const struct libpfm *lib, const char *name)
{
	const char *scope = strstr(name, "::");
	const char *own = scope ? scope + 2 : name;
	auto_free char *bare = xstrndup(name, (size_t)(own - name) + strcspn(own, ".:"));
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	return find_event(lib, lib->find_event(bare), &event) && find_vendor_pmu(lib, event.pmu, &pmu);
}

int vendor_event__encode(const char *name, struct perf_event_attr *attr, struct error *err)
{
	union attr_storage encoded = { .attr.size = sizeof(encoded.attr) };
	struct encoding request = { .attr = &encoded.attr, .size = sizeof(request) };
	struct libpfm lib;

	if (load(&lib, err) || !is_vendor_event(&lib, name))
		return error__set_code(err, ENOENT, "libpfm4 is missing, or knows no event '%s' on this machine.",
		                       name);

	const int code = lib.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT, &request);

	if (code != PFM_SUCCESS)
		return error__set(err, "libpfm4 cannot encode '%s': %s. 'perf list vendor' shows the names.", name,
		                  lib.strerror(code));
	attr->type = encoded.attr.type;
	attr->config = encoded.attr.config;
	attr->config1 = encoded.attr.config1;
	attr->config2 = encoded.attr.config2;
	attr->exclude_user = encoded.attr.exclude_user;
	attr->exclude_kernel = encoded.attr.exclude_kernel;
	return 0;
}

struct vendor_visitor {
	struct libpfm lib;
	void (*visit)(void *context, const struct vendor_event *event);
	void *context;
};

/* `mask` may be NULL. */
static void visit_name(const struct vendor_visitor *visitor, const pfm_pmu_info_t *pmu, const pfm_event_info_t *event,
                       const pfm_event_attr_info_t *mask)
{
	const bool needs_pmu = visitor->lib.find_event(event->name) != event->idx;
	auto_free char *name = xasprintf("%s%s%s%s%s", needs_pmu ? pmu->name : "", needs_pmu ? "::" : "", event->name,
	                                 mask ? "." : "", mask ? mask->name : "");

	for (char *at = name; *at; at++)
		*at = (char)tolower((u8)*at);
	visitor->visit(visitor->context, &(struct vendor_event){ name, pmu->name, mask ? mask->desc : event->desc,
	                                                         mask ? event->desc : NULL });
}

static void visit_event(const struct vendor_visitor *visitor, const pfm_pmu_info_t *pmu, const pfm_event_info_t *event)
{
	bool has_masks = false;

	for (int i = 0; i < event->nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (visitor->lib.get_event_attr_info(event->idx, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			visit_name(visitor, pmu, event, &mask);
			has_masks = true;
		}
	}
	if (!has_masks)
		visit_name(visitor, pmu, event, NULL);
}

int vendor_events__visit(void (*visit)(void *context, const struct vendor_event *event), void *context,
                         struct error *err)
{
	struct vendor_visitor visitor = { .visit = visit, .context = context };
	pfm_event_info_t event;
	pfm_pmu_info_t pmu;

	if (load(&visitor.lib, err))
		return -1;
	for (int id = PFM_PMU_NONE; id < MAX_PMUS; id++) {
		if (!find_vendor_pmu(&visitor.lib, (pfm_pmu_t)id, &pmu))
			continue;
		for (int at = pmu.first_event; find_event(&visitor.lib, at, &event);
		     at = visitor.lib.get_event_next(at))
			visit_event(&visitor, &pmu, &event);
	}
	return 0;
}
