/* Turns the functions of jitdumps into files named jitted-PID-N.so, and into the records that map them. */
#pragma once

#include "util/base/build-id.h"
#include "util/cmd/inject/build-ids.h"
#include "util/runtime/jit/elf.h"

struct jitted *jitted__new(const struct session *session, struct id_table *ids);
void jitted__delete(struct jitted *jitted);

/* Opens the jitdump that the mapping announces, if it does. */
int jitted__see_mapping(struct jitted *jitted, const struct mapping *mapping, const struct evsel *evsel,
                        const struct sample *trailer, struct error *err);

bool jitted__covers(const struct jitted *jitted, u32 pid);

/* The pid now belongs to another program. */
void jitted__forget(struct jitted *jitted, u32 pid);

/* Writes the files of the code that was loaded up to `time`, and appends their mapping records. */
int jitted__add_mappings(struct jitted *jitted, u64 time, struct outbuf *out, struct error *err);

/* Says so if the recording announced no jitdump. */
void jitted__warn(const struct jitted *jitted);
