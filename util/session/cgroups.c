/* The names of cgroups and of threads' cgroup namespaces. Workers ask for them while later records still arrive. */
#include <stdio.h>

#include "util/session/pipeline.h"

enum subject {
	CGROUP_BY_ID,
	NAMESPACE_BY_THREAD,
};

/* Each one knows from which event on it holds, so that the answers do not depend on the workers' timing. */
struct cgroup_name {
	const struct cgroup_name *earlier;
	u32 position;
	char text[];
};

static void add_name(struct pipeline *pipeline, enum subject subject, u64 id, const char *text)
{
	struct cgroup_names *names = &pipeline->cgroups;

	pthread_mutex_lock(&names->lock);

	union hashmap_value *latest = hashmap__slot(&names->latest, id, subject);
	struct cgroup_name *name = arena__alloc(&names->arena, sizeof(*name) + strlen(text) + 1);

	*name = (struct cgroup_name){ latest->pointer, pipeline->emitted };
	memcpy(name->text, text, strlen(text) + 1);
	latest->pointer = name;
	pthread_mutex_unlock(&names->lock);
}

void cgroups__apply(struct pipeline *pipeline, const struct record *record)
{
	const struct cgroup_record *cgroup = (const void *)record;
	const struct namespaces_record *spaces = (const void *)record;
	char text[48];

	if (record->type == PERF_RECORD_CGROUP) {
		add_name(pipeline, CGROUP_BY_ID, cgroup->id, cgroup->path);
	} else if (spaces->count > CGROUP_NS_INDEX &&
	           record->size >= sizeof(*spaces) + (CGROUP_NS_INDEX + 1) * sizeof(*spaces->links)) {
		snprintf(text, sizeof(text), "%" PRIu64 "/0x%" PRIx64, spaces->links[CGROUP_NS_INDEX].device,
		         spaces->links[CGROUP_NS_INDEX].inode);
		add_name(pipeline, NAMESPACE_BY_THREAD, spaces->tid, text);
	}
}

static const char *find_name(const struct session *session, const struct event *event, enum subject subject, u64 id)
{
	struct cgroup_names *names = &session->pipeline->cgroups;

	pthread_mutex_lock(&names->lock);

	const struct cgroup_name *name = hashmap__get(&names->latest, id, subject).pointer;

	pthread_mutex_unlock(&names->lock);
	while (name && name->position > event->position)
		name = name->earlier;
	return name ? name->text : NULL;
}

const char *session__cgroup(const struct session *session, const struct event *event, const struct sample *sample)
{
	return find_name(session, event, CGROUP_BY_ID, sample->cgroup);
}

const char *session__cgroup_namespace(const struct session *session, const struct event *event)
{
	return find_name(session, event, NAMESPACE_BY_THREAD, (u32)event->task->tid);
}
