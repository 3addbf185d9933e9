#include "util/export/palette.h"

#define WHITE 0xffffff
#define WAITING_SPREAD 0.22

const struct kind_look kind_looks[FRAME_KIND_COUNT] = {
	[FRAME_THREAD] = { "thread", 0xd9d2c8, 0xd9d2c8, 0xb9c8da },
	[FRAME_CUT] = { "cut stack", 0xff6b6b, 0xff6b6b, 0xff6b6b },
	[FRAME_USER] = { "user", 0xf7934c, 0xfbc15b, 0x72b7f2 },
	[FRAME_KERNEL] = { "kernel", 0xd98cc6, 0xe9aed3, 0x8f9cf0 },
	[FRAME_JIT] = { "JIT", 0x74c878, 0xaadb7e, 0x62cbd6 },
	[FRAME_INLINED] = { "inlined", 0xfbe0a2, 0xfdf0bb, 0xbcdffa },
	[FRAME_KERNEL_INLINED] = { "inlined in the kernel", 0xefcbe6, 0xf6dfee, 0xc8cef8 },
	[FRAME_UNNAMED] = { "no symbol", 0xcdb092, 0xdcc4a8, 0x9db8cc },
};

u32 colour__mix(u32 from, u32 to, double part)
{
	u32 mixed = 0;

	for (int shift = 0; shift < 24; shift += 8)
		mixed |= (u32)((from >> shift & 0xff) * (1 - part) + (to >> shift & 0xff) * part + 0.5) << shift;
	return mixed;
}

u32 flame_frame__colour(const struct flame_frame *frame, bool is_waiting)
{
	const struct kind_look *look = &kind_looks[frame->kind];
	const double shade = (double)(hash_bytes(frame->name, strlen(frame->name)) % 16) / 15;

	return is_waiting ? colour__mix(look->waiting, WHITE, shade * WAITING_SPREAD)
	                  : colour__mix(look->running, look->running_too, shade);
}
