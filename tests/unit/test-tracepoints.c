#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tests/unit/tracefs.h"
#include "util/base/text.h"
#include "util/event-parse/events.h"
#include "util/sys/kernel.h"
#include "util/tracepoint/tracefs.h"
#include "util/tracepoint/tracepoints.h"
#include "util/tracepoint/tracing-data.h"

#include <cmocka.h>

#define ID 7
#define FUNCTION_START 0x1000

#define FIELDS                                                                                                         \
	"name: sample\nID: 7\nformat:\n"                                                                               \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"                                         \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"                                                   \
	"\tfield:int number;\toffset:8;\tsize:4;\tsigned:1;\n"                                                         \
	"\tfield:__data_loc char[] path;\toffset:12;\tsize:4;\tsigned:0;\n"                                            \
	"\tfield:u64 wide;\toffset:16;\tsize:8;\tsigned:0;\n"                                                          \
	"\tfield:char comm[4];\toffset:24;\tsize:4;\tsigned:0;\n"                                                      \
	"\tfield:u8 bytes[4];\toffset:28;\tsize:4;\tsigned:0;\n"                                                       \
	"\tfield:__rel_loc char[] near;\toffset:32;\tsize:4;\tsigned:0;\n\n"
#define FIELD_LIST "[FAILED TO PARSE] number=-5 path=/etc wide=4112 comm=abcd bytes=ARRAY[c0, 00, 02, 01] near=etc"

static const struct sample_payload {
	u16 type, unused;
	s32 pid, number;
	u32 path;
	u64 wide;
	char comm[4];
	u8 bytes[4];
	u32 near;
	char strings[12];
} typical = { ID, 0, 1, -5, 5 << 16 | 36, 0x1010, { 'a', 'b', 'c', 'd' }, { 192, 0, 2, 1 }, 4 << 16 | 1, "/etc" };

static const char *find_function(void *context UNUSED, u64 address, u64 *start)
{
	*start = FUNCTION_START;
	return address >= FUNCTION_START && address < 2 * FUNCTION_START ? "work" : NULL;
}

