/*
 * An exit lasts from kvm_exit to the thread's next kvm_entry. A port access and an MMIO write last from their own
 * tracepoints to that entry. An MMIO read is traced once it has its value, so it lasts from the exit until then.
 */
#include "util/cmd/kvm/exits.h"

#include "util/base/text.h"
#include "util/sys/id-set.h"

/* The type field of kvm_mmio. */
#define MMIO_READ 1
#define MMIO_WRITE 2

static struct kvm_decoder make_decoder(const struct tracepoint *tracepoint)
{
	const char *name = tracepoint ? tracepoint__name(tracepoint) : "";
	struct kvm_decoder decoder = { KVM_OTHER, tracepoint, tracepoint__field(tracepoint, "vcpu_id"), NULL, NULL };

	if (!strcmp(name, "kvm:kvm_entry")) {
		decoder.kind = KVM_ENTRY;
	} else if (!strcmp(name, "kvm:kvm_exit")) {
		decoder.kind = KVM_EXIT;
		decoder.what = tracepoint__field(tracepoint, "exit_reason") ?: tracepoint__field(tracepoint, "ret");
		decoder.detail = tracepoint__field(tracepoint, "isa") ?: tracepoint__field(tracepoint, "esr_ec");
	} else if (!strcmp(name, "kvm:kvm_mmio")) {
		decoder.kind = KVM_MMIO_ACCESS;
		decoder.what = tracepoint__field(tracepoint, "gpa");
		decoder.detail = tracepoint__field(tracepoint, "type");
	} else if (!strcmp(name, "kvm:kvm_pio")) {
		decoder.kind = KVM_PORT_ACCESS;
		decoder.what = tracepoint__field(tracepoint, "port");
		decoder.detail = tracepoint__field(tracepoint, "rw");
	}
	return decoder;
}

/* x86 prints "... reason NAME ...". arm64 prints "NAME: HSR_EC: 0x0016 (CLASS), ...", and a trap goes by its class. */
static char *name_exit(const struct kvm_decoder *decoder, const struct sample *sample)
{
	auto_outbuf struct outbuf text = { 0 };

	tracepoint__format(decoder->tracepoint, sample->raw, sample->raw_size, NULL, NULL, &text);

	const char *line = outbuf__string(&text), *reason = strstr(line, "reason "), *trap = strchr(line, '(');
	const char *word = reason                               ? reason + strlen("reason ")
	                   : starts_with(line, "TRAP:") && trap ? trap + 1
	                   : strstr(line, ": HSR_EC")           ? line
	                                                        : NULL;
	return word ? xstrndup(word, strcspn(word, " :)"))
	            : xasprintf("%#" PRIx64, field__number(decoder->what, sample));
}

static char *name_row(const struct kvm_decoder *decoder, const struct sample *sample)
{
	const u64 what = field__number(decoder->what, sample), detail = field__number(decoder->detail, sample);

	if (decoder->kind == KVM_MMIO_ACCESS)
		return xasprintf("%#" PRIx64 ":%s", what, detail == MMIO_WRITE ? "W" : "R");
	if (decoder->kind == KVM_PORT_ACCESS)
		return xasprintf("%#" PRIx64 ":%s", what, detail ? "POUT" : "PIN");
	return name_exit(decoder, sample);
}

/* Plus one. Exit codes that differ only in their flags have one name, and so one row. */
static u32 row_of(struct kvm_exits *exits, const struct kvm_decoder *decoder, const struct sample *sample)
{
	union hashmap_value *place = hashmap__slot(&exits->row_places, field__number(decoder->what, sample),
	                                           field__number(decoder->detail, sample));

	if (likely(place->number))
		return (u32)place->number;

	auto_free char *name = name_row(decoder, sample);
	size_t index = decoder->kind == KVM_EXIT ? 0 : exits->rows.count;

	while (index < exits->rows.count && strcmp(exits->rows.items[index].name, name) != 0)
		index++;
	if (index == exits->rows.count)
		vec_push(&exits->rows, (struct kvm_row){ .name = xstrdup(name) });
	place->number = index + 1;
	return (u32)place->number;
}

static struct vcpu_thread *thread_of(struct kvm_exits *exits, s32 tid)
{
	union hashmap_value *place = hashmap__slot(&exits->thread_places, (u32)tid, 0);

	if (unlikely(!place->number)) {
		vec_push(&exits->threads, (struct vcpu_thread){ .vcpu = ALL_VCPUS });
		place->number = exits->threads.count;
	}
	return &exits->threads.items[place->number - 1];
}

/* A guest that waits for an interrupt is idle, not slow. */
static bool is_idle(const char *reason)
{
	return !strcasecmp(reason, "hlt") || !strcmp(reason, "WFx");
}

