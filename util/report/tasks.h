/* report --tasks and --mmaps. */
#pragma once

#include "util/session/session.h"

/* Runs the session, and lists its threads under their parents; with `with_maps`, each process's last mappings too. */
int tasks__format(struct session *session, bool with_maps, struct outbuf *out, struct error *err);
