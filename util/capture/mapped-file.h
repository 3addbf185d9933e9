/* Reaches the file behind a live mapping, even if it was deleted or lies in another mount namespace. */
#pragma once

#include "util/event/records.h"

/*
 * A descriptor of a file that has the mapping's build id or, without one, its inode; or -1. `root_fd` is a directory
 * that the path is also tried in, or -1.
 */
int open_mapped_file(const struct mapping *mapping, int root_fd);

/* Its size is zero when the file has none. */
struct build_id build_id_of_fd(int fd);
bool is_elf_fd(int fd);
