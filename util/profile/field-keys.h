/* Sort keys that are fields of tracepoints. Each list of them gives its own meaning to the last entries of keys[]. */
#pragma once

#include "util/profile/keys.h"
#include "util/session/session.h"

struct field_key {
	const char *name;
	const char *event; /* NULL for any that has the field */
	bool is_raw;       /* the number, not what the tracepoint prints for it */
};

struct offered_field {
	const char *name, *event; /* interned */
	u32 event_index;
	bool is_common;
};

struct field_keys {
	struct field_key items[MAX_FIELD_KEYS];
	int count;
	bool are_raw; /* all are, and they take the place of the key trace */
	VEC(struct offered_field) offered;
	struct interner names;
};

/* Learns the names that the session's events have. */
void field_keys__offer(struct field_keys *fields, const struct session *session);
void field_keys__free(struct field_keys *fields);

/*
 * Adds the keys of "[EVENT.]FIELD[/raw]", where FIELD may be *, or of "trace_fields". Returns their number, which is
 * zero for any other word, or -1.
 */
int field_keys__add(struct field_keys *fields, struct key_list *list, const char *word, struct error *err);

/* Any key, as it is typed. */
void field_keys__format_key(const struct field_keys *fields, enum key_id key, struct outbuf *out);

/* The event's field for the key, or NULL. */
const struct tracepoint_field *field_keys__find(const struct field_keys *fields, enum key_id key,
                                                const struct session *session, const struct evsel *evsel);

/* The value for keys[]. */
u64 field_key_value(const struct sample_source *source, enum key_id key);

/* `fields` may be NULL for the other keys. */
static inline const char *key_name(const struct field_keys *fields, enum key_id key)
{
	return key_is_field(key) ? fields->items[key - KEY_FIRST_FIELD].name : keys[key].name;
}
