/* Which events of a recording add up to which series of a profile. */
#pragma once

#include "util/profile/profile.h"

/* Fills profile->series_of_event, and adds the series that `input` lacks so far. */
void profile__map_events(struct profile *profile, const struct session *session, u32 input);
