/* The options and set-up that every command that reads samples and names them shares. */
#pragma once

#include "util/cli/command.h"
#include "util/machine/guest-kernel.h"
#include "util/session/session.h"

struct analysis {
	struct session_options session;
	struct dsos dsos;
	struct guest_kernel guest;
	char *symfs;
};

/* -f, --jobs, --symfs, -k and the like. */
extern const struct option analysis_option_table[];

/* For a struct session_options. The first is part of the table above; --weight is for those who sum samples up. */
extern const struct option switch_option_table[];
extern const struct option weight_option_table[];

/* Checks the options and completes them from the config. Call it once, before any session__open(). */
int analysis__prepare(struct analysis *analysis, const struct cli *cli, struct error *err);
struct session *analysis__open(struct analysis *analysis, const char *path, struct error *err);

/* Both, for a command that reads one recording. */
struct session *analysis__start(struct analysis *analysis, const struct cli *cli, const char *path, struct error *err);

/* Warns about each binary that was needed but had changed since it was recorded. */
void analysis__warn_about_changed_files(const struct analysis *analysis);

/* Warns if the kernel's symbols were needed and not found. */
void analysis__warn_about_kernel(const struct analysis *analysis);

/* At the end of a command. */
void analysis__free(struct analysis *analysis);

/* Warns about changed files, frees both and returns the exit status. A `status` of -1 stands for `err`. */
int analysis__finish(struct analysis *analysis, struct session *session, int status, const struct error *err);
