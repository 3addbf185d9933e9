/* Sorted sets of CPU numbers or task ids, as lists such as "0-3,8" give them. */
#pragma once

#include "util/base/error.h"
#include "util/base/outbuf.h"
#include "util/base/vec.h"

/* Adds the numbers and ranges of a list. `what` names them in the error. */
int id_set__parse(int_vec *set, const char *list, const char *what, struct error *err);
void id_set__format(const int_vec *set, struct outbuf *out);
void id_set__add(int_vec *set, int id);
bool id_set__contains(const int_vec *set, int id);

int online_cpus(int_vec *cpus, struct error *err);
