/*
 * An archive is a slice of the build-id cache, so that tar can unpack it there: NAME/ID/PART for each file, and the
 * link to each folder. A recording, if there is one, lies at the top.
 */
#pragma once

#include "util/session/binaries.h"

struct archive_request {
	const char *output;
	const binary_vec *binaries;
	const char *recording; /* to add; may be NULL */
	int threads;
};

/* Those that the recording's samples touch. If none is `named`: those listed on stdin, or else the default one's. */
int archive__choose_binaries(const char *named, const struct session_options *options, struct dsos *dsos,
                             binary_vec *binaries, struct error *err);

/* Binaries that cannot be found are named in `err` and make the result 1; the archive then holds the others. */
int archive__write(const struct archive_request *request, struct error *err);

/*
 * Fills the cache, and puts a recording in the current folder. Nothing that exists is replaced. `force` lifts the
 * limit on the unpacked size.
 */
int archive__unpack(const char *path, const char *cache, bool force, struct error *err);
