#include "util/resolve/library-code.h"

#include <fnmatch.h>

#include "util/base/text.h"

#define LIBRARIES                                                                                                      \
	"libc.so* libc-2.* libc.musl* ld-linux* ld-2.* ld-musl* libpthread* librt[.-]* libm[.-]* libdl[.-]* "          \
	"libresolv* libnss_* libstdc++* libc++* libgcc_s* libatomic* libgfortran* libgomp* libomp* libstd-* "          \
	"libaio* liburing* lib[atlm]san* libjemalloc* libtcmalloc* \\[vdso*"

#define RUNTIMES                                                                                                       \
	"python python[23]* libpython* java libjvm.so libjava.so libjli.so libnio.so libnet.so node nodejs libnode* "  \
	"libuv* libcoreclr.so libSystem.*.so ruby libruby* perl libperl*"

/* From C++'s headers, Abseil, and Go's library. */
#define LINKED_FUNCTIONS                                                                                               \
	"std::* __gnu_cxx::* __cxxabiv1::* __gthread_* __glibcxx_rwlock* __libcpp_* __cxa_guard_* absl::* "            \
	"runtime[./]* syscall.* internal/* os[./]* sync[./]* time.* net.* io.* bufio.* fmt.*"

/* Those with "as" are for a type parameter, as in <&mut W as core::fmt::Write>::write_str. */
#define RUST_FUNCTIONS                                                                                                 \
	"std::* core::* alloc::* dyn?core::* __rust* lock_api::* parking_lot* [A-Z]?as?std::* [A-Z]?as?core::* "       \
	"[A-Z]?as?alloc::*"

/* Of the C library and OpenMP's, without the underscores in front. */
#define LOCKING_FUNCTIONS                                                                                              \
	"futex* do_futex* lll_* pthread_* sem_* new_sem_* mtx_* cnd_* timedwait* condvar_* syscall syscall[_@]* "      \
	"internal_syscall* gomp_*"

#define OTHER_LIBC_FUNCTIONS                                                                                           \
	"_* thrd_* start_thread clone clone3 *nanosleep usleep sleep pause sigsuspend sig*wait* read readv pread* "    \
	"write writev pwrite* new_do_write open open64 openat* close fsync fdatasync sync flock fcntl* lockf* "        \
	"ioctl poll ppoll select pselect epoll_* recv recvfrom recvmsg send sendto sendmsg sendfile* accept "          \
	"accept4 connect wait wait[34] waitpid waitid system do_system fork vfork fgets fgetc getc getchar "           \
	"getline getdelim fread fwrite fputs fputc puts fflush fclose printf fprintf vfprintf scanf fscanf "           \
	"malloc calloc realloc free memcpy memmove memset"

#define JAVA_LOCKING_METHODS "*java?util?concurrent?locks?* *internal?misc?Unsafe*park*"

const char *const futex_kind_names[FUTEX_KIND_COUNT] = {
	"other", "condition", "semaphore", "join", "barrier", "park",
	"mutex", "pi-mutex",  "rwlock",    "once", "monitor", "gil",
};

