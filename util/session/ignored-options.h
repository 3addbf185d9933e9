/* The options that have no effect on the recording at hand. */
#pragma once

#include "util/cli/ignored-options.h"
#include "util/session/session.h"

/* For after the run, because a stream names its events only as it goes. */
void session__warn_about_ignored(const struct session *session, struct cli *cli);
