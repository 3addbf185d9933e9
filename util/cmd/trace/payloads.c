#include "util/cmd/trace/payloads.h"

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/cmd/trace/decoders.h"
#include "util/event-parse/events.h"
#include "util/sys/kernel.h"

/* The kernel ends a string that it has cut with this. It keeps some sixty bytes. */
#define CUT_MARK "..."
#define SHORTEST_CUT_STRING 60

struct payload_planner {
	struct syscall_table *table;
	enum payload_source source;
	struct evlist *evlist;
	struct bpf_loader *copier;
	const char *tracefs;
	bool uses_copier, lacks_source;
};

static char *tracepoint_of(const struct syscall *syscall)
{
	return xasprintf("sys_enter_%s", strcmp(syscall->name, "umount2") ? syscall->name : "umount");
}

static bool kernel_has_field(const char *tracefs, const char *tracepoint, const char *argument)
{
	auto_free char *format = read_filef(NULL, "%s/events/syscalls/%s/format", tracefs, tracepoint);
	auto_free char *field = xasprintf(" __%s_val;", argument);

	return format && strstr(format, field);
}

/*
 * The fields cut strings short and blot out control characters, and closing each tracepoint waits for an RCU grace
 * period. So beside the copier they serve only write(), the one call that is frequent and that they show in full.
 */
static bool kernel_supplies(const struct payload_planner *planner, const struct syscall *syscall, int index)
{
	const struct parameter *parameter = &syscall->signature->parameters[index];
	auto_free char *tracepoint = tracepoint_of(syscall);

	return planner->source != PAYLOADS_BPF && (parameter->type == ARG_BUFFER || parameter->type == ARG_STRING) &&
	       (!planner->copier || !strcmp(syscall->name, "write")) &&
	       kernel_has_field(planner->tracefs, tracepoint, parameter->name);
}

static int add_tracepoint(const struct payload_planner *planner, const struct syscall *syscall, struct error *err)
{
	auto_free char *tracepoint = tracepoint_of(syscall), *name = xasprintf("syscalls:%s", tracepoint);

	return parse_events(planner->evlist, name, err);
}

static int plan_call(struct payload_planner *planner, enum abi_kind abi, u32 number, struct error *err)
{
	struct syscall *syscall = &planner->table->calls[syscall_index(abi, number)];
	struct copy_plan plan = { 0 };
	size_t count = 0;
	bool uses_kernel = false;

	for (int i = 0; syscall->needed && signature__has(syscall->signature, i); i++) {
		const struct copy_order order = syscall__copy_order(syscall, i);

		if (order.kind == COPY_NOTHING)
			continue;
		if (abi == ABI_NATIVE && kernel_supplies(planner, syscall, i)) {
			uses_kernel = true;
		} else if (planner->copier && count < COPIES_PER_CALL) {
			plan.orders[count++] = order;
		} else {
			planner->lacks_source |= abi == ABI_NATIVE && syscall->shown;
			continue;
		}
		syscall->copied |= order.kind == COPY_RESULT ? 0 : (u8)BIT(i);
	}
	planner->uses_copier |= count;
	if (count && copier__plan(planner->copier, abi, number, &plan, err))
		return -1;
	return uses_kernel ? add_tracepoint(planner, syscall, err) : 0;
}

int payloads__plan(struct syscall_table *table, enum payload_source source, bool all_tasks, struct evlist *evlist,
                   struct bpf_loader **copier, struct error *err)
{
	auto_free char *tracefs = tracefs__path(err);
	struct payload_planner planner = { .table = table, .source = source, .evlist = evlist, .tracefs = tracefs };

	if (!tracefs)
		return -1;

	const bool has_fields = kernel_has_field(tracefs, "sys_enter_openat", "filename");
	auto_free char *no_copier = NULL;

	if (source == PAYLOADS_KERNEL && !has_fields)
		return error__set(
			err, "this kernel's tracepoints do not carry the contents of pointers. Use --payloads bpf.");
	if (source != PAYLOADS_KERNEL && !(*copier = planner.copier = copier__load(table->arch, all_tasks, err))) {
		if (source == PAYLOADS_BPF)
			return -1;
		no_copier = xstrdup(err->text);
	}
	for (enum abi_kind abi = 0; abi < ABI_KINDS; abi++) {
		for (u32 number = 0; number < SYSCALL_LIMIT; number++) {
			if (plan_call(&planner, abi, number, err))
				return -1;
		}
	}
	if (planner.lacks_source && no_copier)
		pr_warning("%s are shown as addresses. The kernel's tracepoints do not carry them, and BPF is not to "
		           "be had: %s",
		           has_fields ? "argv, socket addresses and times" : "paths and other pointers", no_copier);
	if (!planner.uses_copier) {
		bpf_loader__delete(*copier);
		*copier = NULL;
	}
	return 0;
}

