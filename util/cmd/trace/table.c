#include "util/cmd/trace/table.h"

#include <fnmatch.h>

#include "util/base/text.h"

struct syscall_table *syscall_table__new(const char *machine, struct error *err)
{
	const struct syscall_arch *arch = syscall_arch__find(machine);

	if (!arch) {
		error__format(err, 0, "trace knows the system calls of x86 and arm64, not those of %s.",
		              machine ?: "this machine");
		return NULL;
	}

	struct syscall_table *table = xmalloc(sizeof(*table));

	table->arch = arch;
	for (enum abi_kind kind = 0; kind < ABI_KINDS; kind++) {
		const struct syscall_abi *abi = arch->abis[kind];

		for (u32 number = 0; number <= SYSCALL_LIMIT; number++) {
			const char *name = number < abi->count ? abi->names[number] : NULL;

			table->calls[syscall_index(kind, number)] =
				(struct syscall){ .name = name,
				                  .signature = signature__find(name, abi),
				                  .abi = abi,
				                  .shown = true,
				                  .needed = true };
		}
	}
	return table;
}

static bool matches_any(const struct syscall *syscall, const string_vec *globs)
{
	vec_for_each(glob, globs) {
		if (!fnmatch(*glob, syscall->name ? syscall->name : "", 0))
			return true;
	}
	return false;
}

void syscall_table__choose(struct syscall_table *table, const string_vec *wanted, const string_vec *unwanted)
{
	for (size_t i = 0; i < ARRAY_SIZE(table->calls); i++) {
		struct syscall *syscall = &table->calls[i];

		syscall->shown = (!wanted->count || matches_any(syscall, wanted)) && !matches_any(syscall, unwanted);
		syscall->needed = syscall->shown;
	}
}

int syscall_table__check(const struct syscall_table *table, const char *glob, struct error *err)
{
	struct suggestion suggestion = { .typed = glob };

	for (size_t i = 0; i < ARRAY_SIZE(table->calls); i++) {
		const struct syscall *syscall = &table->calls[i];

		if (syscall->name && !fnmatch(glob, syscall->name, 0))
			return 0;
		if (syscall->name)
			suggestion__consider(&suggestion, syscall->name);
	}
	error__format(err, 0, "'%s' matches no system call. A tracepoint is written system:name.", glob);
	suggestion__append_to(&suggestion, err);
	return -1;
}

void syscall_table__follow_files(struct syscall_table *table)
{
	bool names_files = false;

	for (size_t i = 0; i < ARRAY_SIZE(table->calls); i++) {
		const struct syscall *syscall = &table->calls[i];

		for (enum argument_type type = ARG_FD; syscall->shown && type <= ARG_MAP_FD; type++)
			names_files |= signature__index_of(syscall->signature, type) >= 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(table->calls); i++)
		table->calls[i].needed |= names_files && signature__changes_files(table->calls[i].signature);
}

typedef bool syscall_test(const struct syscall *syscall);

static bool is_needed(const struct syscall *syscall)
{
	return syscall->needed;
}

static bool needs_result(const struct syscall *syscall)
{
	return syscall->needed && signature__changes_files(syscall->signature);
}

/* The kernel sees only numbers. A list of calls to leave out must work, though 32-bit tasks number others so. */
static bool passes(const struct syscall_table *table, u32 number, syscall_test *test)
{
	const struct syscall *native = syscall_table__at(table, ABI_NATIVE, number);
	const bool is_excluded = syscall_table__at(table, ABI_NATIVE, SYSCALL_LIMIT)->shown && !native->needed;

	return test(native) || (!is_excluded && test(syscall_table__at(table, ABI_COMPAT, number)));
}

/* Ranges keep the text within the kernel's limit of a page. rt_sigreturn returns as number -1. */
static void put_ranges(const struct syscall_table *table, syscall_test *test, struct outbuf *out)
{
	outbuf__puts(out, "id<0");
	for (u32 first = 0, last; first <= SYSCALL_LIMIT; first = last + 1) {
		last = first;
		if (!passes(table, first, test))
			continue;
		while (last < SYSCALL_LIMIT && passes(table, last + 1, test))
			last++;
		if (last == SYSCALL_LIMIT)
			outbuf__printf(out, "||id>=%u", first);
		else if (first == last)
			outbuf__printf(out, "||id==%u", first);
		else
			outbuf__printf(out, "||(id>=%u&&id<=%u)", first, last);
	}
}

char *syscall_table__filter(const struct syscall_table *table, bool failures_only)
{
	struct outbuf text = { 0 };
	bool all_pass = true;

	for (u32 number = 0; number <= SYSCALL_LIMIT; number++)
		all_pass &= passes(table, number, is_needed);
	if (all_pass && !failures_only)
		return NULL;
	outbuf__putc(&text, '(');
	put_ranges(table, is_needed, &text);
	if (failures_only) {
		outbuf__puts(&text, ")&&(ret<0||");
		put_ranges(table, needs_result, &text);
	}
	outbuf__putc(&text, ')');
	return outbuf__string(&text);
}

bool syscall_table__hides_compat_calls(const struct syscall_table *table)
{
	for (u32 number = 0; number < SYSCALL_LIMIT; number++) {
		if (syscall_table__at(table, ABI_COMPAT, number)->shown && !passes(table, number, is_needed))
			return true;
	}
	return false;
}

void syscall__put_name(const struct syscall *syscall, u64 number, struct outbuf *out)
{
	if (syscall->name) {
		outbuf__puts(out, syscall->name);
		return;
	}
	outbuf__puts(out, syscall->abi->word_size == sizeof(u32) ? "syscall32_" : "syscall_");
	outbuf__put_signed(out, (s64)number, 0);
}
