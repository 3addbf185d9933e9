/* The letters after an event or a group, as in cycles:upp. */
#pragma once

#include "util/event/evlist.h"

struct modifiers {
	bool user, kernel, hypervisor, non_idle, guest, host;
	bool max_precise, sample_read, pinned, weak_group, exclusive;
	u32 precise;
};

/* Whether `text` is made of modifier letters alone. */
bool looks_like_modifiers(const char *text);

/* Adds to those already there, which is how a group's modifiers join a member's own. */
int modifiers__add(struct modifiers *modifiers, const char *letters, struct error *err);
void modifiers__apply(const struct modifiers *modifiers, struct evsel *evsel);
