#include "util/capture/heap.h"

#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "arch/arch.h"
#include "util/base/file.h"
#include "util/base/text.h"
#include "util/event/heap.h"
#include "util/symbol/elf-file.h"

/* Bounds on a sample without its copy of the stack, and on one without any stack. */
#define ALLOCATION_RECORD_SIZE 1536
#define FREE_RECORD_SIZE 384

#define MOST_INTERPRETERS 4

static const char library_bytes[] =
#include "heap-library.inc"
	;

/* NULL unless it is a script. */
static char *interpreter_of(const char *path)
{
	auto_close const int fd = open_regular(path);
	char line[256] = "";

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 2 || !starts_with(line, "#!"))
		return NULL;

	const char *name = line + 2 + strspn(line + 2, " \t");

	return xstrndup(name, strcspn(name, " \t\n"));
}

static bool has_loader(const struct elf_file *file)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_INTERP)
			return true;
	}
	return false;
}

static bool exports(const struct elf_file *file, const char *name)
{
	auto_struct(symtab) symtab = { 0 };

	elf_file__read_symbols(file, true, &symtab);
	return symtab__find_by_name(&symtab, name);
}

static const char *find_obstacle(const struct elf_file *file)
{
	if (elf_file__section(file, ".go.buildinfo", NULL) && !has_loader(file))
		return "it is a static Go program, which has a heap of its own. Use Go's runtime/pprof";
	if (!has_loader(file) && !elf_file__mentions(file, "_rtld_global"))
		return "it is linked statically. Link it dynamically, or see what touches new memory with -e "
		       "page-faults -g";
	if (file->header.e_ident[EI_CLASS] != ELFCLASS64)
		return "it is a 32-bit program. Build it for 64 bits";
	if (grants_privileges(file->path))
		return "it is setuid or setgid, or has capabilities. Run a plain copy";
	if (elf_file__mentions(file, "__asan_init") || elf_file__mentions(file, "__tsan_init") ||
	    elf_file__mentions(file, "__msan_init"))
		return "a sanitizer has taken over its allocator. Build it without -fsanitize";
	if (elf_file__mentions(file, "malloc") && exports(file, "malloc"))
		return "it has an allocator built in. Link that as a shared library, or use the C library's";
	return NULL;
}

/* A program that cannot be run is the workload's to explain. */
static int check_program(const char *name, struct error *err)
{
	auto_free char *path = find_program(name);

	for (int i = 0; path && i < MOST_INTERPRETERS; i++) {
		char *interpreter = interpreter_of(path);

		if (!interpreter)
			break;
		free(path);
		path = interpreter;
	}

	auto_ptr(elf_file) file = path ? elf_file__open(path) : NULL;
	const char *obstacle = file ? find_obstacle(file) : NULL;

	if (obstacle)
		return error__set(err, "--heap cannot see what %s allocates: %s.", path, obstacle);
	if (file && elf_file__section(file, ".go.buildinfo", NULL))
		pr_warning("%s is a Go program, so --heap sees only what its C code allocates.", path);
	return 0;
}

/* In a user namespace, the system's folders belong to an id that is not mapped. */
static bool owns_root(uid_t user)
{
	struct stat status;

	return !stat("/", &status) && status.st_uid == user;
}

/* Whoever can rename a folder on the way can put another in its place. */
static bool is_safe_way(const char *real)
{
	auto_free char *folder = xstrdup(real);
	struct stat status;

	for (char *end = folder + strlen(folder); end > folder; end = strrchr(folder, '/')) {
		*end = '\0';
		if (lstat(folder, &status) ||
		    (status.st_uid && status.st_uid != geteuid() && !owns_root(status.st_uid)) ||
		    ((status.st_mode & 022) && !(status.st_mode & S_ISVTX)))
			return false;
	}
	return true;
}

/*
 * The file stays, in a folder that only this user can write. A process that outlives the recording still has it in
 * LD_PRELOAD, and would load whatever another user put in its place.
 */
static char *install_in(const char *parent)
{
	const size_t size = sizeof(library_bytes) - 1;
	auto_free char *real = parent ? realpath(parent, NULL) : NULL;
	auto_free char *folder = real ? xasprintf("%s/perf-heap-%u", real, geteuid()) : NULL;
	struct statvfs system;
	struct stat status;
	size_t found_size = 0;

	if (!folder || strpbrk(folder, " :$") || !is_safe_way(real) || statvfs(real, &system) ||
	    (system.f_flag & ST_NOEXEC) || (mkdir(folder, 0755) && errno != EEXIST) || lstat(folder, &status) ||
	    !S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & 022) || chmod(folder, 0755))
		return NULL;

	char *path = xasprintf("%s/%016" PRIx64 ".so", folder, hash_bytes(library_bytes, size));
	auto_free char *found = read_file(path, &found_size);

	if ((found && found_size == size && !memcmp(found, library_bytes, size)) ||
	    (!replace_file(path, library_bytes, size, 0644) && !chmod(path, 0644)))
		return path;
	free(path);
	return NULL;
}

