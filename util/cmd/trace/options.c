#include "util/cmd/trace/options.h"

#include "util/base/text.h"

/* The commas between an event's slashes separate its terms. */
static size_t word_length(const char *list)
{
	bool in_terms = false;
	size_t length = 0;

	for (; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

int trace_options__add_events(struct trace_options *options, const char *list, struct error *err)
{
	bool negated = false;

	vec_push(&options->events, (struct traced_events){ 0 });
	for (const char *rest = list;; rest++) {
		auto_free char *copy = xstrndup(rest, word_length(rest));
		char *word = trim(copy);

		negated |= *word == '!';
		word = trim(word + (*word == '!'));
		if (!*word)
			return error__set(
				err, "-e '%s' lacks a name. Write system calls or tracepoints, as in openat,close.",
				list);
		if (!strpbrk(word, ":/"))
			vec_push(negated ? &options->unwanted : &options->wanted, xstrdup(word));
		else if (!negated)
			vec_push(&vec_last(&options->events)->names, xstrdup(word));
		else
			return error__set(
				err,
				"! leaves out the system calls after it, and %s is not one. Give it a -e of its own.",
				word);
		rest += word_length(rest);
		if (!*rest)
			return 0;
	}
}

int trace_options__add_filter(struct trace_options *options, const char *filter, struct error *err)
{
	if (!options->events.count || !vec_last(&options->events)->names.count)
		return error__set(err, "--filter applies to the tracepoint before it. Put it after -e system:event.");
	vec_push(&vec_last(&options->events)->filters, xstrdup(filter));
	return 0;
}

void trace_options__free(struct trace_options *options)
{
	string_vec__free(&options->wanted);
	string_vec__free(&options->unwanted);
	vec_for_each(choice, &options->events) {
		string_vec__free(&choice->names);
		string_vec__free(&choice->filters);
	}
	vec_free(&options->events);
	string_vec__free(&options->target.cgroups);
}

bool trace_options__names_other_events(const struct trace_options *options)
{
	vec_for_each(choice, &options->events) {
		if (choice->names.count)
			return true;
	}
	return options->faults;
}

bool trace_options__wants_syscalls(const struct trace_options *options)
{
	return tristate__or(options->syscalls, options->wanted.count || options->unwanted.count ||
	                                               !trace_options__names_other_events(options));
}

static int check_globs(const struct syscall_table *table, const string_vec *globs, struct error *err)
{
	vec_for_each(glob, globs) {
		if (syscall_table__check(table, *glob, err))
			return -1;
	}
	return 0;
}

struct syscall_table *trace_options__choose_syscalls(const struct trace_options *options, const char *machine,
                                                     struct error *err)
{
	struct syscall_table *table = syscall_table__new(machine, err);

	if (!table || check_globs(table, &options->wanted, err) || check_globs(table, &options->unwanted, err)) {
		free(table);
		return NULL;
	}
	syscall_table__choose(table, &options->wanted, &options->unwanted);
	return table;
}
