/* The columns that sum up a key's values over a row's own samples, in the table's leading series. */
#pragma once

#include "util/report/table.h"

/* As in upstream, a latency that is a total among the sort keys is a mean among the fields. */
void key_list__use_means(struct key_list *fields);

/* Falls as the mean, or the first share, rises. */
u64 table__summary_rank(const struct table *table, u32 row, enum key_id key);
void table__format_summary(const struct table *table, u32 row, enum key_id key, struct outbuf *out);