static void put_number(struct outbuf *out, u64 value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		outbuf__putc(out, (char)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void put_sized(struct outbuf *out, const char *text, size_t size_size, bool big_endian)
{
	put_number(out, strlen(text), size_size, big_endian);
	outbuf__puts(out, text);
}

/* Version 0.5, written without the product's own writer. */
static struct outbuf make_tracing_data(const char *print_format, bool big_endian, u8 long_size)
{
	auto_free char *format = xasprintf(FIELDS "print fmt: %s\n", print_format);
	struct outbuf out = { 0 };

	outbuf__printf(&out, "\027\010Dtracing0.5%c%c%c", 0, big_endian ? 1 : 0, long_size);
	put_number(&out, 4096, 4, big_endian);
	outbuf__printf(&out, "header_page%c", 0);
	put_sized(&out, "", 8, big_endian);
	outbuf__printf(&out, "header_event%c", 0);
	put_sized(&out, "", 8, big_endian);
	put_number(&out, 0, 4, big_endian);
	put_number(&out, 1, 4, big_endian);
	outbuf__printf(&out, "demo%c", 0);
	put_number(&out, 1, 4, big_endian);
	put_sized(&out, format, 8, big_endian);
	put_sized(&out, "", 4, big_endian);
	put_sized(&out, "0x1010 : \"constant\\n\"\n", 4, big_endian);
	return out;
}

static struct tracepoints *load(struct outbuf *data)
{
	struct error err;
	struct tracepoints *tracepoints = tracepoints__new(cursor__over(data->data, data->size, false), NULL, &err);

	if (!tracepoints)
		fail_msg("%s", err.text);
	outbuf__free(data);
	return tracepoints;
}

static struct tracepoints *load_format(const char *print_format)
{
	struct outbuf data = make_tracing_data(print_format, BYTE_ORDER == BIG_ENDIAN, 8);

	return load(&data);
}

/* The copy has the exact size, so a sanitizer sees any read beyond it. */
static void assert_prints(const struct tracepoint *tracepoint, const void *raw, size_t size, const char *expected)
{
	auto_free void *copy = xmemdup(raw, size);
	struct outbuf out = { 0 };

	tracepoint__format(tracepoint, copy, size, find_function, NULL, &out);
	assert_string_equal(outbuf__string(&out), expected);
	outbuf__free(&out);
}

static void assert_format(const char *print_format, const void *raw, size_t size, const char *expected)
{
	struct tracepoints *tracepoints = load_format(print_format);

	assert_prints(tracepoints__find(tracepoints, ID), raw, size, expected);
	tracepoints__delete(tracepoints);
}

static void names_and_fields(void **state UNUSED)
{
	struct tracepoints *tracepoints = load_format("\"\"");
	const struct tracepoint *tracepoint = tracepoints__find(tracepoints, ID);
	struct outbuf names = { 0 };

	assert_null(tracepoints__find(tracepoints, ID + 1));
	assert_null(tracepoints__find(NULL, ID));
	assert_string_equal(tracepoint__name(tracepoint), "demo:sample");
	tracepoint__format_field_names(tracepoint, &names);
	assert_string_equal(outbuf__string(&names), "number,path,wide,comm,bytes,near");
	outbuf__free(&names);
	tracepoints__delete(tracepoints);
}

static void compiled_shapes_give_known_text_and_the_librarys(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "\"%d %u %x %hhd %hu\", REC->number, REC->number, REC->number, REC->number, REC->number",
		  "-5 4294967291 fffffffb -5 65531" },
		{ "\"[%4d][%-4d][%04d][%.3d]\", REC->number, REC->number, REC->number, REC->number",
		  "[  -5][-5  ][-005][-005]" },
		{ "\"%#llx %#010lx %#x %llX %#o\", REC->wide, REC->wide, 0, REC->wide + 0xa0, 8",
		  "0x1010 0x00001010 0 10B0 010" },
		{ "\"%p %p 100%% %d\", REC->wide, 0, REC->comm[1]", "0x1010 (nil) 100% 98" },
		{ "\"%pS %ps %pS\", REC->wide, REC->wide, 5", "work+0x10 work 0x5" },
		{ "\"%s|%6s|%-6s|%.2s\", REC->comm, REC->comm, REC->comm, REC->comm", "abcd|  abcd|abcd  |ab" },
		{ "\"%s %s %.*s\", __get_str(path), __get_rel_str(near), REC->bytes[3], __get_str(path)",
		  "/etc etc /" },
		{ "\"%s\", REC->wide", "constant" },
		{ "\"%s\", __print_flags(REC->wide | 3, \"|\", { 1, \"A\" }, { 4, \"B\" }, { 0x1000, \"C\" })",
		  "A|C|0x12" },
		{ "\"%s\", __print_symbolic(REC->bytes[0], { 1, \"one\" }, { 192, \"many\" })", "many" },
		{ "\"%s\", __print_symbolic(REC->wide, { 1, \"one\" })", "0x1010" },
		{ "\"%s%d\", REC->wide & 1 ? \"odd\" : \"even\", REC->wide > 5 ? (REC->wide >> 4) / 2 : 0", "even128" },
		{ "\"%llu %d\", (u8)REC->number, __get_dynamic_array_len(path)", "251 5" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct tracepoints *tracepoints = load_format(cases[i][0]);
		const struct tracepoint *tracepoint = tracepoints__find(tracepoints, ID);
		struct outbuf reference = { 0 };

		assert_true(tracepoint__is_compiled(tracepoint));
		assert_prints(tracepoint, &typical, sizeof(typical), cases[i][1]);
		tracepoint__format_by_library(tracepoint, &typical, sizeof(typical), find_function, NULL, &reference);
		assert_string_equal(outbuf__string(&reference), cases[i][1]);
		outbuf__free(&reference);
		tracepoints__delete(tracepoints);
	}
}

static void *print_repeatedly(void *tracepoint)
{
	struct outbuf out = { 0 };
	bool same = true;

	for (int i = 0; i < 2000 && same; i++) {
		out.size = 0;
		tracepoint__format(tracepoint, &typical, sizeof(typical), find_function, NULL, &out);
		same = !strcmp(outbuf__string(&out), "192.0.2.1 c0 00 work constant");
	}
	outbuf__free(&out);
	return same ? tracepoint : NULL;
}

static void rare_shapes_print_from_many_threads(void **state UNUSED)
{
	struct tracepoints *tracepoints =
		load_format("\"%pI4 %s %ps %s\", REC->bytes, __print_hex(REC->bytes, 2), REC->wide, REC->wide");
	const struct tracepoint *tracepoint = tracepoints__find(tracepoints, ID);
	pthread_t threads[4];
	void *result;

	assert_false(tracepoint__is_compiled(tracepoint));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, print_repeatedly, (void *)tracepoint), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		pthread_join(threads[i], &result);
		assert_non_null(result);
	}
	tracepoints__delete(tracepoints);
}

