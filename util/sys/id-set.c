#include "util/sys/id-set.h"

#include "util/base/file.h"
#include "util/base/text.h"

#define LARGEST_RANGE 65536

static size_t lower_bound(const int_vec *set, int id)
{
	size_t low = 0, high = set->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (set->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool id_set__contains(const int_vec *set, int id)
{
	const size_t at = lower_bound(set, id);

	return at < set->count && set->items[at] == id;
}

void id_set__add(int_vec *set, int id)
{
	const size_t at = lower_bound(set, id);

	if (at < set->count && set->items[at] == id)
		return;
	vec_reserve(set, set->count + 1);
	memmove(set->items + at + 1, set->items + at, (set->count - at) * sizeof(id));
	set->items[at] = id;
	set->count++;
}

static bool add_range(int_vec *set, char *range)
{
	const char *first_text = strsep(&range, "-");
	int first, last;

	if (!parse_int(first_text, &first) || !parse_int(range ? range : first_text, &last) || last < first ||
	    last - first > LARGEST_RANGE)
		return false;
	for (s64 id = first; id <= last; id++)
		id_set__add(set, (int)id);
	return true;
}

int id_set__parse(int_vec *set, const char *list, const char *what, struct error *err)
{
	auto_strings string_vec ranges = { 0 };

	split_list(&ranges, list, ", \t\n");

	bool valid = ranges.count;

	vec_for_each(range, &ranges)
		valid = valid && add_range(set, *range);
	return valid ? 0
	             : error__set(err, "'%s' is not a list of %s. Write numbers or ranges, as in 1,4-7.", list, what);
}

void id_set__format(const int_vec *set, struct outbuf *out)
{
	for (size_t first = 0, last = 0; first < set->count; first = ++last) {
		while (last + 1 < set->count && set->items[last + 1] - 1 == set->items[last])
			last++;
		outbuf__printf(out, "%s%d", first ? "," : "", set->items[first]);
		if (last > first)
			outbuf__printf(out, "-%d", set->items[last]);
	}
}

int online_cpus(int_vec *cpus, struct error *err)
{
	auto_free char *list = read_linef("/sys/devices/system/cpu/online");

	if (list)
		return id_set__parse(cpus, list, "CPUs", err);
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		id_set__add(cpus, cpu);
	return 0;
}
