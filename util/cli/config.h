/* Config files: "[section]" lines followed by "name = value" lines. Names ignore case. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

#define SYSTEM_CONFIG_PATH "/etc/perfconfig"

struct config_entry {
	char *name; /* section.name, in lower case */
	char *value;
};

struct config {
	VEC(struct config_entry) entries;
};

/* Loads the file that PERF_CONFIG names, or else the system's file and then the user's. */
int config__load(struct config *config, struct error *err);

/* A missing file is an empty one. Later values replace earlier ones. */
int config__load_file(struct config *config, const char *path, struct error *err);
int config__parse(struct config *config, const char *text, const char *path, struct error *err);
void config__free(struct config *config);

const char *config__get(const struct config *config, const char *name);
bool config__get_bool(const struct config *config, const char *name, bool fallback);

/* PERF_CONFIG or ~/.perfconfig; NULL when there is no home. The caller frees it. */
char *config__user_path(void);

/* Sets one variable in a file, and keeps the rest of the file as it is. */
int config__store(const char *path, const char *name, const char *value, struct error *err);