static void finish(struct kvm_exits *exits, struct vcpu_thread *thread, const struct sample *sample, struct outbuf *out)
{
	const struct kvm_options *options = exits->options;

	if (thread->since && thread->row && sample->time >= thread->since &&
	    (options->vcpu == ALL_VCPUS || options->vcpu == thread->vcpu)) {
		struct kvm_row *row = &exits->rows.items[thread->row - 1];
		const u64 ns = sample->time - thread->since;

		accumulator__add(&row->times, ns);
		if (options->slow_us && ns / NSEC_PER_USEC > options->slow_us && !is_idle(row->name))
			outbuf__printf(out, "%s%" PRIu64 " VM %d, vcpu %d: %s event took %" PRIu64 "usec\n",
			               options->style.separator ? "# " : "", sample->time, sample->pid, thread->vcpu,
			               row->name, ns / NSEC_PER_USEC);
	}
	thread->since = thread->row = 0;
}

static void consume(void *context, struct worker *worker, const struct event *event, const struct sample *sample)
{
	struct kvm_exits *exits = context;
	const enum kvm_subject subject = exits->options->subject;
	struct kvm_decoder *decoder = vec_item_for(&exits->decoders, event->evsel->index);

	if (unlikely(decoder->kind == KVM_UNDECIDED))
		*decoder = make_decoder(session__tracepoint(worker->session, event->evsel));
	if (decoder->kind == KVM_OTHER ||
	    (exits->options->pids.count && !id_set__contains(&exits->options->pids, sample->pid)))
		return;

	struct vcpu_thread *thread = thread_of(exits, sample->tid);
	const bool is_mmio = subject == KVM_MMIO && decoder->kind == KVM_MMIO_ACCESS;
	const u64 detail = field__number(decoder->detail, sample);

	if (decoder->vcpu)
		thread->vcpu = (int)field__number(decoder->vcpu, sample);
	if (decoder->kind == KVM_ENTRY) {
		finish(exits, thread, sample, worker->out);
	} else if (decoder->kind == KVM_EXIT) {
		thread->since = sample->time;
		thread->row = subject == KVM_VMEXIT ? row_of(exits, decoder, sample) : 0;
	} else if ((is_mmio && detail == MMIO_WRITE) || (subject == KVM_IOPORT && decoder->kind == KVM_PORT_ACCESS)) {
		thread->since = sample->time;
		thread->row = row_of(exits, decoder, sample);
	} else if (is_mmio && detail == MMIO_READ) {
		thread->row = thread->row ? thread->row : row_of(exits, decoder, sample);
		finish(exits, thread, sample, worker->out);
	}
}

/* An exit whose entry was lost would otherwise last until a later one. */
static void notice_loss(void *context, UNUSED struct worker *worker, const struct event *event,
                        UNUSED const struct sample *sample)
{
	struct kvm_exits *exits = context;

	if (event->record->type != PERF_RECORD_LOST)
		return;
	vec_for_each(thread, &exits->threads)
		thread->since = 0;
}

struct consumer kvm_exits__consumer(struct kvm_exits *exits)
{
	return (struct consumer){ .context = exits, .sample = consume, .record = notice_loss, .ordered = true };
}

int kvm_exits__check_events(const struct kvm_exits *exits, const struct session *session, struct error *err)
{
	const enum kvm_subject subject = exits->options->subject;
	bool has_vcpus = false;
	u64 kinds = 0;

	evlist_for_each(evsel, &session->header->evlist) {
		const struct kvm_decoder decoder = make_decoder(session__tracepoint(session, evsel));

		kinds |= BIT(decoder.kind);
		has_vcpus |= decoder.kind == KVM_ENTRY && decoder.vcpu;
	}
	if (!(kinds & BIT(KVM_ENTRY)) || !(kinds & BIT(KVM_EXIT)))
		return error__set(err, "%s lacks kvm:kvm_entry and kvm:kvm_exit. Use 'perf kvm stat record'.",
		                  session->name);
	if (subject != KVM_VMEXIT && !(kinds & BIT(subject == KVM_MMIO ? KVM_MMIO_ACCESS : KVM_PORT_ACCESS)))
		return error__set(err, "%s lacks kvm:kvm_%s. Record it, or use --event vmexit.", session->name,
		                  subject == KVM_MMIO ? "mmio" : "pio");
	if (exits->options->vcpu != ALL_VCPUS && !has_vcpus)
		return error__set(err, "this kernel's kvm:kvm_entry names no processor. Leave out --vcpu.");
	return 0;
}

void kvm_exits__reset(struct kvm_exits *exits)
{
	vec_for_each(row, &exits->rows)
		*row = (struct kvm_row){ .name = row->name };
}

void kvm_exits__free(struct kvm_exits *exits)
{
	vec_for_each(row, &exits->rows)
		free(row->name);
	vec_free(&exits->rows);
	vec_free(&exits->decoders);
	vec_free(&exits->threads);
	hashmap__free(&exits->row_places);
	hashmap__free(&exits->thread_places);
}
