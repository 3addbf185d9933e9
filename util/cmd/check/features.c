/* What this binary can do here, under upstream's names, which programs such as hotspot look for. */
#include <strings.h>

#include "util/base/library.h"
#include "util/base/text.h"
#include "util/cmd/check/check.h"

struct build_feature {
	const char *name, *macro;
	enum {
		ALWAYS,
		WITH_LIBRARY,
		NEVER
	} when;
	enum library library;
};

/* Those that are never on are known so that a script which asks for them gets a no, not an error. */
static const struct build_feature features[] = {
	{ "aio", "HAVE_AIO_SUPPORT", .when = ALWAYS },
	{ "auxtrace", "HAVE_AUXTRACE_SUPPORT", .when = NEVER },
	{ "babeltrace2-ctf-writer", "HAVE_BABELTRACE2_CTF_WRITER_SUPPORT", .when = NEVER },
	{ "bpf", "HAVE_LIBBPF_SUPPORT", WITH_LIBRARY, LIBRARY_BPF },
	{ "bpf_skeletons", "HAVE_BPF_SKEL", .when = NEVER },
	{ "clang", NULL, WITH_LIBRARY, LIBRARY_CLANG },
	{ "debuginfod", "HAVE_DEBUGINFOD_SUPPORT", WITH_LIBRARY, LIBRARY_DEBUGINFOD },
	{ "dwarf", "HAVE_DWARF_SUPPORT", .when = ALWAYS },
	{ "dwarf-unwind", "HAVE_DWARF_UNWIND_SUPPORT", .when = ALWAYS },
	{ "dwarf_getlocations", "HAVE_DWARF_GETLOCATIONS_SUPPORT", .when = ALWAYS },
	{ "jansson", NULL, WITH_LIBRARY, LIBRARY_JANSSON },
	{ "libarchive", NULL, WITH_LIBRARY, LIBRARY_ARCHIVE },
	{ "libaudit", "HAVE_LIBAUDIT_SUPPORT", .when = NEVER },
	{ "libbfd", "HAVE_LIBBFD_SUPPORT", .when = NEVER },
	{ "libbpf-strings", "HAVE_LIBBPF_STRINGS_SUPPORT", .when = NEVER },
	{ "libcapstone", "HAVE_LIBCAPSTONE_SUPPORT", WITH_LIBRARY, LIBRARY_CAPSTONE },
	{ "libcrypto", "HAVE_LIBCRYPTO_SUPPORT", .when = NEVER },
	{ "libdw-dwarf-unwind", "HAVE_LIBDW_SUPPORT", .when = ALWAYS },
	{ "libelf", "HAVE_LIBELF_SUPPORT", .when = ALWAYS },
	{ "libLLVM", "HAVE_LIBLLVM_SUPPORT", .when = NEVER },
	{ "libnuma", "HAVE_LIBNUMA_SUPPORT", .when = NEVER },
	{ "libopencsd", "HAVE_CSTRACE_SUPPORT", .when = NEVER },
	{ "libperl", "HAVE_LIBPERL_SUPPORT", .when = NEVER },
	{ "libpfm4", "HAVE_LIBPFM", WITH_LIBRARY, LIBRARY_PFM },
	{ "libpython", "HAVE_LIBPYTHON_SUPPORT", .when = NEVER },
	{ "libslang", "HAVE_SLANG_SUPPORT", WITH_LIBRARY, LIBRARY_SLANG },
	{ "libtraceevent", "HAVE_LIBTRACEEVENT", .when = ALWAYS },
	{ "libunwind", "HAVE_LIBUNWIND_SUPPORT", WITH_LIBRARY, LIBRARY_UNWIND },
	{ "lzma", "HAVE_LZMA_SUPPORT", .when = ALWAYS },
	{ "numa_num_possible_cpus", NULL, .when = NEVER },
	{ "rust", "HAVE_RUST_SUPPORT", .when = NEVER },
	{ "syscall_table", "HAVE_SYSCALL_TABLE_SUPPORT", .when = ALWAYS },
	{ "zlib", "HAVE_ZLIB_SUPPORT", .when = ALWAYS },
	{ "zstd", "HAVE_ZSTD_SUPPORT", .when = ALWAYS },
};

const struct build_feature *feature__at(size_t index)
{
	return index < ARRAY_SIZE(features) ? &features[index] : NULL;
}

const char *feature__name(const struct build_feature *feature)
{
	return feature->name;
}

const struct build_feature *feature__find(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct build_feature *each = features; each < features + ARRAY_SIZE(features); each++) {
		if (!strcasecmp(each->name, name) || (each->macro && !strcasecmp(each->macro, name)))
			return each;
		suggestion__consider(&suggestion, each->name);
	}
	error__format(err, 0, "'%s' is not a feature. 'perf version --build-options' lists them.", name);
	suggestion__append_to(&suggestion, err);
	return NULL;
}

bool feature__describe(const struct build_feature *feature, struct outbuf *out)
{
	struct error reason;
	const bool is_missing =
		feature->when == WITH_LIBRARY && library__load(feature->library, NULL, 0, NULL, &reason);
	const bool is_on = feature->when != NEVER && !is_missing;

	outbuf__printf(out, "%22s: [ %s ]", feature->name, is_on ? "on " : "OFF");
	if (is_missing)
		outbuf__put_name_between(out, "  # ", reason.text, "");
	outbuf__putc(out, '\n');
	return is_on;
}
