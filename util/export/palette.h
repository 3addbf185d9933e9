/* The colours of the picture and of the page, as 0xRRGGBB. */
#pragma once

#include "util/report/flame.h"

#define COLOUR_UNCHANGED 0xe4e4e4
#define COLOUR_GROWN 0xf2604c
#define COLOUR_SHRUNK 0x4f97e8

/* In a comparison the largest change gets the full colour, if it is at least this. */
#define FULL_COLOUR_CHANGE 0.05

u32 colour__mix(u32 from, u32 to, double part);
u32 flame_frame__colour(const struct flame_frame *frame, bool is_waiting);
