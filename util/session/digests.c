/* Has digests made, and passes them on. */
#include "util/session/pipeline.h"

#define DIGESTS_AT_A_TIME 64

/* Digests fill no batch, so their text is written when there is this much. */
#define BATCH_TEXT (64 * KIB)

static bool has_plain_payloads(const struct evlist *evlist)
{
	evlist_for_each(evsel, evlist) {
		if (evsel->payload_offset)
			return true;
	}
	return false;
}

const void *digests__formats(struct session *session)
{
	struct digests *digests = &session->pipeline->digests;
	const struct consumer *consumer = &session->pipeline->consumer;

	if (unlikely(!digests->knows_events) && consumer->digester && !session->options.weight) {
		digests->knows_events = true;
		digests->formats = consumer->digester->describe(consumer->context, session);
		if (!has_plain_payloads(&session->header->evlist))
			digests->formats = NULL;
	}
	return digests->formats;
}

void digests__make(const struct digester *digester, const void *formats, struct queued_record *records, size_t count,
                   struct digest *digests, size_t first)
{
	for (size_t at = 0; at < count; at++) {
		for (size_t left = digester->digest(formats, records + at, count - at, digests + first + at); left--;
		     at++) {
			records[at].digest = (u16)(first + at + 1);
			records[at].followers = (u16)left;
		}
	}
}

/* NULL also for a copy in a chunk of its own. */
static inline const struct digest *made_digest(const struct queued_record *queued)
{
	const struct digest *digests = queued->chunk->digests;

	return queued->digest && digests ? &digests[queued->digest - 1] : NULL;
}

static void take(struct session *session, const struct digest *digests, size_t count)
{
	struct pipeline *pipeline = session->pipeline;

	if (!pipeline->stopped)
		pipeline->consumer.digester->take(pipeline->consumer.context, pipeline->workers, digests, count);
	if (pipeline->filling->text.size >= BATCH_TEXT)
		batches__submit(session);
}

static size_t deliver_in_place(struct session *session, const struct queued_record *first, size_t count)
{
	struct chunk *const chunk = first->chunk;

	count = MIN(count, (size_t)first->followers + 1);
	take(session, made_digest(first), count);
	chunk->references -= (u32)count - 1;
	chunk__put(chunk);
	return count;
}

static size_t deliver_gathered(struct session *session, const struct queued_record *records, size_t count)
{
	const struct pipeline *pipeline = session->pipeline;
	struct digest digests[DIGESTS_AT_A_TIME];
	size_t done = 0;

	count = MIN(count, (size_t)DIGESTS_AT_A_TIME);
	for (const struct digest *made; done < count && (made = made_digest(&records[done])); done++)
		digests[done] = *made;
	done += pipeline->consumer.digester->digest(pipeline->digests.formats, records + done, count - done,
	                                            digests + done);
	if (done)
		take(session, digests, done);
	for (size_t i = 0; i < done; i++)
		chunk__put(records[i].chunk);
	return done;
}

size_t digests__deliver(struct session *session, const struct queued_record *records, size_t count)
{
	size_t done = 0;

	for (size_t more = 1; more && done < count && records[done].type == PERF_RECORD_SAMPLE; done += more) {
		if (!digests__formats(session))
			break;
		more = (records[done].followers && made_digest(&records[done]) ? deliver_in_place : deliver_gathered)(
			session, &records[done], count - done);
	}
	return done;
}
