/* The Common Trace Format 1.8: a folder with a stream of packets for each CPU, and a text that describes their fields.
 */
#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>

#include "util/base/file.h"
#include "util/base/text.h"
#include "util/export/export.h"

#define CTF_MAGIC 0xc1fc1fc1
#define PACKET_SIZE (64 * KIB)
#define MOST_CPUS 8192
#define STREAM_PREFIX "perf_stream_"

/* clang-format off */
static const struct ctf_sample_field {
	u64 bit;
	const char *type, *name;
	size_t offset, size;
} sample_fields[] = {
#define SAMPLE_FIELD(bit, type, name) \
	{ PERF_SAMPLE_##bit, #type, "perf_" #name, offsetof(struct sample, name), sizeof(((struct sample *)0)->name) }
	SAMPLE_FIELD(IP, x64, ip), SAMPLE_FIELD(TID, s32, tid), SAMPLE_FIELD(TID, s32, pid), SAMPLE_FIELD(ADDR, x64, addr),
	SAMPLE_FIELD(ID | PERF_SAMPLE_IDENTIFIER, u64, id), SAMPLE_FIELD(PERIOD | UINT64_MAX, u64, period),
	SAMPLE_FIELD(WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT, u64, weight), SAMPLE_FIELD(DATA_SRC, u64, data_src),
	SAMPLE_FIELD(TRANSACTION, u64, transaction),
};

/* With --all. Their places here are their ids, and those of the sampled events follow. */
static const struct ctf_record_class {
	u32 type;
	const char *name, *fields;
} record_classes[] = {
	{ PERF_RECORD_COMM, "perf_comm", "s32 pid; s32 tid; string comm;" },
	{ PERF_RECORD_FORK, "perf_fork", "s32 pid; s32 ppid; s32 tid; s32 ptid; u64 time;" },
	{ PERF_RECORD_EXIT, "perf_exit", "s32 pid; s32 ppid; s32 tid; s32 ptid; u64 time;" },
	{ PERF_RECORD_MMAP, "perf_mmap", "s32 pid; s32 tid; x64 start; string filename;" },
	{ PERF_RECORD_MMAP2, "perf_mmap2", "s32 pid; s32 tid; x64 start; string filename;" },
};
/* clang-format on */

struct ctf_stream {
	char *path;
	struct destination to;
	struct outbuf events; /* of the packet that is being filled */
	u64 first, last;      /* their times */
	u32 cpu;
};

struct ctf {
	const struct export *export;
	struct sample_filter filter;
	VEC(struct ctf_stream *) streams; /* by CPU */
	struct error *err;
	bool failed;
	u64_vec chain;
};

static void end_packet(struct ctf *ctf, struct ctf_stream *stream)
{
	struct outbuf *head = &stream->to.text;
	const u64 bits = 8 * (2 * sizeof(u32) + 4 * sizeof(u64) + stream->events.size);

	outbuf__put_u32(head, CTF_MAGIC);
	outbuf__put(head, (u64[]){ stream->first, stream->last, bits, bits }, 4 * sizeof(u64));
	outbuf__put_u32(head, stream->cpu);
	ctf->failed = ctf->failed || destination__flush(&stream->to, &stream->events);
	head->size = stream->events.size = 0;
}

/* Readers refuse a stream whose time runs backwards. */
static struct outbuf *begin_event(struct ctf *ctf, size_t id, const struct sample *sample)
{
	const u32 cpu = (u32)sample->cpu < MOST_CPUS ? (u32)sample->cpu : 0;
	struct ctf_stream **known = vec_item_for(&ctf->streams, cpu), *stream = *known;

	if (!stream) {
		*known = stream = xcalloc(1, sizeof(*stream));
		*stream = (struct ctf_stream){ xasprintf("%s/" STREAM_PREFIX "%u", ctf->export->to->name, cpu),
			                       .to.fd = -1, .cpu = cpu };
		ctf->failed = ctf->failed || destination__open(&stream->to, stream->path, true, ctf->err);
	}
	if (stream->events.size >= PACKET_SIZE)
		end_packet(ctf, stream);
	stream->last = MAX(stream->last, sample->time);
	stream->first = stream->events.size ? stream->first : stream->last;
	outbuf__put_u32(&stream->events, (u32)id);
	outbuf__put_u64(&stream->events, stream->last);
	return &stream->events;
}

/* The elements of an array, if they can be taken as they are, and otherwise its bytes. */
static u32 element_size_of(const struct tracepoint_field *field)
{
	const u32 size = field->element_size;

	return !field->swap && (size == 2 || size == 4 || size == 8) ? size : 1;
}

static void put_field(const struct tracepoint_field *field, const struct sample *sample, struct outbuf *out)
{
	if (field->is_string) {
		size_t length;
		const char *text = field__text(field, sample, &length);

		outbuf__put(out, text, strnlen(text, length));
		outbuf__putc(out, '\0');
	} else if (field->is_array || field->is_dynamic) {
		const struct cursor bytes = field__bytes(field, sample);
		const size_t count = cursor__left(&bytes) / element_size_of(field);

		outbuf__put_u32(out, (u32)count);
		outbuf__put(out, bytes.at, count * element_size_of(field));
	} else {
		outbuf__put_u64(out, field__number(field, sample));
	}
}

static const struct tracepoint_field *fields_of(const struct ctf *ctf, const struct evsel *evsel, size_t *count)
{
	const struct tracepoint *tracepoint = session__tracepoint(ctf->export->session, evsel);

	*count = 0;
	return tracepoint && (evsel->attr.sample_type & PERF_SAMPLE_RAW) ? tracepoint__fields(tracepoint, count) : NULL;
}

static void put_sample(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct ctf *ctf = context;
	const struct evsel *evsel = event->evsel;
	struct sample part;
	size_t count;
	const struct tracepoint_field *fields = fields_of(ctf, evsel, &count);

	sample = sample_filter__clip(&ctf->filter, evsel, sample, &part);
	if (!sample_filter__selects(&ctf->filter, worker, event, sample))
		return;

	struct outbuf *out = begin_event(ctf, ARRAY_SIZE(record_classes) + evsel->index, sample);

	for (size_t i = 0; i < ARRAY_SIZE(sample_fields); i++) {
		if (evsel->attr.sample_type & sample_fields[i].bit)
			outbuf__put(out, (const char *)sample + sample_fields[i].offset, sample_fields[i].size);
	}
	if (evsel__has_stacks(evsel)) {
		ctf->chain.count = 0;
		stack_for_each_frame(each, worker->resolver, event->task, event->layout, sample,
		                     ctf->filter.hide_unresolved ? STACK_NAMED : 0)
			vec_push(&ctf->chain, each.address);
		outbuf__put_u32(out, (u32)ctf->chain.count);
		outbuf__put(out, ctf->chain.items, ctf->chain.count * sizeof(u64));
	}
	for (size_t i = 0; i < count; i++)
		put_field(&fields[i], sample, out);
}

static void put_record(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct ctf *ctf = context;
	const struct record *record = event->record;
	size_t id = 0;

	while (id < ARRAY_SIZE(record_classes) && record_classes[id].type != record->type)
		id++;
	if (id == ARRAY_SIZE(record_classes) || !event->task ||
	    !sample_filter__selects(&ctf->filter, worker, event, sample))
		return;

	struct outbuf *out = begin_event(ctf, id, sample);
	struct mapping mapping;

	if (record->type == PERF_RECORD_COMM) {
		outbuf__put(out, record + 1, sizeof(struct comm_record) - sizeof(*record));
		outbuf__put_string(out, ((const struct comm_record *)record)->comm);
	} else if (record->type == PERF_RECORD_FORK || record->type == PERF_RECORD_EXIT) {
		outbuf__put(out, record + 1, sizeof(struct task_record) - sizeof(*record));
	} else {
		record__read_mapping(record, &mapping);
		outbuf__put_u32(out, mapping.pid);
		outbuf__put_u32(out, mapping.tid);
		outbuf__put_u64(out, mapping.start);
		outbuf__put_string(out, mapping.path);
	}
}

static void put_quoted(struct outbuf *out, const char *before, const char *text)
{
	outbuf__printf(out, "%s\"", before);
	for (const u8 *at = (const u8 *)text; *at; at++)
		outbuf__printf(out, *at < ' ' || *at > '~' || strchr("\"\\", *at) ? "\\%03o" : "%c", *at);
	outbuf__puts(out, "\";\n");
}

/* Readers drop a leading underscore, so that a field may have a keyword's name. No name may be used twice. */
static const char *field_name(struct interner *used, const char *wanted, const char *suffix)
{
	auto_outbuf struct outbuf name = { 0 };

	outbuf__printf(&name, "_%s%s", wanted, suffix);
	for (size_t i = 0; i < name.size; i++)
		name.data[i] = (char)(isascii(name.data[i]) && isalnum(name.data[i]) ? name.data[i] : '_');
	if (interner__find(used, name.data, name.size) >= 0 || starts_with(outbuf__string(&name), "_perf_"))
		outbuf__printf(&name, "_%zu", used->values.count);
	return interner__string(used, outbuf__string(&name));
}

static void describe_field(const struct tracepoint_field *field, struct interner *used, struct outbuf *out)
{
	const char *name = field_name(used, field->name, "");
	const int sign = field->is_pointer ? 'x' : field->is_signed ? 's' : 'u';

	if (field->is_string) {
		outbuf__printf(out, "\t\tstring %s;\n", name);
	} else if (field->is_array || field->is_dynamic) {
		const char *length = field_name(used, field->name, "_size");

		outbuf__printf(out, "\t\tu32 %s;\n\t\t%c%u %s[%s];\n", length, sign, 8 * element_size_of(field), name,
		               length);
	} else {
		outbuf__printf(out, "\t\t%c64 %s;\n", sign, name);
	}
}

static void describe_event(const struct ctf *ctf, const struct evsel *evsel, struct outbuf *out)
{
	auto_interner struct interner used = { 0 };
	size_t count;
	const struct tracepoint_field *fields = fields_of(ctf, evsel, &count);

	put_quoted(out, "event {\n\tname = ", evsel->name);
	outbuf__printf(out, "\tid = %zu;\n\tfields := struct {\n", ARRAY_SIZE(record_classes) + evsel->index);
	for (size_t i = 0; i < ARRAY_SIZE(sample_fields); i++) {
		if (evsel->attr.sample_type & sample_fields[i].bit)
			outbuf__printf(out, "\t\t%s %s;\n", sample_fields[i].type, sample_fields[i].name);
	}
	if (evsel__has_stacks(evsel))
		outbuf__puts(out, "\t\tu32 perf_callchain_size;\n\t\tx64 perf_callchain[perf_callchain_size];\n");
	for (size_t i = 0; i < count; i++)
		describe_field(&fields[i], &used, out);
	outbuf__puts(out, "\t};\n};\n");
}

/* `epoch` is the wall time at which the samples' clock was zero. */
static void describe(const struct ctf *ctf, u64 epoch, struct outbuf *out)
{
	const struct header *header = ctf->export->session->header;

	outbuf__puts(out, "/* CTF 1.8 */\n");
	for (int bits = 8; bits <= 64; bits *= 2) {
		for (const char *sign = "usx"; *sign; sign++)
			outbuf__printf(out,
			               "typealias integer { size = %d; align = 8; signed = %d; base = %d; } := %c%d;\n",
			               bits, *sign == 's', *sign == 'x' ? 16 : 10, *sign, bits);
	}
	outbuf__printf(out,
	               "trace { major = 1; minor = 8; byte_order = %s; packet.header := struct { u32 magic; }; };\n",
	               __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? "be" : "le");
	put_quoted(out, "env {\n\tdomain = \"kernel\";\n\ttracer_name = \"perf\";\n\tsysname = \"Linux\";\n\thost = ",
	           header->hostname ?: "");
	put_quoted(out, "\trelease = ", header->os_release ?: "");
	put_quoted(out, "\tmachine = ", header->arch ?: "");
	outbuf__printf(out,
	               "};\nclock { name = perf_clock; freq = 1000000000; offset_s = %" PRIu64 "; offset = %" PRIu64
	               "; };\n",
	               epoch / NSEC_PER_SEC, epoch % NSEC_PER_SEC);
	outbuf__puts(
		out,
		"typealias integer { size = 64; align = 8; signed = 0; map = clock.perf_clock.value; } := moment;\n"
		"stream {\n"
		"\tpacket.context := struct {\n"
		"\t\tmoment timestamp_begin; moment timestamp_end; u64 content_size; u64 packet_size; u32 cpu_id;\n"
		"\t};\n"
		"\tevent.header := struct { u32 id; moment timestamp; };\n"
		"};\n");
	for (size_t id = 0; ctf->export->has_all_records && id < ARRAY_SIZE(record_classes); id++)
		outbuf__printf(out, "event { name = \"%s\"; id = %zu; fields := struct { %s }; };\n",
		               record_classes[id].name, id, record_classes[id].fields);
	evlist_for_each(evsel, &header->evlist)
		describe_event(ctf, evsel, out);
}

/* An earlier trace may have had other CPUs. */
static void remove_old_streams(const char *folder)
{
	auto_strings string_vec names = { 0 };

	list_directory(folder, &names);
	vec_for_each(name, &names) {
		auto_free char *path = xasprintf("%s/%s", folder, *name);
		int cpu;

		if (starts_with(*name, STREAM_PREFIX) && parse_int(*name + strlen(STREAM_PREFIX), &cpu))
			unlink(path);
	}
}

/* No file gets its name before all are written. */
static int publish(struct ctf *ctf, u64 epoch)
{
	struct destination *folder = ctf->export->to;
	auto_free char *path = xasprintf("%s/metadata", folder->name);
	auto_struct(destination) metadata = { .fd = -1 };

	vec_keep_if(stream, &ctf->streams, *stream);
	vec_for_each(stream, &ctf->streams)
		end_packet(ctf, *stream);
	if (ctf->failed || destination__open(&metadata, path, true, ctf->err))
		return -1;
	describe(ctf, epoch, &metadata.text);
	if (destination__flush(&metadata, NULL))
		return -1;
	remove_old_streams(folder->name);
	vec_for_each(stream, &ctf->streams) {
		if (destination__publish(&(*stream)->to))
			return -1;
		folder->size += (*stream)->to.size;
	}
	return destination__publish(&metadata);
}

static int convert(const struct export *export, u64 epoch, struct error *err)
{
	struct ctf ctf = { .export = export, .err = err };
	struct progress progress;
	const struct consumer consumer = { .context = &ctf,
		                           .sample = put_sample,
		                           .record = export->has_all_records ? put_record : NULL,
		                           .ordered = true,
		                           .ignores_rounds = true,
		                           .progress = &progress };

	raise_descriptor_limit();
	progress__start(&progress, "Reading samples");

	const bool failed = sample_filter__init(&ctf.filter, export->filter, export->session->header, err) ||
	                    session__run(export->session, &consumer, err) || publish(&ctf, epoch);

	vec_keep_if(stream, &ctf.streams, *stream);
	vec_for_each(stream, &ctf.streams) {
		destination__free(&(*stream)->to);
		outbuf__free(&(*stream)->events);
		free((*stream)->path);
		free(*stream);
	}
	vec_free(&ctf.streams);
	vec_free(&ctf.chain);
	sample_filter__free(&ctf.filter);
	return -failed;
}

static int write_ctf(const struct export *export, struct error *err)
{
	const char *folder = export->to->name;
	u64 epoch = 0;

	if (export->has_wall_time && !header__time_of_day(export->session->header, 0, &epoch))
		return error__set(err, "--tod needs the wall time, which %s lacks. Record with -k monotonic.",
		                  export->session->name);
	if (!strcmp(folder, "-"))
		return error__set(err, "a CTF trace is a folder, so it cannot go to stdout. Name one.");

	const bool is_new = !mkdir(folder, 0700);

	if (!is_new && errno != EEXIST)
		return error__advise(err, "Name another folder.", "cannot create %s", folder);
	if (!is_new && !export->may_replace)
		return error__set(err, "%s exists. Use --force to overwrite it.", folder);
	if (!convert(export, epoch, err))
		return 0;
	if (is_new)
		rmdir(folder);
	return -1;
}

const struct export_format ctf_format = { "CTF", .needs_force = true, .is_folder = true, .write = write_ctf };
