#include "util/export/palette.h"

#define WHITE 0xffffff
#define WAITING_SPREAD 0.22

u32 colour__mix(u32 from, u32 to, double part)
{
	u32 mixed = 0;

	for (int shift = 0; shift < 24; shift += 8)
		mixed |= (u32)((from >> shift & 0xff) * (1 - part) + (to >> shift & 0xff) * part + 0.5) << shift;
	return mixed;
}

u32 flame_frame__colour(const struct flame_frame *frame, bool is_waiting)
{
	const struct frame_kind_info *look = &frame_kinds[frame->kind];
	const double shade = (double)(hash_bytes(frame->name, strlen(frame->name)) % 16) / 15;

	return is_waiting ? colour__mix(look->waiting, WHITE, shade * WAITING_SPREAD)
	                  : colour__mix(look->running, look->running_too, shade);
}
