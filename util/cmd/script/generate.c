/* A script to start from: python/perf_starter.py, and a handler for each tracepoint. */
#include <errno.h>
#include <stdio.h>

#include "util/base/file.h"
#include "util/base/interner.h"
#include "util/base/text.h"
#include "util/cmd/script/embedded.h"
#include "util/cmd/script/names.h"
#include "util/cmd/script/scripting.h"

static const char common_parameters[] = "    event_name: str,\n"
					"    context: Context,\n"
					"    common_cpu: int,\n"
					"    common_secs: int,\n"
					"    common_nsecs: int,\n"
					"    common_pid: int,\n"
					"    common_comm: str,\n"
					"    common_callchain: List[Dict[str, Any]],\n";

/* Python's keywords, and the names that a handler uses itself. */
static const char reserved_words[] =
	"False None True and as assert async await break class continue def del elif else except finally for from "
	"global if import in is lambda nonlocal not or pass raise return try while with yield __debug__ "
	"event_name context common_cpu common_secs common_nsecs common_pid common_comm common_callchain "
	"perf_sample_dict flag_str symbol_str print_header print_fields print_callchain";

static void name_parameters(const struct tracepoint_field *fields, size_t count, string_vec *parameters)
{
	auto_interner struct interner taken = { 0 };
	auto_strings string_vec reserved = { 0 };

	split_list(&reserved, reserved_words, " ");
	vec_for_each(word, &reserved)
		interner__string(&taken, *word);
	for (size_t i = 0; i < count; i++) {
		auto_free char *identifier = python_identifier(fields[i].name);
		auto_outbuf struct outbuf name = { 0 };

		outbuf__puts(&name, identifier);
		while (interner__find(&taken, name.data, name.size) >= 0)
			outbuf__putc(&name, '_');
		vec_push(parameters, xstrdup(interner__string(&taken, outbuf__string(&name))));
	}
}

struct namer_search {
	const char *field;
	const char *function; /* of Core; NULL for a field whose values have no names */
};

static void find_namer(void *context, const struct value_name *value)
{
	struct namer_search *search = context;

	if (!strcmp(value->field, search->field))
		search->function = value->delimiter ? "flag_str" : "symbol_str";
}

static void put_field_value(const struct tracepoint *tracepoint, const struct tracepoint_field *field,
                            const char *parameter, struct outbuf *out)
{
	auto_free char *label = python_identifier(field->name);
	struct namer_search search = { .field = field->name };

	if (python_type_of(field) == PYTHON_INT)
		tracepoint__visit_value_names(tracepoint, find_namer, &search);
	outbuf__printf(out, "        (\"%s\", ", label);
	if (search.function)
		outbuf__printf(out, "%s(event_name, \"%s\", %s) or ", search.function, label, parameter);
	outbuf__printf(out, "%s),\n", parameter);
}

static void put_handler(const struct tracepoint *tracepoint, struct outbuf *out)
{
	static const char *const type_names[] = {
		[PYTHON_INT] = "int", [PYTHON_STR] = "str", [PYTHON_BYTEARRAY] = "bytearray"
	};
	auto_free char *name = handler_name(tracepoint);
	auto_strings string_vec parameters = { 0 };
	size_t count;
	const struct tracepoint_field *fields = own_fields(tracepoint, &count);

	name_parameters(fields, count, &parameters);
	outbuf__printf(out, "\n\ndef %s(\n%s", name, common_parameters);
	for (size_t i = 0; i < count; i++)
		outbuf__printf(out, "    %s: %s,\n", parameters.items[i], type_names[python_type_of(&fields[i])]);
	outbuf__puts(out,
	             "    perf_sample_dict: Dict[str, Any],\n"
	             ") -> None:\n"
	             "    print_header(event_name, common_cpu, common_secs, common_nsecs, common_pid, common_comm)\n"
	             "    print_fields(\n");
	for (size_t i = 0; i < count; i++)
		put_field_value(tracepoint, &fields[i], parameters.items[i], out);
	outbuf__puts(out, "    )\n    print_callchain(common_callchain)\n");
}

static void put_script(const struct session *session, struct outbuf *out)
{
	const struct python_module *starter = python_modules;
	auto_interner struct interner done = { 0 };

	while (strcmp(starter->name, "perf_starter") != 0)
		starter++;
	outbuf__puts(out, starter->source);
	evlist_for_each(evsel, &session->header->evlist) {
		const struct tracepoint *tracepoint = session__tracepoint(session, evsel);
		const size_t before = done.values.count;

		if (tracepoint && interner__string(&done, tracepoint__name(tracepoint)) && done.values.count > before)
			put_handler(tracepoint, out);
	}
}

static void stop_at_sample(UNUSED void *context, struct worker *worker, UNUSED const struct event *event,
                           UNUSED const struct sample *sample)
{
	session__stop(worker->session, NULL);
}

int python_script__generate(struct session *session, const char *path, struct error *err)
{
	/* A pipe's formats are among its first records. */
	const struct consumer consumer = { .sample = stop_at_sample, .ordered = true, .unsorted = true };
	auto_free char *old_path = xasprintf("%s.old", path);
	auto_outbuf struct outbuf text = { 0 };

	if (!session->tracepoints && session__run(session, &consumer, err))
		return -1;
	if (rename(path, old_path) && errno != ENOENT)
		return error__errno(err, "cannot move %s out of the way, to %s", path, old_path);
	put_script(session, &text);

	return replace_file(path, text.data, text.size, 0644) ? error__errno(err, "cannot write %s", path) : 0;
}
