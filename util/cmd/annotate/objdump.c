#include "util/cmd/annotate/objdump.h"

#include <elf.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "util/base/file.h"
#include "util/base/text.h"

#define SECTION_NAMES "\0.text\0.shstrtab"

/* For code that has no file of its own at its addresses: the kernel's, a module's or a JIT's. */
static int write_as_elf(int fd, const struct code *code, u64 start)
{
	const struct {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		char names[ALIGN_UP(sizeof(SECTION_NAMES), 8)];
	} head = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
		                         BYTE_ORDER == LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB, EV_CURRENT },
		            .e_type = ET_EXEC,
		            .e_machine = code->machine,
		            .e_version = EV_CURRENT,
		            .e_shoff = sizeof(Elf64_Ehdr),
		            .e_ehsize = sizeof(Elf64_Ehdr),
		            .e_shentsize = sizeof(Elf64_Shdr),
		            .e_shnum = 3,
		            .e_shstrndx = 2 },
		.sections[1] = { .sh_name = 1,
		                 .sh_type = SHT_PROGBITS,
		                 .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
		                 .sh_addr = start,
		                 .sh_offset = sizeof(head),
		                 .sh_size = code->size },
		.sections[2] = { .sh_name = sizeof("\0.text"),
		                 .sh_type = SHT_STRTAB,
		                 .sh_offset = sizeof(head.header) + sizeof(head.sections),
		                 .sh_size = sizeof(SECTION_NAMES) },
		.names = SECTION_NAMES,
	};

	return write_all(fd, &head, sizeof(head)) ?: write_all(fd, code->bytes, code->size);
}

/* The file is its stdin, so no name from a recording reaches its command line. Returns what it printed, or NULL. */
static char *run(const char *const *words, int input_fd, struct error *err)
{
	auto_close const int output_fd = memfd_create("objdump", MFD_CLOEXEC);
	posix_spawn_file_actions_t actions;
	int status = 0;
	pid_t pid;

	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);

	const int code = posix_spawnp(&pid, *words, &actions, NULL, (char *const *)words, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (code) {
		error__format(err, code, "cannot run %s: %s. Install it, or leave out --objdump.", *words,
		              strerror(code));
		return NULL;
	}
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	lseek(output_fd, 0, SEEK_SET);

	char *text = read_fd(output_fd, NULL);

	if (text && !status)
		return text;
	error__format(err, 0, "%s failed: %.500s\nName an objdump for this processor, or leave out --objdump.", *words,
	              text ? trim(text) : "");
	free(text);
	return NULL;
}

/* "  1139:\tmov    %rsp,%rbp". LLVM has a tab after the mnemonic too. */
static void read_line(spelled_instructions *instructions, char *line, u64 start, u32 size, struct arena *arena)
{
	char *text;
	const u64 offset = strtoull(line, &text, 16) - start;
	auto_outbuf struct outbuf spelled = { 0 };

	if (text == line || *text != ':' || offset >= size ||
	    (instructions->count ? offset <= vec_last(instructions)->offset : offset))
		return;
	text = trim(text + 1);
	outbuf__put_name(&spelled, strsep(&text, "\t"));
	while (text) {
		outbuf__fill(&spelled, ' ', MAX(1, 7 - (s64)spelled.size));
		outbuf__put_name(&spelled, strsep(&text, "\t"));
	}
	vec_push(instructions,
	         (struct spelled_instruction){ (u32)offset, arena__strdup(arena, outbuf__string(&spelled)) });
}

int objdump__read(spelled_instructions *instructions, const char *program, bool intel_syntax, const struct code *code,
                  u64 start, bool is_in_file, struct arena *arena, struct error *err)
{
	auto_free char *from = xasprintf("--start-address=%#" PRIx64, start);
	auto_free char *to = xasprintf("--stop-address=%#" PRIx64, start + code->size);
	const bool is_intel = intel_syntax && (code->machine == EM_X86_64 || code->machine == EM_386);
	const char *const words[] = { program, "-d", "-z",         "--no-show-raw-insn",
		                      from,    to,   "/dev/stdin", is_intel ? "-Mintel" : NULL,
		                      NULL };
	auto_close const int fd = is_in_file ? open_regular(code->origin) : memfd_create("code", MFD_CLOEXEC);

	if (fd < 0 || (!is_in_file && write_as_elf(fd, code, start)))
		return error__errno(err, "cannot hand its code to %s", program);

	auto_free char *text = run(words, fd, err);
	char *rest = text;

	for (char *line; (line = next_line(&rest));)
		read_line(instructions, line, start, code->size, arena);
	if (text && !instructions->count)
		return error__set(err, "%s printed none of its instructions. Name an objdump for this processor.",
		                  program);
	return text ? 0 : -1;
}
