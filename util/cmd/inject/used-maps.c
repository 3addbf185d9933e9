#include "util/cmd/inject/used-maps.h"

static struct maps *written_for(struct used_maps *used, s32 pid)
{
	union hashmap_value *slot = hashmap__slot(&used->written, (u32)pid, 0);

	return slot->pointer = slot->pointer ?: xcalloc(1, sizeof(struct maps));
}

void used_maps__hold(struct used_maps *used, const struct event *event, const struct map *map, struct outbuf *out,
                     size_t start)
{
	const struct record *record = (const struct record *)(out->data + start);

	if (!map || record__cpumode(record) != PERF_RECORD_MISC_USER)
		return;
	if (map->dso->identity.kind != DSO_FILE || record->type != PERF_RECORD_MMAP2) {
		maps__insert(written_for(used, event->task->pid), map, 1);
		return;
	}

	union hashmap_value *model = hashmap__slot(&used->models, map->dso->index, map->is_data);

	if (!model->pointer) {
		model->pointer = xmemdup(record, record->size);
		((struct record *)model->pointer)->size -= event->evsel->trailer_size;
	}
	out->size = start;
}

void used_maps__need(struct used_maps *used, const struct event *event, const struct sample *at,
                     const unaligned_u64 *addresses, size_t count, struct outbuf *out)
{
	for (size_t i = 0; i < count; i++) {
		const struct map *map = maps__find(&event->task->maps, addresses[i]);
		struct mmap2_record *model =
			map ? hashmap__get(&used->models, map->dso->index, map->is_data).pointer : NULL;
		struct maps *written = model ? written_for(used, event->task->pid) : NULL;
		const struct map *known = written ? maps__find(written, addresses[i]) : NULL;
		const size_t start = out->size;

		if (!model || (known && known->dso == map->dso &&
		               map__offset(known, addresses[i]) == map__offset(map, addresses[i])))
			continue;
		maps__insert(written, map, 1);
		model->pid = (u32)event->task->pid;
		model->tid = (u32)event->task->tid;
		model->start = map->start;
		model->length = map->end - map->start;
		model->pgoff = map->pgoff;
		outbuf__put(out, model, model->header.size);
		sample__put_trailer(at, event->evsel, out);
		record__end(out, start);
	}
}

void used_maps__need_for_sample(struct used_maps *used, const struct event *event, const struct sample *sample,
                                struct outbuf *out)
{
	used_maps__need(used, event, sample, (const u64[]){ sample->ip, sample->addr }, 2, out);
	used_maps__need(used, event, sample, sample->chain, sample->chain_length, out);
	for (u32 i = 0; i < sample->branch_count; i++)
		used_maps__need(used, event, sample, (const u64[]){ sample->branches[i].from, sample->branches[i].to },
		                2, out);
}

void used_maps__forget(struct used_maps *used, u32 pid)
{
	struct maps *written = hashmap__get(&used->written, pid, 0).pointer;

	if (written)
		maps__release(written);
}

void used_maps__free(struct used_maps *used)
{
	hashmap_for_each(entry, &used->models)
		free(entry->value.pointer);
	hashmap_for_each(entry, &used->written) {
		maps__release(entry->value.pointer);
		free(entry->value.pointer);
	}
	hashmap__free(&used->models);
	hashmap__free(&used->written);
}
