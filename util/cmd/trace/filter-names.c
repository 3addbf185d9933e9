#include "util/cmd/trace/filter-names.h"

#include <ctype.h>
#include <signal.h>

#include "util/base/text.h"
#include "util/cmd/trace/constants.h"
#include "util/tracepoint/tracefs.h"
#include "util/tracepoint/tracepoints.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define LAST_ERRNO 133
#define MOST_LISTED 24

/* clang-format off */
/* From Intel's and AMD's manuals: those that a running kernel reads and writes. */
static const struct constant model_specific_registers[] = {
	{ 0x10, "IA32_TSC" }, { 0x1b, "IA32_APICBASE" }, { 0x3b, "IA32_TSC_ADJUST" }, { 0x48, "IA32_SPEC_CTRL" },
	{ 0x49, "IA32_PRED_CMD" }, { 0xe7, "IA32_MPERF" }, { 0xe8, "IA32_APERF" }, { 0x10b, "IA32_FLUSH_CMD" },
	{ 0x122, "IA32_TSX_CTRL" }, { 0x174, "IA32_SYSENTER_CS" }, { 0x175, "IA32_SYSENTER_ESP" },
	{ 0x176, "IA32_SYSENTER_EIP" }, { 0x198, "IA32_PERF_STATUS" }, { 0x199, "IA32_PERF_CTL" },
	{ 0x19c, "IA32_THERM_STATUS" }, { 0x1a0, "IA32_MISC_ENABLE" }, { 0x1c4, "IA32_XFD" },
	{ 0x1d9, "IA32_DEBUGCTLMSR" }, { 0x277, "IA32_CR_PAT" }, { 0x38e, "CORE_PERF_GLOBAL_STATUS" },
	{ 0x38f, "CORE_PERF_GLOBAL_CTRL" }, { 0x390, "CORE_PERF_GLOBAL_OVF_CTRL" }, { 0x6e0, "IA32_TSC_DEADLINE" },
	{ 0x774, "HWP_REQUEST" }, { 0x80b, "X2APIC_EOI" }, { 0x830, "X2APIC_ICR" }, { 0x838, "X2APIC_TMICT" },
	{ 0x83f, "X2APIC_SELF_IPI" }, { 0xc8f, "IA32_PQR_ASSOC" }, { 0xda0, "IA32_XSS" }, { 0xc0000080, "EFER" },
	{ 0xc0000081, "STAR" }, { 0xc0000082, "LSTAR" }, { 0xc0000083, "CSTAR" }, { 0xc0000084, "SYSCALL_MASK" },
	{ 0xc0000100, "FS_BASE" }, { 0xc0000101, "GS_BASE" }, { 0xc0000102, "KERNEL_GS_BASE" },
	{ 0xc0000103, "TSC_AUX" }, { 0 },
};

/* From the kernel's arch/x86/include/asm/irq_vectors.h. */
static const struct constant interrupt_vectors[] = {
	{ 0xec, "LOCAL_TIMER" }, { 0xf3, "HYPERVISOR_CALLBACK" }, { 0xf4, "DEFERRED_ERROR" }, { 0xf6, "IRQ_WORK" },
	{ 0xf7, "X86_PLATFORM_IPI" }, { 0xf8, "REBOOT" }, { 0xf9, "THRESHOLD_APIC" }, { 0xfa, "THERMAL_APIC" },
	{ 0xfb, "CALL_FUNCTION_SINGLE" }, { 0xfc, "CALL_FUNCTION" }, { 0xfd, "RESCHEDULE" }, { 0xfe, "ERROR_APIC" },
	{ 0xff, "SPURIOUS_APIC" }, { 0 },
};
/* clang-format on */

struct filter_value {
	const char *name;
	u64 value;
};

struct field_names {
	const char *field;
	VEC(struct filter_value) all;
};

static void add_constants(struct field_names *names, const struct constant *list)
{
	for (; list && list->name; list++)
		vec_push(&names->all, (struct filter_value){ list->name, list->value });
}

static void add_printed_name(void *context, const struct value_name *value)
{
	struct field_names *names = context;

	if (!strcmp(value->field, names->field))
		vec_push(&names->all, (struct filter_value){ value->name, value->value });
}

