#include "util/cmd/kmem/rows.h"

/* Rows that tie stand in the order of what identifies them. */
static int by_identity(const void *left, const void *right)
{
	const struct kmem_row *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->site, b->site) ?: COMPARE(a->order, b->order) ?: COMPARE(a->migrate_type, b->migrate_type) ?: COMPARE(a->gfp, b->gfp);
}

size_t kmem_rows__arrange(struct kmem_rows *rows, struct text_table table, int lines)
{
	vec_keep_if(row, &rows->all, row->hits);
	hashmap__free(&rows->index);
	table.break_tie = by_identity;
	text_table__sort(&table, &rows->all);
	return lines ? MIN(rows->all.count, (size_t)lines) : rows->all.count;
}

void kmem_rows__put_csv(const struct kmem_rows *rows, const struct text_table *table, size_t shown, struct outbuf *out)
{
	outbuf__puts(out, out->size ? "\n" : "");
	text_table__put_csv(table, rows->all.items, shown, sizeof(struct kmem_row), out);
}

void kmem_rows__free(struct kmem_rows *rows)
{
	vec_free(&rows->all);
	hashmap__free(&rows->index);
}

const struct frame *kmem_names__site(const struct kmem_names *names, u64 site)
{
	const struct task_view kernel = { .kernel_maps = names->session->machine.kernel_maps };
	const struct chain_entry entry = { .ip = site, .cpumode = PERF_RECORD_MISC_KERNEL, .is_return = true };
	const struct frame *frame = names->resolver ? resolver__frame(names->resolver, &kernel, entry, 0) : NULL;

	return frame && frame->symbol ? frame : NULL;
}
