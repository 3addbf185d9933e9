/* Follows a perf map or a jitdump that may grow, or be written anew, between two looks. */
#pragma once

#include <sys/types.h>

#include "util/runtime/jit/dump.h"

/* Whose files count, and where that process keeps them. */
struct jit_owner {
	uid_t uid;
	bool trust_anyone;
	u64 started_at;      /* nanoseconds since the epoch: what was last written before that is another process's */
	pid_t inner_pid;     /* as the process sees it */
	int root_fd, tmp_fd; /* of its mount namespace; -1 when unknown */
};

/* Fails when the process is gone. */
bool jit_owner__inspect(struct jit_owner *owner, pid_t pid);
void jit_owner__close(struct jit_owner *owner);

/* Both return a descriptor of a regular file, or -1. */
int jit_owner__open_map(const struct jit_owner *owner);
int jit_owner__open(const struct jit_owner *owner, const char *path);

enum jit_refusal {
	JIT_ACCEPTED,
	JIT_FOREIGN,  /* it belongs to another user */
	JIT_STALE,    /* an earlier process left it; only what is written from now on counts */
	JIT_OVERLONG, /* a line or record has no end in sight; only those before it count */
};

/* A zeroed one is closed. */
struct jit_file {
	bool is_open;
	int fd;
	enum jit_format format;
	enum jit_refusal refusal;
	struct jit_log log;
	struct jit_dump dump;

	u64 modified_at; /* at the last look, in nanoseconds since the epoch */
	bool is_deleted;
	u64 offset;
	struct outbuf pending;
	const struct jit_function *unfinished; /* from a last line without a newline */
	u8 last_bytes[64];                     /* before `offset`: they differ when the file was written anew */
};

/* Takes ownership of `fd`, in place of any earlier one. The log stays. */
void jit_file__start(struct jit_file *file, enum jit_format format, int fd, const struct jit_owner *owner);

/* Appends what is new to the log. It may also replace the log's last function, if that came from half a line. */
void jit_file__poll(struct jit_file *file);

/* Keeps the log. */
void jit_file__close(struct jit_file *file);
void jit_file__free(struct jit_file *file);