static void add_signals(struct field_names *names)
{
	for (int number = 1; number < NSIG; number++) {
		if (sigabbrev_np(number))
			vec_push(&names->all, (struct filter_value){ sigabbrev_np(number), (u64)number });
	}
}

/* The fields after the call's number are its arguments, in order. */
static void add_argument_names(struct field_names *names, const struct tracepoint *tracepoint, const char *call,
                               const struct tracepoint_field *field, const struct syscall_abi *abi)
{
	const struct tracepoint_field *number = tracepoint__field(tracepoint, "__syscall_nr");
	const struct signature *signature = signature__find(call, abi);
	const int index = number ? (int)(field - number) - 1 : -1;
	const enum argument_type type =
		index >= 0 && signature__has(signature, index) ? signature->parameters[index].type : ARG_INT;
	const struct constant own_open_flags[] = { { abi->open_flags.direct, "DIRECT" },
		                                   { abi->open_flags.large_file, "LARGEFILE" },
		                                   { abi->open_flags.directory, "DIRECTORY" },
		                                   { abi->open_flags.no_follow, "NOFOLLOW" },
		                                   { 0 } };

	add_constants(names, constants__of(type)->choices);
	add_constants(names, constants__of(type)->flags);
	add_constants(names, type == ARG_OPEN_FLAGS ? own_open_flags : NULL);
	if (type == ARG_SIGNAL)
		add_signals(names);
}

static void gather(struct field_names *names, const struct tracepoint *tracepoint, const struct tracepoint_field *field)
{
	const struct syscall_arch *arch = syscall_arch__find(NULL);
	const struct syscall_abi *abi = arch->abis[ABI_NATIVE];
	const char *event = tracepoint__name(tracepoint), *call = after_prefix(event, "syscalls:sys_enter_");

	names->field = field->name;
	tracepoint__visit_value_names(tracepoint, add_printed_name, names);
	add_constants(names,
	              starts_with(event, "msr:") && !strcmp(field->name, "msr") ? model_specific_registers : NULL);
	add_constants(names,
	              starts_with(event, "irq_vectors:") && !strcmp(field->name, "vector") ? interrupt_vectors : NULL);
	if (call)
		add_argument_names(names, tracepoint, call, field, abi);
	if (starts_with(event, "signal:") && !strcmp(field->name, "sig"))
		add_signals(names);
	for (u32 number = 0; starts_with(event, "raw_syscalls:") && !strcmp(field->name, "id") && number < abi->count;
	     number++) {
		if (abi->names[number])
			vec_push(&names->all, (struct filter_value){ abi->names[number], number });
	}
	for (int code = 1; strstr(event, "syscalls:sys_exit") && !strcmp(field->name, "ret") && code <= LAST_ERRNO;
	     code++) {
		if (errno_name(code))
			vec_push(&names->all, (struct filter_value){ errno_name(code), (u64)-code });
	}
}

/* trace prints constants without their headers' prefixes, as READ for PROT_READ. Either will do. */
static const struct filter_value *find_name(const struct field_names *names, const char *word)
{
	const char *underscore = strchr(word, '_');
	const char *bare = after_prefix(word, "SIG") ?: underscore && isupper((u8)*word) ? underscore + 1 : word;

	for (int pass = 0; pass < 2; pass++) {
		vec_for_each(known, &names->all) {
			if (!strcmp(known->name, pass ? bare : word))
				return known;
		}
	}
	return NULL;
}

static int refuse(const struct field_names *names, const char *event, const char *word, struct error *err)
{
	struct suggestion suggestion = { .typed = word };

	error__format(err, 0, "--filter: the field %s of %s has no value named '%s'.", names->field, event, word);
	vec_for_each(known, &names->all)
		suggestion__consider(&suggestion, known->name);
	suggestion__append_to(&suggestion, err);
	error__append(err, " Write a number");
	for (size_t i = 0; i < MIN(names->all.count, (size_t)MOST_LISTED); i++)
		error__append(err, "%s%s", i ? ", " : ", or one of: ", names->all.items[i].name);
	return error__finish(err, names->all.count > MOST_LISTED ? "..." : ".");
}

