/* Python scripts with upstream's handler interface: `script -s` and `script -g`. */
#pragma once

#include "util/script/script.h"

/*
 * Passes the recording to the script's handlers. `arguments` ends with NULL. Returns the script's exit status, or -1.
 * Of `options`, only the filter and the choices about call chains apply.
 */
int python_script__run(struct session *session, const char *path, char *const *arguments,
                       const struct script_options *options, struct error *err);

/* Writes a script with a handler for each event of the recording. A file that is in the way becomes PATH.old. */
int python_script__generate(struct session *session, const char *path, struct error *err);
