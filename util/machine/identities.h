/* Works out which DSO a mapping record means, from the record and from what the header says about files. */
#pragma once

#include "util/data/header.h"
#include "util/symbol/dso.h"

/* An entry of FEATURE_FILE_IDENTITIES: the id of a file whose mapping records carry none. Its path follows it. */
struct file_identity {
	u64 since; /* the time of the first mapping that it holds for */
	u64 inode, inode_generation;
	u32 major, minor;
	struct build_id id;
	bool id_is_checksum;
};

void file_identity__put(const struct file_identity *file, const char *path, struct outbuf *out);

struct identities {
	const struct header *header;
	u64 recording;
	struct interner paths;
	struct hashmap build_ids; /* path to its place in header->build_ids, plus one */
	size_t build_ids_seen;
	struct hashmap newest_file; /* path and inode to a place in `files`, plus one */
	VEC(struct known_file) files;
	char path[32];
};

void identities__init(struct identities *identities, const struct header *header);
void identities__free(struct identities *identities);

/* False for a mapping that names no DSO. The strings are valid until the next call. */
bool identities__of_mapping(struct identities *identities, const struct mapping *mapping, u64 time,
                            struct dso_identity *identity);

/* The id that the header's table gives for a path; its size is zero when there is none. */
struct build_id identities__listed_id(struct identities *identities, const char *path);