/* `value` is names and numbers, joined by |. */
static int put_value(const struct tracepoint *tracepoint, const struct tracepoint_field *field, const char *value,
                     struct outbuf *out, struct error *err)
{
	struct field_names names = { 0 };
	auto_strings string_vec words = { 0 };
	u64 sum = 0;
	int result = 0;

	gather(&names, tracepoint, field);
	split_list(&words, value, "|");
	vec_for_each(word, &words) {
		/* Errors are negative, with or without the sign. */
		const struct filter_value *known = find_name(&names, *word + (starts_with(*word, "-E") ? 1 : 0));
		u64 number = known ? known->value : 0;

		if (!result && !known && !parse_u64(*word, &number))
			result = refuse(&names, tracepoint__name(tracepoint), *word, err);
		sum |= number;
	}
	outbuf__printf(out, field->is_signed ? "%" PRId64 : "%" PRIu64, sum);
	vec_free(&names.all);
	return result;
}

/* Of what can be names and numbers, joined by single bars. */
static size_t value_length(const char *text)
{
	size_t length = *text == '-';

	for (;;) {
		length += strspn(text + length, WORD_CHARACTERS);

		const size_t bar = length + strspn(text + length, " ");

		if (text[bar] != '|' || text[bar + 1] == '|')
			return length;
		length = bar + 1 + strspn(text + bar + 1, " ");
	}
}

static bool has_name(const char *value)
{
	return strchr(value, '|') || isalpha((u8)value[*value == '-']) || *value == '_';
}

/* Without a tracepoint, it only returns 1 if the filter may have names. */
static int rewrite(const char *filter, const struct tracepoint *tracepoint, struct outbuf *out, struct error *err)
{
	for (const char *at = filter; *at;) {
		const size_t word = strspn(at, WORD_CHARACTERS);
		const char *quote_end = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
		const char *comparison = at + word + strspn(at + word, " \t");
		const size_t signs = starts_with(comparison, "&&") ? 0 : strspn(comparison, "=!<>&");
		const char *start = comparison + signs + strspn(comparison + signs, " \t");
		const size_t plain = quote_end       ? (size_t)(quote_end + 1 - at)
		                     : word && signs ? (size_t)(start - at)
		                                     : MAX(word, (size_t)1);
		auto_free char *name = xstrndup(at, word);
		auto_free char *value = xstrndup(start, word && signs ? value_length(start) : 0);
		const struct tracepoint_field *field = tracepoint__field(tracepoint, name);

		outbuf__put(out, at, plain);
		at += plain;
		if (!has_name(value) || at[strlen(value)] == '{')
			continue;
		if (!tracepoint)
			return 1;
		if (!field || field->is_string || field->is_array || field->is_dynamic || strstr(field->type, "char *"))
			continue;
		if (put_value(tracepoint, field, value, out, err))
			return -1;
		at += strlen(value);
	}
	return 0;
}

int evlist__resolve_filter_names(struct evlist *evlist, struct error *err)
{
	auto_outbuf struct outbuf formats = { 0 };
	auto_outbuf struct outbuf text = { 0 };
	struct tracepoints *tracepoints = NULL;
	int result = 0;

	evlist_for_each(evsel, evlist) {
		if (result || !evsel->filter || !rewrite(evsel->filter, NULL, &text, err))
			continue;
		if (!tracepoints &&
		    (tracefs__describe(evlist, &formats, err) ||
		     !(tracepoints = tracepoints__new(cursor__over(formats.data, formats.size, false), NULL, err))))
			return -1;

		const struct tracepoint *tracepoint = tracepoints__find(tracepoints, evsel->attr.config);

		text.size = 0;
		if (!tracepoint || (result = rewrite(evsel->filter, tracepoint, &text, err)))
			continue;
		free(evsel->filter);
		evsel->filter = xstrdup(outbuf__string(&text));
		pr_debug("the filter of %s is %s", evsel->name, evsel->filter);
	}
	tracepoints__delete(tracepoints);
	return result;
}
