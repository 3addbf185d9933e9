/*
 * The binaries of a recording in progress. Each is taken hold of when it is mapped, since it may be deleted, rebuilt
 * or gone with its container by the end. Those that samples touch then go into the header and the cache.
 */
#pragma once

#include "util/machine/machine.h"

struct binary {
	bool hit, stored;

	/* Of a file that is mapped rather than copied, to notice that it was overwritten in place. */
	u64 device, inode, modified_ns;
};

struct binaries {
	struct dsos *dsos;
	VEC(struct binary) all; /* by DSO index */
	struct map_cache maps;
	size_t copied_bytes;
	int_vec roots; /* descriptors of the root directories of other mount namespaces */
	struct hashmap seen_namespaces;

	/* Files whose mapping records carry no build id. */
	struct hashmap unidentified; /* (device, inode) to a struct sighting */
	struct outbuf file_identities;
	u32 generation; /* counts the output files */

	char *kallsyms;
};

void binaries__free(struct binaries *binaries);

/* For the machine's identify_mapping hook. `latest_wall_ns` is a wall-clock time by which it was mapped, or zero. */
struct dso *binaries__take_hold(struct binaries *binaries, const struct mapping *mapping, u64 time, u64 latest_wall_ns,
                                struct dso_identity *identity);

static inline void binaries__mark(struct binaries *binaries, const struct maps *maps, u64 address)
{
	const struct map *map = map_cache__find(&binaries->maps, maps, address);

	if (map && likely(map->dso->index < binaries->all.count))
		binaries->all.items[map->dso->index].hit = true;
}

/* The ids of the kernel and the vDSO, which are known from the start. */
void describe_system_binaries(struct features *features);

/* Sets the features that identify the binaries, and forgets the hits, for the next file. */
void binaries__describe(struct binaries *binaries, bool all, bool with_table, bool fill_cache,
                        struct features *features);

/* For a mapping that is synthesized into a new file: notes the identity of a DSO that no build id names. */
void binaries__restate(struct binaries *binaries, const struct dso *dso);
