#include "util/resolve/frame.h"

#include "util/base/text.h"
#include "util/runtime/table/table.h"

/* Running is warm and waiting is blue. */
const struct frame_kind_info frame_kinds[FRAME_KIND_COUNT] = {
	[FRAME_THREAD] = { "thread", CATEGORY_OTHER, FRAME_THREAD, 0xd9d2c8, 0xd9d2c8, 0xb9c8da },
	[FRAME_CUT] = { "cut stack", CATEGORY_OTHER, FRAME_CUT, 0xff6b6b, 0xff6b6b, 0xff6b6b },
	[FRAME_NATIVE] = { "user", CATEGORY_USER, FRAME_INLINED, 0xf7934c, 0xfbc15b, 0x72b7f2 },
	[FRAME_KERNEL] = { "kernel", CATEGORY_KERNEL, FRAME_KERNEL_INLINED, 0xd98cc6, 0xe9aed3, 0x8f9cf0 },
	[FRAME_GENERATED] = { "JIT", CATEGORY_JIT, FRAME_GENERATED, 0x74c878, 0xaadb7e, 0x62cbd6 },
	[FRAME_INLINED] = { "inlined", CATEGORY_USER, FRAME_INLINED, 0xfbe0a2, 0xfdf0bb, 0xbcdffa },
	[FRAME_KERNEL_INLINED] = { "inlined in the kernel", CATEGORY_KERNEL, FRAME_KERNEL_INLINED, 0xefcbe6, 0xf6dfee,
	                           0xc8cef8 },
	[FRAME_UNNAMED] = { "no symbol", CATEGORY_USER, FRAME_INLINED, 0xcdb092, 0xdcc4a8, 0x9db8cc },
	[FRAME_INTERPRETED] = { "interpreted", CATEGORY_JIT, FRAME_INTERPRETED, 0xc4d455, 0xdfe67f, 0x7fd4c1 },
	[FRAME_LANGUAGE] = { "Python or Java", CATEGORY_JIT, FRAME_LANGUAGE, 0x6cc9a0, 0xa5e0a5, 0x6fd0d8 },
	[FRAME_MARKER] = { "waiting for a CPU", CATEGORY_BLOCKED, FRAME_MARKER, 0xb48ae0, 0xb48ae0, 0xb48ae0 },
};

enum frame_kind frame_kind_of(const struct dso *dso, const struct symbol *symbol, u8 cpumode)
{
	if (cpumode == CPUMODE_CUT)
		return FRAME_CUT;
	if (cpumode_is_kernel(cpumode))
		return dso && dso->identity.kind == DSO_KSYMBOL && *dso->name == '[' ? FRAME_MARKER : FRAME_KERNEL;

	/* python -X perf stands a trampoline in for each function, and inject --jit turns each function into a file. */
	if (dso && dso->identity.kind == DSO_JIT)
		return symbol && starts_with(symbol->raw_name, "py::") ? FRAME_INTERPRETED : FRAME_GENERATED;
	if (dso && dso->identity.kind == DSO_TABLE)
		return FRAME_LANGUAGE;
	if (dso && *dso->name == 'j' && starts_with(dso->name, "jitted-"))
		return FRAME_GENERATED;
	return symbol ? FRAME_NATIVE : FRAME_UNNAMED;
}

size_t frame__read_source(const struct frame *frame, bool with_lines, struct source_frame functions[MAX_SOURCE_FRAMES])
{
	size_t count = 1;
	u64 address;

	functions[0] = (struct source_frame){ 0 };
	if (frame->kind == FRAME_LANGUAGE && frame->symbol) {
		const struct table_function *function = (const struct table_function *)frame->symbol;

		functions[0].file = with_lines ? function->file : NULL;
		functions[0].line = table_function__line(function, frame->offset - frame->is_return);
	} else if (frame->dso && dso__address_of(frame->dso, frame->offset - frame->is_return, &address))
		count = dso__source_frames(frame->dso, address, with_lines, functions);
	functions[count - 1].function = frame->symbol;
	return count;
}

void format_frame_name(const struct dso *dso, const struct symbol *function, struct outbuf *out)
{
	if (function)
		outbuf__puts(out, symbol__name(function));
	else
		outbuf__printf(out, dso && *dso->name == '[' ? "%s" : "[%s]", dso ? dso->name : "unknown");
}

char cpumode_level(u8 cpumode)
{
	switch (cpumode) {
	case PERF_RECORD_MISC_KERNEL:
		return 'k';
	case PERF_RECORD_MISC_USER:
	case CPUMODE_CUT:
		return '.';
	case PERF_RECORD_MISC_GUEST_KERNEL:
		return 'g';
	case PERF_RECORD_MISC_GUEST_USER:
		return 'u';
	default:
		return 'H';
	}
}
