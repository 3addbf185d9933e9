/* What a probe reads at each of its sites. */
#pragma once

#include "util/cmd/probe/fetch.h"

/* Appends the parameters and locals at a site: from DWARF or, at the entry of a kernel function, from BTF. */
int probe_site__variables(const struct probe_site *site, struct probe_target *target, variable_vec *variables,
                          struct error *err);

/* Fills one vector for each site. An argument that only some sites lack is left out there, with a warning. */
int fetch_arguments(fetch_vec *fetches, const probe_sites *sites, struct probe_target *target,
                    const struct probe_request *request, struct arena *arena, struct error *err);

/* As FUNCTION+OFFSET. */
void probe_site__format(const struct probe_site *site, const struct probe_target *target, struct outbuf *out);

/* `text` with an underscore for each run of other characters, cut to its last `limit`. */
const char *make_identifier(const char *text, size_t limit, struct arena *arena);
