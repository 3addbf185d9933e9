#include "util/script/event-files.h"

#include "util/base/file.h"

static void format_path(const char *recording, const char *event, struct outbuf *out)
{
	outbuf__puts(out, recording);
	while (out->size > 1 && out->data[out->size - 1] == '/')
		out->size--;
	outbuf__putc(out, '.');
	for (; *event; event++)
		outbuf__putc(out, (char)(*event == '/' || (u8)*event < ' ' || *event == 0x7f ? '_' : *event));
	outbuf__puts(out, ".dump");
}

struct event_file *event_files__get(struct event_files *files, const struct session *session, const struct evsel *evsel)
{
	struct event_file **known = vec_item_for(&files->by_event, evsel->index);

	if (likely(*known))
		return *known;

	auto_outbuf struct outbuf path = { 0 };

	format_path(session->name, evsel->name, &path);

	const u32 number = interner__add(&files->names, path.data, path.size);

	if (number == files->files.count) {
		raise_descriptor_limit();
		vec_push(&files->files, xcalloc(1, sizeof(struct event_file)));
		if (destination__open(&files->files.items[number]->to, interner__bytes(&files->names, number), true,
		                      &files->error))
			return NULL;
	}
	return *known = files->files.items[number];
}

static int publish(struct event_files *files, const struct session *session)
{
	evlist_for_each(evsel, &session->header->evlist) {
		if (!evsel__is_dummy(evsel) && !event_files__get(files, session, evsel))
			return -1;
	}
	vec_for_each(each, &files->files) {
		struct event_file *file = *each;

		if (destination__publish(&file->to))
			return -1;
		pr_info("[ perf script: Wrote %.3f MB %s (%" PRIu64 " samples) ]", (double)file->to.size / MIB,
		        file->to.name, file->samples);
	}
	return 0;
}

int event_files__publish(struct event_files *files, const struct session *session, struct error *err)
{
	if (!publish(files, session))
		return 0;
	*err = files->error;
	return -1;
}

void event_files__free(struct event_files *files)
{
	vec_for_each(file, &files->files) {
		destination__free(&(*file)->to);
		free(*file);
	}
	vec_free(&files->files);
	vec_free(&files->by_event);
	interner__free(&files->names);
}