bool payload_fields__find(struct payload_fields *found, const struct tracepoint *tracepoint)
{
	size_t count;
	const struct tracepoint_field *fields = tracepoint__fields(tracepoint, &count);
	bool has_contents = false;

	found->number = tracepoint__field(tracepoint, "__syscall_nr");
	for (size_t i = 0; found->number && i < SYSCALL_ARGUMENTS && found->number + 1 + i < fields + count; i++) {
		auto_free char *name = xasprintf("__%s_val", found->number[1 + i].name);

		found->arguments[i] = &found->number[1 + i];
		found->contents[i] = tracepoint__field(tracepoint, name);
		has_contents |= !!found->contents[i];
	}
	return has_contents;
}

static void set_contents(struct contents *contents, u64 pointer, const void *bytes, size_t size, bool is_cut)
{
	contents->pointer = pointer;
	contents->bytes.size = 0;
	contents->is_cut = is_cut;
	contents->is_partial = false;
	outbuf__put(&contents->bytes, bytes, size);
}

static void take_string(struct contents *contents, u64 pointer, const struct tracepoint_field *field,
                        const struct sample *sample)
{
	const size_t mark = strlen(CUT_MARK);
	size_t length;
	const char *text = field__text(field, sample, &length);
	const bool is_cut = length > SHORTEST_CUT_STRING && !memcmp(text + length - mark, CUT_MARK, mark);

	set_contents(contents, pointer, text, is_cut ? length - mark : length, is_cut);
}

u64 call__take_fields(struct call *call, const struct syscall_table *table, const struct payload_fields *fields,
                      const struct sample *sample)
{
	const u64 number = field__number(fields->number, sample);
	const struct signature *signature = syscall_table__at(table, ABI_NATIVE, number)->signature;

	for (int i = 0; signature__has(signature, i); i++) {
		if (!fields->contents[i])
			continue;

		const struct cursor bytes = field__bytes(fields->contents[i], sample);
		const u64 pointer = field__number(fields->arguments[i], sample);

		if (signature->parameters[i].type == ARG_STRING && cursor__left(&bytes)) {
			take_string(&call->contents[i], pointer, fields->contents[i], sample);
		} else if (signature->parameters[i].type == ARG_BUFFER && i + 1 < SYSCALL_ARGUMENTS) {
			const u64 whole = field__number(fields->arguments[i + 1], sample),
				  size = MIN(whole, SHOWN_BYTES);

			if (size <= cursor__left(&bytes))
				set_contents(&call->contents[i], pointer, bytes.at, size, size < whole);
		}
	}
	return number;
}

u64 call__take_copy(struct call *call, const struct syscall_table *table, enum abi_kind abi,
                    const struct sample *sample)
{
	const struct copy *copy = (const struct copy *)sample->raw;

	if (sample->raw_size < sizeof(*copy) || sample->raw_size - sizeof(*copy) < copy->size ||
	    copy->argument >= SYSCALL_ARGUMENTS)
		return UINT64_MAX;

	const enum argument_type type =
		syscall_table__at(table, abi, copy->number)->signature->parameters[copy->argument].type;
	struct contents *contents = &call->contents[copy->argument];

	if (type == ARG_STRING) {
		set_contents(contents, copy->pointer, copy->bytes, strnlen(copy->bytes, copy->size),
		             copy->size == LONGEST_COPY);
	} else if (type != ARG_ARGV) {
		set_contents(contents, copy->pointer, copy->bytes, copy->size, copy->size < copy->whole_size);
	} else {
		if (!copy->word)
			set_contents(contents, copy->pointer, NULL, 0, false);
		outbuf__put(&contents->bytes, copy->bytes, copy->size);
		contents->is_partial = copy->size;
		contents->is_cut = !copy->size && copy->whole_size;
	}
	return copy->number;
}
