/* Chooses among the native frames of a sample and those of its runtime. */
#include "util/base/text.h"
#include "util/resolve/resolver.h"
#include "util/runtime/table/table.h"

int frame_view__parse(void *view, const char *text, struct error *err)
{
	static const char *const names[] = { "mixed", "language", "native", "all" };
	const int index = find_word(text, names, ARRAY_SIZE(names));

	if (index < 0)
		return error__set(err, "--frames must be mixed, language, native or all, not '%s'.", text);
	*(enum frame_view *)view = VIEW_MIXED + (enum frame_view)index;
	return 0;
}

static bool is_native(u64 entry)
{
	return !is_context_marker(entry) && !is_table_address(entry);
}

static void keep_mixed(const struct sample *sample, u32 first, u64_vec *kept)
{
	u8 skipped = 0;

	for (u32 i = first; i < sample->chain_length; i++) {
		const u64 entry = sample->chain[i];

		if (skipped && is_native(entry)) {
			skipped--;
			continue;
		}

		const struct frame_role role =
			is_table_address(entry) ? role_of_address(entry) : (struct frame_role){ 0 };

		for (u8 left = role.inner; left && is_native(*vec_last(kept)); left--)
			kept->count--;
		kept->items[kept->count++] = entry;
		skipped = role.outer;
	}
}

static void keep_native(const struct sample *sample, u32 first, u64_vec *kept)
{
	/* A compiled method's own address is not in the chain. */
	if (sample->cpumode == PERF_RECORD_MISC_USER && is_table_address(sample->chain[first]))
		kept->items[kept->count++] = sample->ip;
	for (u32 i = first; i < sample->chain_length; i++) {
		if (!is_table_address(sample->chain[i]))
			kept->items[kept->count++] = sample->chain[i];
	}
}

/* V8 and .NET list their own helpers in a perf map too. */
static bool is_generated_function(struct resolver *resolver, const struct task_view *task, u64 address, u64 time)
{
	static const char *const helpers[] = { "Builtin:", "BytecodeHandler:", "Handler:", "Stub:", "stub<", "stub " };
	const struct chain_entry entry = { .ip = address, .cpumode = PERF_RECORD_MISC_USER };

	if (!frame_address__is_generated(resolver__address(resolver, task, entry)))
		return false;

	const struct symbol *symbol = resolver__frame(resolver, task, entry, time)->symbol;

	return symbol && !starts_with_any(symbol->raw_name, helpers, ARRAY_SIZE(helpers));
}

static void keep_language(struct resolver *resolver, const struct task_view *task, const struct sample *sample,
                          u32 first, u64_vec *kept)
{
	u32 end = sample->chain_length;

	while (end > first && is_context_marker(sample->chain[end - 1]))
		end--;
	for (u32 i = first; i < end; i++) {
		const u64 entry = sample->chain[i];

		if (task->has_runtime ? is_table_address(entry) && !role_of_address(entry).is_stub
		                      : is_generated_function(resolver, task, entry, sample->time))
			kept->items[kept->count++] = entry;
	}

	/* Only native frames are missing beyond a root. */
	if (kept->count > 1 && !(task->has_runtime && role_of_address(*vec_last(kept)).is_root)) {
		while (end < sample->chain_length)
			kept->items[kept->count++] = sample->chain[end++];
	}
}

void resolver__view(struct resolver *resolver, const struct task_view *task, enum frame_view view,
                    struct sample *sample)
{
	const u32 first = sample__kernel_entries(sample) + 1, head = view == VIEW_LANGUAGE ? 0 : first - 1;
	u64_vec *kept = &resolver->viewed;

	if (view == VIEW_ALL || first >= sample->chain_length)
		return;
	vec_reserve(kept, (size_t)sample->chain_length + 1);
	memcpy(kept->items, sample->chain, head * sizeof(u64));
	kept->items[head] = (u64)PERF_CONTEXT_USER;
	kept->count = head + 1;
	if (view == VIEW_LANGUAGE)
		keep_language(resolver, task, sample, first, kept);
	else if (view == VIEW_NATIVE)
		keep_native(sample, first, kept);
	else
		keep_mixed(sample, first, kept);

	/* What no function of the language called stays as it is. */
	if (view == VIEW_LANGUAGE && kept->count == head + 1)
		return;
	if (view == VIEW_LANGUAGE || (view != VIEW_NATIVE && sample->cpumode == PERF_RECORD_MISC_USER &&
	                              is_table_address(kept->items[head + 1]))) {
		sample->ip = kept->items[head + 1];
		sample->cpumode = PERF_RECORD_MISC_USER;
	}
	sample->chain = kept->items;
	sample->chain_length = (u32)kept->count;
}
