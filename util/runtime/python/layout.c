/* Which CPython a binary is, and where that keeps the fields that the walker reads. */
#include <elf.h>

#include "util/runtime/python/python.h"

#define OLDEST_MINOR 9
#define NEWEST_MINOR 14
#define FIRST_STABLE_LEVEL 0xc /* a release candidate */

/* From offsetof() on each version's headers, for 64-bit machines. */
/* clang-format off */
static const struct python_layout layouts[] = {
	/*    runtime, interpreter   thread       frame                code                            strings */
	{ 9,  32, 0, 8,              8, 176, 24,  24, 32, 104, 0, 112, 112, 112, 104, 120, 40, 0, 128,   48, 72 },
	{ 10, 32, 0, 8,              8, 176, 24,  24, 32, 96, 0, 104,  112, 112, 104, 120, 40, 0, 128,   48, 72 },
	{ 11, 40, 0, 16,             8, 152, 56,  48, 32, 56, 68, 72,  120, 128, 112, 136, 72, 184, 144, 48, 72 },
	{ 12, 40, 0, 72,             8, 136, 56,  8, 0, 56, 70, 72,    120, 128, 112, 136, 68, 192, 144, 40, 56 },
};

/*
 * Later versions begin _PyRuntime with _Py_DebugOffsets, and change the offsets within a version. These are the places
 * of each offset in that struct.
 */
static const struct python_layout listed_layouts[] = {
	{ 13, 40, 64, 72,  168, 192, 184,  232, 240, 248, 264, 0,  288, 296, 280, 304, 312, 344, 0,  560, 0 },
	{ 14, 40, 64, 72,  192, 216, 208,  256, 264, 272, 288, 0,  328, 336, 320, 344, 352, 384, 0,  640, 0 },
};
/* clang-format on */

#define DEBUG_COOKIE "xdebugpy"
#define DEBUG_FREE_THREADED 16
#define DEBUG_OFFSETS_SIZE 648
#define LARGEST_READ 256

/* What the file gives a variable at first. */
static const u8 *initial_value(const struct runtime_binary *binary, u64 address, u64 size)
{
	u64 offset;

	return address && elf_file__offset_of(binary->file, address - binary->bias, &offset)
	               ? elf_file__bytes(binary->file, offset, size).at
	               : NULL;
}

static int read_listed_layout(struct python_layout *layout, const u8 *offsets, u32 minor, struct error *err)
{
	u16 fields[sizeof(*layout) / sizeof(u16)];
	u64 all = 0;

	if (!offsets || memcmp(offsets, DEBUG_COOKIE, strlen(DEBUG_COOKIE)) != 0)
		return error__set(err, "this build of Python 3.%u does not describe its structures", minor);
	if (load_u64(offsets + DEBUG_FREE_THREADED))
		return error__set(err, "perf does not know the free-threaded build of Python 3.%u", minor);
	memcpy(fields, &listed_layouts[minor - listed_layouts->minor], sizeof(fields));
	for (size_t i = 1; i < ARRAY_SIZE(fields); i++) {
		const u64 offset = fields[i] ? load_u64(offsets + fields[i]) : 0;

		all |= offset;
		fields[i] = (u16)offset;
	}
	memcpy(layout, fields, sizeof(fields));
	layout->frame_size = (u16)ALIGN_UP(MAX(layout->frame_owner, layout->frame_place) + 1, 8);
	layout->code_size = layout->code_instructions / 8 * 8;
	layout->unicode_size = layout->ascii_size + 2 * sizeof(u64);
	return all > UINT16_MAX || layout->frame_size > LARGEST_READ || layout->code_size > LARGEST_READ
	               ? error__set(err, "perf does not know the structures of this build of Python 3.%u", minor)
	               : 0;
}

/* Before 3.11 a binary has no version, but each added functions. Zero for an older one. */
static u32 version_of(const struct runtime_binary *binary)
{
	const u8 *version = initial_value(binary, runtime_binary__symbol(binary, "Py_Version", NULL), sizeof(u32));

	if (version)
		return load_u32(version);
	if (runtime_binary__symbol(binary, "PyIter_Send", NULL))
		return 0x030a00f0;
	return runtime_binary__symbol(binary, "PyFrame_GetBack", NULL) ? 0x030900f0 : 0;
}

int python_image__read(struct python_image *image, const struct runtime_binary *binary, struct error *err)
{
	const u32 version = version_of(binary), major = version >> 24, minor = version >> 16 & 0xff;
	struct python_program *program = &image->program;

	if (!version)
		return error__set(err, "it is older than 3.%d. perf knows Python 3.%d to 3.%d", OLDEST_MINOR,
		                  OLDEST_MINOR, NEWEST_MINOR);
	if (major != 3 || minor < OLDEST_MINOR || minor > NEWEST_MINOR || (version >> 4 & 0xf) < FIRST_STABLE_LEVEL)
		return error__set(err, "it is Python %u.%u%s. perf knows the releases from 3.%d to 3.%d", major, minor,
		                  (version >> 4 & 0xf) < FIRST_STABLE_LEVEL ? " before its release" : "", OLDEST_MINOR,
		                  NEWEST_MINOR);
	if (runtime_binary__symbol(binary, "_Py_ForgetReference", NULL) && minor < listed_layouts->minor)
		return error__set(err, "it was built with --with-trace-refs");
	program->runtime = runtime_binary__symbol(binary, "_PyRuntime", NULL);
	program->code_type = runtime_binary__symbol(binary, "PyCode_Type", NULL);
	image->loop = runtime_binary__symbol(binary, "_PyEval_EvalFrameDefault", &image->loop_size);
	if (!program->runtime || !program->code_type || !image->loop)
		return error__set(err, "its binary does not export _PyRuntime and PyCode_Type");
	if (minor >= listed_layouts->minor)
		return read_listed_layout(&program->layout, initial_value(binary, program->runtime, DEBUG_OFFSETS_SIZE),
		                          minor, err);
	program->layout = layouts[minor - layouts->minor];
	return 0;
}