static void either_byte_order_and_long_size(void **state UNUSED)
{
	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct outbuf data =
			make_tracing_data("\"%s %s %llx\", REC->number, __get_str(path), REC->wide", big_endian, 4);
		struct tracepoints *tracepoints = load(&data);
		struct outbuf raw = { 0 };

		outbuf__fill(&raw, 0, 8);
		put_number(&raw, 0x1010, 4, big_endian);
		put_number(&raw, typical.path, 4, big_endian);
		put_number(&raw, 0x102030405060708, 8, big_endian);
		outbuf__fill(&raw, 0, 12);
		outbuf__put(&raw, typical.strings, sizeof(typical.strings));
		assert_prints(tracepoints__find(tracepoints, ID), raw.data, raw.size, "constant /etc 102030405060708");
		outbuf__free(&raw);
		tracepoints__delete(tracepoints);
	}
}

static void bad_payloads_stay_in_bounds(void **state UNUSED)
{
	struct sample_payload bad = typical;

	assert_format("\"%d %llu\", REC->number, REC->wide", &typical, 12, "-5 0 [truncated]");
	assert_format("\"%d %pI4\", REC->number, REC->bytes", &typical, 12, "-5 0.0.0.0 [truncated]");
	assert_format("\"%d %d\", REC->bytes[REC->number], 1 / REC->bytes[1]", &typical, sizeof(typical), "0 0");
	assert_format("\"%s\", __print_hex(REC->bytes, REC->number)", &typical, sizeof(typical), FIELD_LIST);
	assert_format("\"%pI4 %d\", REC->bytes, 1 / REC->bytes[1]", &typical, sizeof(typical), FIELD_LIST);
	bad.path = 0xffffffff;
	assert_format("\"<%s>\", __get_str(path)", &bad, sizeof(bad), "<>");
	assert_format("\"<%s> %pI4\", __get_str(path), REC->bytes", &bad, sizeof(bad), "<> 192.0.2.1");
	bad = typical;
	memset(bad.strings, 'x', sizeof(bad.strings));
	assert_format("\"%s\", __get_str(path)", &bad, sizeof(bad), "xxxxxxxxxxxx");
}

static void control_characters_are_escaped(void **state UNUSED)
{
	struct sample_payload hostile = typical;

	memcpy(hostile.comm, "\033[m\n", sizeof(hostile.comm));
	assert_format("\"comm=%s\", REC->comm", &hostile, sizeof(hostile), "comm=\\x1b[m\\x0a");
}

static void formats_that_defeat_the_library_list_their_fields(void **state UNUSED)
{
	assert_format("\"%s\", unknown_function(REC->wide)", &typical, sizeof(typical), FIELD_LIST);
	assert_format("\"%s\", __print_symbolic(REC->wide, { 1 / 0, \"x\" })", &typical, sizeof(typical), FIELD_LIST);
	assert_format("\"%s\", __print_symbolic(REC->wide, { 1 % 0, \"x\" })", &typical, sizeof(typical), FIELD_LIST);
}

