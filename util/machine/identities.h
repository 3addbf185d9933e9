/* Works out which DSO a mapping record means, from the record and from what the header says about files. */
#pragma once

#include "util/perf-data/header.h"
#include "util/symbol/dso.h"

struct identities {
	const struct header *header;
	u64 recording;
	struct interner paths;
	struct hashmap build_ids; /* path to its place in header->build_ids, plus one */
	size_t build_ids_seen;
	char path[32];
};

void identities__init(struct identities *identities, const struct header *header);
void identities__free(struct identities *identities);

/* False for a mapping that names no DSO. The strings are valid until the next call. */
bool identities__of_mapping(struct identities *identities, const struct mapping *mapping,
                            struct dso_identity *identity);

/* The id that the header's table gives for a path; its size is zero when there is none. */
struct build_id identities__listed_id(struct identities *identities, const char *path);
