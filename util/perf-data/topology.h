/* Where each CPU lies: on this machine, or on that of a recording. */
#pragma once

#include "util/perf-data/header.h"

struct cpu_place {
	u32 socket, die, core, node;
};

/* By CPU number. */
typedef VEC(struct cpu_place) cpu_places;

void topology__read(cpu_places *places);

/* Adds the sockets, dies and cores of the running machine, if sysfs tells of them. */
void features__describe_cpus(struct features *features);

/* Leaves `places` empty when the recording has no topology. */
void topology__load(cpu_places *places, const struct header *header);

/* For --header -I: where the CPUs lie, and their caches. */
void header__format_cpus(const struct header *header, struct outbuf *out);

static inline struct cpu_place topology__place(const cpu_places *places, int cpu)
{
	return (size_t)cpu < places->count ? places->items[cpu] : (struct cpu_place){ 0 };
}

static inline bool share_die(struct cpu_place a, struct cpu_place b)
{
	return a.socket == b.socket && a.die == b.die;
}