static void damaged_tracing_data_fails_or_prints_in_silence(void **state UNUSED)
{
	struct outbuf data = make_tracing_data("\"%s %d\", __print_flags(REC->wide, \"|\", { (1 << 4), \"A\" }), "
	                                       "REC->number ? REC->bytes[1] : 2",
	                                       false, 8);
	const int saved_stderr = dup(STDERR_FILENO), captured = memfd_create("stderr", 0);
	struct outbuf out = { 0 };
	size_t accepted_cuts = 0, silent_failures = 0;

	dup2(captured, STDERR_FILENO);
	for (size_t at = 0; at < data.size; at += 3) {
		auto_free u8 *copy = xmemdup(data.data, data.size);
		struct error err = { 0 };

		accepted_cuts += tracepoints__new(cursor__over(copy, at, false), NULL, &err) != NULL;
		copy[at] = (u8) "\377\"(9"[at % 4];
		*err.text = '\0';

		struct tracepoints *tracepoints = tracepoints__new(cursor__over(copy, data.size, false), NULL, &err);
		const struct tracepoint *tracepoint = tracepoints__find(tracepoints, ID);

		silent_failures += !tracepoints && !strstr(err.text, "damaged");
		if (tracepoint)
			tracepoint__format(tracepoint, &typical, sizeof(typical), NULL, NULL, &out);
		tracepoints__delete(tracepoints);
	}
	dup2(saved_stderr, STDERR_FILENO);
	assert_int_equal(accepted_cuts, 0);
	assert_int_equal(silent_failures, 0);
	assert_int_equal(lseek(captured, 0, SEEK_END), 0);
	close(saved_stderr);
	close(captured);
	outbuf__free(&out);
	outbuf__free(&data);
}

static struct outbuf describe(const char *events, struct evlist *evlist)
{
	struct outbuf data = { 0 };
	struct error err;

	if (parse_events(evlist, events, &err) || tracefs__describe(evlist, &data, &err))
		fail_msg("%s", err.text);
	return data;
}

static void only_the_needed_formats_are_stored(void **state UNUSED)
{
	struct evlist evlist = { 0 };
	struct tracing_data parsed;
	struct error err;

	free(need_tracefs());

	struct outbuf data = describe(
		"sched:sched_switch,cs,signal:signal_deliver/name=renamed/,sched:sched_switch:k,sched:sched_wakeup",
		&evlist);

	assert_int_equal(tracing_data__read(&parsed, cursor__over(data.data, data.size, false), &err), 0);
	assert_int_equal(parsed.formats.count, 3);
	vec_free(&parsed.formats);

	struct tracepoints *tracepoints = load(&data);

	assert_string_equal(tracepoint__name(tracepoints__find(tracepoints, evlist__at(&evlist, 2)->attr.config)),
	                    "signal:signal_deliver");
	tracepoints__delete(tracepoints);
	evlist__free(&evlist);
}

static void a_real_event_prints_its_arguments(void **state UNUSED)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct evlist evlist = { 0 };

	free(need_tracefs());

	struct outbuf data = describe("syscalls:sys_enter_close/period=1/", &evlist);
	struct tracepoints *tracepoints = load(&data);
	struct perf_event_attr *attr = &evlist__at(&evlist, 0)->attr;

	attr->size = sizeof(*attr);
	attr->sample_type = PERF_SAMPLE_RAW;

	const int fd = (int)syscall(SYS_perf_event_open, attr, 0, -1, -1, 0);

	assert_true(fd >= 0);

	u8 *ring = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	assert_ptr_not_equal(ring, MAP_FAILED);
	syscall(SYS_close, 0xabcdef);

	const u8 *body = ring + page + sizeof(struct record);

	assert_prints(tracepoints__find(tracepoints, attr->config), body + sizeof(u32), load_u32(body),
	              "fd: 0x00abcdef");
	munmap(ring, 2 * page);
	close(fd);
	tracepoints__delete(tracepoints);
	evlist__free(&evlist);
}

#define RANDOM_SIZE 8192
#define STRING_AT (RANDOM_SIZE - 8)