/* Returns the segment's id, or -1. It is gone with its last user. */
static int share_pacing(struct heap_preload *preload)
{
	const int segment = shmget(IPC_PRIVATE, sizeof(*preload->pacing), 0600);
	struct heap_pacing *pacing = segment < 0 ? (void *)-1 : shmat(segment, NULL, 0);

	if (segment >= 0)
		shmctl(segment, IPC_RMID, NULL);
	if (pacing == (void *)-1)
		return -1;
	pacing->cookie = hash_pair(monotonic_ns(), (u64)getpid());
	preload->pacing = pacing;
	return segment;
}

static void make_environment(struct heap_preload *preload, u64 interval, int segment)
{
	string_vec *environment = &preload->environment;
	const char *others = getenv("LD_PRELOAD");

	for (char **variable = environ; *variable; variable++) {
		if (!starts_with(*variable, "LD_PRELOAD=") && !starts_with(*variable, HEAP_VARIABLE "="))
			vec_push(environment, xstrdup(*variable));
	}
	vec_push(environment, xasprintf("LD_PRELOAD=%s%s%s", preload->library, others ? ":" : "", others ?: ""));
	vec_push(environment, xasprintf(HEAP_VARIABLE "=%" PRIu64 ",%d,%" PRIu64, interval, segment,
	                                preload->pacing ? preload->pacing->cookie : 0));

	/* CPython would take its small objects from arenas that it maps itself. */
	if (!getenv("PYTHONMALLOC"))
		vec_push(environment, xstrdup("PYTHONMALLOC=malloc"));
	vec_push(environment, NULL);
}

int heap_preload__init(struct heap_preload *preload, const char *program, u64 interval, struct error *err)
{
	const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };

	if (!arch__find(NULL) || sizeof(void *) != sizeof(u64))
		return error__set(err, "--heap works only on x86-64 and arm64.");
	if (check_program(program, err))
		return -1;
	for (size_t i = 0; !preload->library && i < ARRAY_SIZE(parents); i++)
		preload->library = install_in(parents[i]);
	if (!preload->library)
		return error__set(
			err, "--heap has no place for its library. Set TMPDIR to a folder that only you can write, "
			     "that is not mounted noexec and has no space or colon in its path.");
	make_environment(preload, interval, share_pacing(preload));
	return 0;
}

void heap_preload__free(struct heap_preload *preload)
{
	if (preload->pacing) {
		__atomic_store_n(&preload->pacing->room, 0, __ATOMIC_RELAXED);
		shmdt(preload->pacing);
	}
	free(preload->library);
	string_vec__free(&preload->environment);
}

void heap_preload__begin_drain(struct heap_preload *preload, const struct capture *capture)
{
	for (size_t i = 0; preload->pacing && i < capture->cpus.count; i++) {
		const int ring = capture->cpus.items[i].cpu % HEAP_RINGS;

		preload->sent[ring] = __atomic_load_n(&preload->pacing->rings[ring].sent, __ATOMIC_RELAXED);
	}
}

/* Half a ring is past the mark at which the kernel wakes the recorder, and leaves room for the other records. */
void heap_preload__end_drain(struct heap_preload *preload, const struct capture *capture, bool paces)
{
	struct heap_pacing *pacing = preload->pacing;

	if (!pacing)
		return;
	evlist_for_each(evsel, capture->evlist) {
		if (evsel__is_heap_live(evsel) && !pacing->allocation_cost) {
			pacing->allocation_cost = ALLOCATION_RECORD_SIZE + evsel->attr.sample_stack_user;
			pacing->free_cost = FREE_RECORD_SIZE;
		}
	}
	vec_for_each(rings, &capture->cpus)
		__atomic_store_n(&pacing->rings[rings->cpu % HEAP_RINGS].drained,
		                 preload->sent[rings->cpu % HEAP_RINGS], __ATOMIC_RELAXED);
	__atomic_store_n(&pacing->room, paces ? capture->ring_size / 2 : 0, __ATOMIC_RELAXED);
}

static void add_event(struct evlist *evlist, const char *name, u64 word, bool copies_stacks)
{
	struct evsel *evsel = evlist__add(evlist);

	evsel->name = xstrdup(name);
	evsel->attr = (struct perf_event_attr){
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = word,
		.bp_len = HW_BREAKPOINT_LEN_8,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
		               PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = BIT(HEAP_REGISTER_COUNT) - 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	evsel->request.period = evsel->request.privilege = true;

	/* Pacing makes room for whole copies at any rate. */
	if (copies_stacks)
		evsel->request.call_graph = xasprintf("dwarf,%d", LARGEST_STACK_COPY);
}

void evlist__add_heap_events(struct evlist *evlist, bool copies_stacks)
{
	add_event(evlist, HEAP_ALLOCATED_EVENT, HEAP_ALLOCATED_WORD, copies_stacks);
	add_event(evlist, HEAP_LIVE_EVENT, HEAP_FREED_WORD, copies_stacks);
}
