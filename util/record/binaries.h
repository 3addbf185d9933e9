/*
 * The binaries of a recording in progress. Each is taken hold of when it is mapped, since it may be deleted, rebuilt
 * or gone with its container by the end. Those that samples touch then go into the header and the cache.
 */
#pragma once

#include "util/machine/hits.h"

struct recorded_binary {
	bool stored;

	/* Of a file that is mapped rather than copied, to notice that it was overwritten in place. */
	u64 device, inode, modified_ns;
};

/* The root directory of a container, which stays reachable through `fd` after its processes have gone. */
struct root {
	int fd;
	u64 mount, inode;
};

struct binaries {
	struct dsos *dsos;
	VEC(struct recorded_binary) all; /* by DSO index */
	struct dso_hits hits;
	size_t copied_bytes;
	VEC(struct root) roots;   /* oldest first */
	struct hashmap sightings; /* of files whose mappings carry no build id, by device and inode */
	char *kallsyms;

	/* A JIT maps code by the thousand, and these spare a look at each. */
	u64 raw_inode; /* of the last memfd that held no binary */
	struct code_searches {
		u32 pid, count;
	} searches[256];
};

void binaries__free(struct binaries *binaries);

/*
 * Call it as early as possible for each executable mapping of a file, in any order. A mapping without a build id gets
 * a contents id. `latest_wall_ns` is a wall-clock time by which it was mapped, or zero.
 */
void binaries__take_hold(struct binaries *binaries, struct mapping *mapping, struct dso_identity *identity,
                         u64 latest_wall_ns);

/* Whether a mapping that looks like generated code is of a binary in a memfd. If so, it gets a contents id. */
bool binaries__find_in_memory(struct binaries *binaries, struct mapping *mapping);

/* mapping__find_moved_code(), where that is worth the time. */
char *binaries__find_moved_code(struct binaries *binaries, const struct mapping *mapping, struct mapping *moved);

/* The DSO of a mapping, ready to be described. */
struct dso *binaries__dso(struct binaries *binaries, const struct dso_identity *identity);

/* The ids of the kernel and the vDSO, which are known from the start. */
void describe_system_binaries(struct features *features);

/* Sets the features that identify the binaries, and forgets the hits, for the next file. */
void binaries__describe(struct binaries *binaries, bool all, bool with_table, bool fill_cache,
                        struct features *features);
