#include "util/cmd/lock/options.h"

#include "util/base/text.h"
#include "util/resolve/library-code.h"

/* The kernel's LCB_F_ flags. */
enum {
	SPIN = 1,
	READ = 2,
	WRITE = 4,
	RT = 8,
	PERCPU = 16,
	MUTEX = 32,
};

static const struct {
	const char *name;
	u32 flags;
} types[] = {
	{ "mutex", MUTEX },
	{ "spinlock", SPIN },
	{ "rwlock:R", SPIN | READ },
	{ "rwlock:W", SPIN | WRITE },
	{ "rwsem:R", READ },
	{ "rwsem:W", WRITE },
	{ "pcpu-sem:R", PERCPU | READ },
	{ "pcpu-sem:W", PERCPU | WRITE },
	{ "rt-mutex", RT },
	{ "rwlock-rt:R", RT | READ },
	{ "rwlock-rt:W", RT | WRITE },
	{ "semaphore", 0 },
};

u32 lock_type__of_flags(u32 flags)
{
	u32 type = 0;

	while (type < ARRAY_SIZE(types) && types[type].flags != (flags & MUTEX ? MUTEX : flags))
		type++;
	return type;
}

const char *lock_type__name(u32 type)
{
	return type < ARRAY_SIZE(types) ? types[type].name : "unknown";
}

bool lock_type__begins_repeatedly(u32 type)
{
	return type == lock_type__of_flags(MUTEX);
}

static u32 types_named(const char *name)
{
	u32 named = 0;

	for (u32 type = 0; type < ARRAY_SIZE(types); type++) {
		const char *rest = after_prefix(types[type].name, name);

		named |= (u32)(rest && (!*rest || *rest == ':')) << type;
	}
	return named;
}

static int refuse(const char *name, struct error *err)
{
	error__format(err, 0, "'%s' is not a type of lock. The kernel's are", name);
	for (u32 type = 0; type < ARRAY_SIZE(types); type++)
		error__append(err, " %s%s", types[type].name,
		              type + 1 < ARRAY_SIZE(types) ? "," : ". Those of --user are");
	for (u32 kind = FUTEX_KIND_COUNT; kind--;)
		error__append(err, " %s%c", futex_kind_names[kind], kind ? ',' : '.');
	return -1;
}

int lock_types__parse(struct lock_types *chosen, const char *list, struct error *err)
{
	auto_strings string_vec names = { 0 };

	split_list(&names, list, ", ");
	vec_for_each(name, &names) {
		const int kind = find_word(*name, futex_kind_names, FUTEX_KIND_COUNT);

		if (kind < 0 && !types_named(*name))
			return refuse(*name, err);
		chosen->kernel |= types_named(*name);
		chosen->user |= kind < 0 ? 0 : (u32)BIT(kind);
	}
	return names.count ? 0 : refuse(list, err);
}

/* A name may leave out its namespaces. */
bool lock_options__wants_lock(const struct lock_options *options, u64 address, const char *name)
{
	vec_for_each(lock, &options->locks) {
		const size_t scope = name && ends_with(name, *lock) ? strlen(name) - strlen(*lock) : SIZE_MAX;
		char *end;

		if ((strtoull(*lock, &end, 16) == address && !*end) || !scope ||
		    (scope != SIZE_MAX && name[scope - 1] == ':'))
			return true;
	}
	return !options->locks.count;
}

bool lock_options__wants_function(const struct lock_options *options, const struct symbol *function)
{
	vec_for_each(part, &options->stack_functions) {
		if (function && strstr(symbol__name(function), *part))
			return true;
	}
	return !options->stack_functions.count;
}

/* By name, because the symbols that bound the kernel's locking code share their addresses with functions. */
bool is_lock_function(const char *function)
{
	static const char *const prefixes[] = {
		"perf_trace_",
		"traceiter_",
		"trace_contention",
		"mutex_",
		"ww_mutex_",
		"rt_mutex_",
		"rtlock_",
		"rt_spin_lock",
		"rt_read_lock",
		"rt_write_lock",
		"rwbase_",
		"rwsem_",
		"down_",
		"percpu_down_",
		"percpu_rwsem_",
		"raw_spin_",
		"raw_read_",
		"raw_write_",
		"do_raw_",
		"queued_spin_",
		"queued_read_",
		"queued_write_",
		"native_queued_",
		"pv_queued_",
		"resilient_queued_",
	};

	function += strspn(function, "_");
	return starts_with_any(function, prefixes, ARRAY_SIZE(prefixes)) || !strcmp(function, "down");
}