/* Small values reach named flags and symbols, and large ones the signs. Dynamic fields all hold one string. */
static void make_random_payload(u8 *raw, const char *format, int round, unsigned int *seed)
{
	for (size_t i = 0; i < STRING_AT; i++)
		raw[i] = (u8)(round % 2 ? rand_r(seed) : i % (round % 4 ? 4 : 8) ? 0 : rand_r(seed) % 9);
	memcpy(raw + STRING_AT, "dynamic", 8);
	for (const char *at = format; (at = strstr(at, "field:")); at++) {
		const u32 offset = (u32)atoi(strstr(at, "offset:") + strlen("offset:"));
		const u32 location =
			8 << 16 | (starts_with(at, "field:__rel_loc") ? STRING_AT - offset - 4 : STRING_AT);

		if (starts_with(at, "field:__data_loc") || starts_with(at, "field:__rel_loc"))
			memcpy(raw + offset, &location, sizeof(location));
		else if (starts_with(at, "field:char ") && at[strcspn(at, "[;")] == '[')
			memcpy(raw + offset, "a", 2);
	}
}

static void compare_with_library(const struct tracepoint *tracepoint, const char *format)
{
	struct outbuf ours = { 0 }, reference = { 0 };
	unsigned int seed = 1;
	u8 raw[RANDOM_SIZE];

	for (int round = 0; round < 8; round++) {
		make_random_payload(raw, format, round, &seed);
		ours.size = reference.size = 0;
		tracepoint__format(tracepoint, raw, sizeof(raw), find_function, NULL, &ours);
		tracepoint__format_by_library(tracepoint, raw, sizeof(raw), find_function, NULL, &reference);

		/* The library is not given a payload that would make it divide by zero or overrun. */
		if (starts_with(outbuf__string(&reference), "[FAILED") != starts_with(outbuf__string(&ours), "[FAILED"))
			continue;
		if (strcmp(ours.data, reference.data))
			fail_msg("%s:\n%s\n%s", tracepoint__name(tracepoint), ours.data, reference.data);
	}
	outbuf__free(&ours);
	outbuf__free(&reference);
}

static void every_format_of_this_kernel_matches_the_library(void **state UNUSED)
{
	struct evlist evlist = { 0 };
	struct tracing_data parsed;
	struct error err;
	size_t compiled = 0;

	free(need_tracefs());

	struct outbuf data = describe("*:*", &evlist);
	const struct cursor bytes = cursor__over(data.data, data.size, false);
	struct tracepoints *tracepoints = tracepoints__new(bytes, NULL, &err);

	assert_non_null(tracepoints);
	assert_int_equal(tracing_data__read(&parsed, bytes, &err), 0);
	vec_for_each(format, &parsed.formats) {
		auto_free char *text = xstrndup((const char *)format->text.at, cursor__left(&format->text));
		const struct tracepoint *tracepoint =
			tracepoints__find(tracepoints, (u64)atoi(strstr(text, "ID:") + 3));

		compiled += tracepoint__is_compiled(tracepoint);
		compare_with_library(tracepoint, text);
	}
	assert_true(compiled * 4 > parsed.formats.count * 3);
	vec_free(&parsed.formats);
	tracepoints__delete(tracepoints);
	outbuf__free(&data);
	evlist__free(&evlist);
}

int main(void)
{
	/* Those that enter a namespace come first: a process with threads cannot. */
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_needed_formats_are_stored),
		cmocka_unit_test(a_real_event_prints_its_arguments),
		cmocka_unit_test(every_format_of_this_kernel_matches_the_library),
		cmocka_unit_test(names_and_fields),
		cmocka_unit_test(compiled_shapes_give_known_text_and_the_librarys),
		cmocka_unit_test(either_byte_order_and_long_size),
		cmocka_unit_test(bad_payloads_stay_in_bounds),
		cmocka_unit_test(control_characters_are_escaped),
		cmocka_unit_test(formats_that_defeat_the_library_list_their_fields),
		cmocka_unit_test(damaged_tracing_data_fails_or_prints_in_silence),
		cmocka_unit_test(rare_shapes_print_from_many_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
