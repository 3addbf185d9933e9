/* The sampled instructions of each function, which a profile keeps when profile_options.addresses is set. */
#pragma once

#include "util/profile/stacks.h"
#include "util/symbol/symtab.h"

struct hit {
	const struct symbol *symbol;
	u32 series;
	u32 offset; /* from the symbol's start */
	struct weight weight;
	u64 shared_key; /* of its location, if that stands for several symbols */
	bool is_call;   /* so the offset may lie inside its instruction */
};

struct hits {
	VEC(struct hit) all;

	/* (symbol, series and offset) to a place in `all`, plus one. Once finished: (symbol, series) to the first. */
	struct hashmap places;
};

void hits__add(struct hits *hits, const struct hit *hit);
void hits__finish(struct hits *hits);
void hits__free(struct hits *hits);

struct profile;

/* The hits of a finished profile in one function, by rising offset. They are valid until the profile changes. */
const struct hit *profile__hits(const struct profile *profile, u32 series, const struct symbol *symbol, size_t *count);
void profile__prefetch_hits(const struct profile *profile, u32 series, const struct symbol *symbol);
