/* Lists of binaries, and their form as text. */
#pragma once

#include "util/base/error.h"
#include "util/base/outbuf.h"
#include "util/symbol/dso.h"

struct listed_binary {
	struct dso *dso;
	const char *path; /* as listed: upstream may give the kernel the path of its vmlinux */
	bool hit;
};

/* Its strings and DSOs belong to the `struct dsos` that it was filled from. */
typedef VEC(struct listed_binary) binary_vec;

/* One that only an id and a path describe. */
struct listed_binary listed_binary(struct dsos *dsos, const struct build_id *id, const char *path);

/* A line for each distinct build id and path. */
void binaries__format(const binary_vec *binaries, struct outbuf *out);
void binaries__format_line(const struct build_id *id, const char *path, struct outbuf *out);

/* Reads what binaries__format() or upstream wrote. `text` is cut up in place. */
int binaries__parse(binary_vec *binaries, char *text, struct dsos *dsos, struct error *err);

static inline bool binary__has_build_id(const struct listed_binary *binary)
{
	return binary->dso->identity.build_id.size && !binary->dso->identity.id_is_checksum;
}

/* Whether the two have the same set of build ids. */
bool binaries__same_ids(const binary_vec *a, const binary_vec *b);
