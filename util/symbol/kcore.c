#include "util/symbol/kcore.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>

#include "util/base/file.h"
#include "util/base/outbuf.h"
#include "util/symbol/kallsyms.h"

#define KCORE "/proc/kcore"

/* The file cannot be mapped, and is always in the host's own format, so libelf is of no help. */
static int read_segments(struct kcore *kcore)
{
	ElfW(Ehdr) header;

	if (pread_all(kcore->fd, &header, sizeof(header), 0))
		return -1;
	kcore->machine = header.e_machine;
	kcore->text = header.e_entry;
	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) program;

		if (pread_all(kcore->fd, &program, sizeof(program), header.e_phoff + i * header.e_phentsize))
			return -1;
		if (program.p_type == PT_LOAD)
			vec_push(&kcore->segments, (struct elf_segment){ .offset = program.p_offset,
			                                                 .address = program.p_vaddr,
			                                                 .size = program.p_filesz });
	}
	return 0;
}

static int read_symbols(struct kcore *kcore, struct error *err)
{
	size_t size;

	kcore->symbol_text = read_file(RUNNING_KALLSYMS, &size);
	kcore->stext = kcore->symbol_text ? kallsyms__address_of(kcore->symbol_text, "_stext") : 0;
	if (!kcore->stext)
		return error__set(err, "kernel.kptr_restrict hides the addresses in " KCORE ". Set that sysctl to 0.");
	kcore->text = kallsyms__address_of(kcore->symbol_text, "_text");
	kallsyms__parse(kcore->symbol_text, size, NULL, &kcore->symbols);
	symtab__finish(&kcore->symbols);
	return 0;
}

int kcore__open(struct kcore *kcore, struct error *err)
{
	if (kcore->is_open)
		return 0;
	kcore->fd = open(KCORE, O_RDONLY | O_CLOEXEC);
	if (kcore->fd < 0 && errno == ENOENT)
		return error__set(err, "this kernel has no " KCORE ".");
	if (kcore->fd < 0 && (errno == EACCES || errno == EPERM))
		return error__set(err, "only root may read " KCORE ", on a kernel that is not locked down.");
	kcore->is_open = kcore->fd >= 0;
	if (!kcore->is_open || read_segments(kcore)) {
		error__format_errno(err, "cannot read " KCORE);
		error__append(err, ".");
	} else if (!read_symbols(kcore, err)) {
		return 0;
	}
	kcore__close(kcore);
	return -1;
}

int kcore__copy_code(struct outbuf *copy, struct error *err)
{
	struct kcore kcore = { 0 };
	ElfW(Ehdr) header;

	if (kcore__open(&kcore, err))
		return -1;

	/* Parsing has taken the text apart. */
	auto_free char *symbols = read_file(RUNNING_KALLSYMS, NULL);
	const u64 end = symbols ? kallsyms__address_of(symbols, "_etext") : 0,
		  size = MAX(end, kcore.stext) - kcore.stext;
	const ElfW(Phdr) code = { .p_type = PT_LOAD,
		                  .p_flags = PF_R | PF_X,
		                  .p_offset = sizeof(header) + sizeof(code),
		                  .p_vaddr = kcore.stext,
		                  .p_filesz = size,
		                  .p_memsz = size };
	int result = size && !pread_all(kcore.fd, &header, sizeof(header), 0)
	                     ? 0
	                     : error__set(err, "cannot find the kernel's code in " KCORE ".");

	if (!result) {
		header.e_entry = kcore.text;
		header.e_phoff = sizeof(header);
		header.e_phnum = 1;
		outbuf__put(copy, &header, sizeof(header));
		outbuf__put(copy, &code, sizeof(code));
		result = kcore__read(&kcore, kcore.stext, outbuf__reserve(copy, size), size, err);
		copy->size += size;
	}
	kcore__close(&kcore);
	return result;
}

bool kcore__open_copy(struct kcore *kcore, const char *path)
{
	kcore->fd = open_regular(path);
	kcore->is_open = kcore->fd >= 0;
	if (!kcore->is_open || read_segments(kcore) || kcore->segments.count != 1) {
		kcore__close(kcore);
		return false;
	}
	kcore->stext = kcore->segments.items[0].address;
	return true;
}

void kcore__close(struct kcore *kcore)
{
	if (kcore->is_open)
		close(kcore->fd);
	vec_free(&kcore->segments);
	symtab__free(&kcore->symbols);
	free(kcore->symbol_text);
	*kcore = (struct kcore){ 0 };
}

int kcore__read(const struct kcore *kcore, u64 address, void *bytes, size_t size, struct error *err)
{
	vec_for_each(segment, &kcore->segments) {
		const u64 offset = address - segment->address;

		if (offset < segment->size && !pread_all(kcore->fd, bytes, size, segment->offset + offset))
			return 0;
	}
	return error__set(err, KCORE " has nothing at %#" PRIx64 ".", address);
}
