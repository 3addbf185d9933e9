/*
 * The build ids of inject's output: the input's, and those of the binaries that are still as they were recorded.
 * The table goes by path, so a second binary at one path gets its id in its mapping records instead.
 */
#pragma once

#include "util/session/binaries.h"

struct id_table {
	struct session *session;
	struct outbuf *pipe; /* takes each entry at once; NULL when they go into a file's header */
	bool adds_hit, adds_all;
	bool marks_all; /* every mapping's record gets its id */
	VEC(struct build_id_entry) known;

	VEC(struct build_id_entry) entries;
	size_t taken; /* of the input's entries */
	struct interner paths;
	VEC(struct path_state) states; /* by path */
	struct dso_hits hits;
	char *kallsyms;
	bool cache_failed;
};

/* The ids that the user gives for some paths: "ID PATH,ID PATH", where "file://PATH" stands for a file's lines. */
int id_table__add_known(struct id_table *table, const char *list, struct error *err);

/* Carries over the entries that the input has gained. */
void id_table__take_input(struct id_table *table);

/* Call these before the record is copied. A mapping's record must be given the id that comes back, if any. */
struct build_id id_table__mapping(struct id_table *table, const struct mapping *mapping, struct dso *dso);
void id_table__sample(struct id_table *table, struct resolver *resolver, const struct event *event,
                      const struct sample *sample);
void id_table__deferred_chain(struct id_table *table, const struct event *event);

/* For a file that inject made. */
void id_table__add_file(struct id_table *table, const char *path, const struct build_id *id);

void id_table__describe(const struct id_table *table, struct features *features);
void id_table__free(struct id_table *table);

void mmap2_record__set_build_id(struct mmap2_record *record, const struct build_id *id);
