/* The files of a PMU's format/ folder, such as "config:0-7,32-35". */
#include "util/base/file.h"
#include "util/pmu/pmu.h"
#include "util/sys/id-set.h"

static const struct {
	const char *name;
	size_t offset;
} configs[] = {
	{ "config", offsetof(struct perf_event_attr, config) },
	{ "config1", offsetof(struct perf_event_attr, config1) },
	{ "config2", offsetof(struct perf_event_attr, config2) },
	{ "config3", ATTR_CONFIG3_OFFSET },
};

bool pmu_field__whole(struct pmu_field *field, const char *name)
{
	for (u32 i = 0; i < ARRAY_SIZE(configs); i++) {
		if (!strcmp(configs[i].name, name)) {
			*field = (struct pmu_field){ .config = i, .bits = UINT64_MAX };
			return true;
		}
	}
	return false;
}

bool pmu__find_field(const struct pmu *pmu, const char *term, struct pmu_field *field)
{
	auto_free char *format = read_linef("%s/format/%s", pmu->directory, term);
	char *ranges = format;

	if (!format || !pmu_field__whole(field, strsep(&ranges, ":")) || !ranges)
		return false;

	auto_vec int_vec bits = { 0 };
	struct error reason;
	const bool valid = !id_set__parse(&bits, ranges, "bits", &reason) && *vec_last(&bits) < 64;

	field->bits = 0;
	for (size_t i = 0; valid && i < bits.count; i++)
		field->bits |= BIT(bits.items[i]);
	return valid;
}

u64 pmu_field__max(const struct pmu_field *field)
{
	return UINT64_MAX >> (64 - __builtin_popcountll(field->bits));
}

void pmu_field__store(const struct pmu_field *field, u64 value, union attr_storage *storage)
{
	u64 *word = &storage->words[configs[field->config].offset / sizeof(u64)];

	*word &= ~field->bits;
	for (u64 bits = field->bits; bits; bits &= bits - 1, value >>= 1) {
		if (value & 1)
			*word |= bits & -bits;
	}
}
