/* Loads the programs and maps of one NAME.bpf.c into the kernel. Both go by their names in that file. */
#pragma once

#include "util/base/error.h"
#include "util/base/vec.h"

/*
 * `settings` become the file's SETTINGS, if it has any. `programs` are those to load, up to a NULL; or NULL for all.
 * Fails where BPF is missing, left out or not permitted. Nothing runs yet.
 */
struct bpf_loader *bpf_loader__new(const char *name, const void *settings, size_t size, const char *const *programs,
                                   struct error *err);
int bpf_loader__set(struct bpf_loader *loader, const char *map, const void *key, const void *value, struct error *err);
void bpf_loader__unset(struct bpf_loader *loader, const char *map, const void *key);

/* For one map that is a ring. bpf_loader__read_ring() passes on what has come, and does not wait. */
typedef int bpf_message_fn(void *context, void *bytes, size_t size);
int bpf_loader__open_ring(struct bpf_loader *loader, const char *map, bpf_message_fn *take, void *context,
                          struct error *err);
void bpf_loader__read_ring(struct bpf_loader *loader);

/* Its descriptor, which stays the loader's. */
int bpf_loader__program(const struct bpf_loader *loader, const char *program);

/* Runs a program at a raw tracepoint, or at each sample of a perf event, which the loader then holds open. */
int bpf_loader__attach(struct bpf_loader *loader, const char *program, const char *tracepoint, struct error *err);
int bpf_loader__attach_to_event(struct bpf_loader *loader, const char *program, int fd, struct error *err);

/* Those of the attachments, which are slow to close. */
void bpf_loader__add_descriptors(const struct bpf_loader *loader, int_vec *fds);
void bpf_loader__delete(struct bpf_loader *loader);
