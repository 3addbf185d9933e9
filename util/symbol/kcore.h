/* The running kernel's memory, through /proc/kcore. A zeroed one is closed. */
#pragma once

#include "util/base/error.h"
#include "util/symbol/elf-file.h"

struct kcore {
	bool is_open;
	int fd;
	u16 machine;
	VEC(struct elf_segment) segments;
	struct symtab symbols; /* of the kernel itself, where it is now */
	u64 text, stext;       /* the symbols that recordings are anchored at, which the table drops as aliases */
	char *symbol_text;
};

int kcore__open(struct kcore *kcore, struct error *err);

/* The kernel's own code as a small file of that kind, and the way to read such a file. It has no `symbols`. */
struct outbuf;
int kcore__copy_code(struct outbuf *copy, struct error *err);
bool kcore__open_copy(struct kcore *kcore, const char *path);

void kcore__close(struct kcore *kcore);
int kcore__read(const struct kcore *kcore, u64 address, void *bytes, size_t size, struct error *err);