static const struct futex_rule rules[] = {
	{ "*lll_lock_wait*", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*pthread_mutex_*lock*", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*pthread_rwlock_*lock*", FUTEX_KIND_RWLOCK, WORDS_OF_GLIBC_RWLOCK },
	{ "*pthread_cond_*wait*", FUTEX_KIND_CONDITION, WORD_IS_LOCK },
	{ "*pthread_*join*", FUTEX_KIND_JOIN, WORD_IS_LOCK },
	{ "*pthread_once*", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "*sem_*wait*", FUTEX_KIND_SEMAPHORE, WORD_IS_LOCK },
	{ "*barrier_wait*", FUTEX_KIND_BARRIER, WORD_IS_LOCK },
	{ "__cxa_guard_acquire", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "gomp_mutex_lock_slow", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*std::sys::*Mutex*::lock_contended", FUTEX_KIND_MUTEX, WORD_IS_LOCK },
	{ "*std::sys::*RwLock*::read_contended", FUTEX_KIND_RWLOCK, WORD_IS_LOCK },
	{ "*std::sys::*RwLock*::write_contended", FUTEX_KIND_RWLOCK, WORD_IS_SECOND },
	{ "*std::*Condvar*::wait*", FUTEX_KIND_CONDITION, WORD_IS_LOCK },
	{ "*std::sys::*Once*::call", FUTEX_KIND_ONCE, WORD_IS_LOCK },
	{ "*std::*thread*::park*", FUTEX_KIND_PARK, WORD_IS_LOCK },
	{ "*parking_lot::*Mutex*::lock_slow", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "*parking_lot::*RwLock*::lock_*_slow", FUTEX_KIND_RWLOCK, WORD_FOR_EACH_WAITER },
	{ "absl::*Mutex::LockSlow*", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "ObjectMonitor::*nter*", FUTEX_KIND_MONITOR, WORD_FOR_EACH_WAITER },
	{ "*ReentrantLock*[.:]lock*", FUTEX_KIND_MUTEX, WORD_FOR_EACH_WAITER },
	{ "*ReentrantReadWriteLock*[.:]lock*", FUTEX_KIND_RWLOCK, WORD_FOR_EACH_WAITER },
};

const struct futex_rule *futex_rule__find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
		if (!fnmatch(rules[i].functions, name, 0))
			return &rules[i];
	}
	return NULL;
}

bool is_among(const char *name, const char *patterns)
{
	char pattern[48];

	for (size_t length; *patterns; patterns += length + (patterns[length] == ' ')) {
		length = strcspn(patterns, " ");
		*(char *)mempcpy(pattern, patterns, MIN(length, sizeof(pattern) - 1)) = '\0';
		if (!fnmatch(pattern, name, 0))
			return true;
	}
	return false;
}

bool is_system_library(const struct dso *dso)
{
	return dso && is_among(dso->name, LIBRARIES);
}

bool is_runtime(const struct dso *dso)
{
	return dso && is_among(dso->name, RUNTIMES);
}

static bool has_rust_mangling(const struct symbol *symbol)
{
	return symbol && (starts_with(symbol->raw_name, "_R") ||
	                  (starts_with(symbol->raw_name, "_ZN") && strstr(symbol->raw_name, "17h")));
}

bool is_linked_library(const struct frame *frame, const struct symbol *function)
{
	const char *name = symbol__name(function);

	/* C++ programs have namespaces called core. */
	if (!has_rust_mangling(frame->symbol) && !has_rust_mangling(function))
		return is_among(name, LINKED_FUNCTIONS);
	name += strspn(name, "<&");
	return is_among(after_prefix(name, "mut ") ?: name, RUST_FUNCTIONS);
}

bool is_named_like_libc(const char *name)
{
	return is_among(name, OTHER_LIBC_FUNCTIONS " " LOCKING_FUNCTIONS);
}

/* Then a function such as pthread_worker() is its own. */
static bool uses_shared_libc(struct dso *dso)
{
	const struct elf_file *image = dso && dso->identity.kind == DSO_FILE ? dso__image(dso) : NULL;

	return image && !is_system_library(dso) &&
	       (elf_file__section(image, ".interp", NULL) || elf_file__section(image, ".gnu.version_r", NULL));
}

bool is_locking_code(const struct frame *frame, const struct symbol *function)
{
	if (!function)
		return is_system_library(frame->dso);

	const char *name = symbol__name(function), *plain = after_prefix(name, "__GI_") ?: name;

	return is_linked_library(frame, function) || is_among(name, JAVA_LOCKING_METHODS) ||
	       (is_among(plain + strspn(plain, "_"), LOCKING_FUNCTIONS) &&
	        (*name == '_' || (function->flags & SYMBOL_STUB) || !uses_shared_libc(frame->dso)));
}
