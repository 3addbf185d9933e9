#include "util/tracepoint/tracing-data.h"

#include <endian.h>

#define MAGIC "\027\010\104tracing"
#define MAGIC_SIZE (sizeof(MAGIC) - 1)
#define HOST_IS_BIG_ENDIAN (BYTE_ORDER == BIG_ENDIAN)

static struct cursor read_labelled(struct cursor *input, const char *label)
{
	if (strcmp(cursor__string(input), label))
		cursor__fail(input);
	return cursor__split(input, cursor__u64(input));
}

static void read_system(struct tracing_data *data, struct cursor *input, const char *system)
{
	for (u32 left = cursor__u32(input); left && !input->failed; left--)
		vec_push(&data->formats, (struct event_format){ system, cursor__split(input, cursor__u64(input)) });
}

int tracing_data__read(struct tracing_data *data, struct cursor input, struct error *err)
{
	const void *magic = cursor__take(&input, MAGIC_SIZE);

	*data = (struct tracing_data){ 0 };
	if (!magic || memcmp(magic, MAGIC, MAGIC_SIZE))
		return error__set(err, "the recording's tracepoint formats are damaged: their signature is missing. "
		                       "Record it again.");

	/* Versions differ only in what follows the printk formats, and none of that is needed. */
	cursor__string(&input);
	data->swap = input.swap = (cursor__u8(&input) != 0) != HOST_IS_BIG_ENDIAN;
	data->long_size = cursor__u8(&input);
	data->page_size = cursor__u32(&input);
	data->header_page = read_labelled(&input, "header_page");
	data->header_event = read_labelled(&input, "header_event");
	read_system(data, &input, "ftrace");
	for (u32 left = cursor__u32(&input); left && !input.failed; left--)
		read_system(data, &input, cursor__string(&input));
	cursor__take(&input, cursor__u32(&input)); /* kallsyms */
	data->printk_formats = cursor__split(&input, cursor__u32(&input));
	if (!input.failed && (data->long_size == 4 || data->long_size == 8))
		return 0;
	vec_free(&data->formats);
	return error__set(err, "the recording's tracepoint formats are damaged or cut short. Record it again.");
}

static void put_file(struct outbuf *out, const struct cursor *text)
{
	outbuf__put_u64(out, cursor__left(text));
	outbuf__put(out, text->at, cursor__left(text));
}

static void put_system(const struct tracing_data *data, const char *system, struct outbuf *out)
{
	u32 count = 0;

	vec_for_each(format, &data->formats)
		count += !strcmp(format->system, system);
	outbuf__put_u32(out, count);
	vec_for_each(format, &data->formats) {
		if (!strcmp(format->system, system))
			put_file(out, &format->text);
	}
}

static bool starts_named_system(const struct tracing_data *data, const struct event_format *format)
{
	return strcmp(format->system, "ftrace") &&
	       (format == data->formats.items || strcmp(format->system, format[-1].system));
}

void tracing_data__write(const struct tracing_data *data, struct outbuf *out)
{
	u32 systems = 0;

	outbuf__put_string(out, MAGIC "0.6");
	outbuf__putc(out, HOST_IS_BIG_ENDIAN);
	outbuf__putc(out, (char)data->long_size);
	outbuf__put_u32(out, data->page_size);
	outbuf__put_string(out, "header_page");
	put_file(out, &data->header_page);
	outbuf__put_string(out, "header_event");
	put_file(out, &data->header_event);
	put_system(data, "ftrace", out);
	vec_for_each(format, &data->formats)
		systems += starts_named_system(data, format);
	outbuf__put_u32(out, systems);
	vec_for_each(format, &data->formats) {
		if (starts_named_system(data, format)) {
			outbuf__put_string(out, format->system);
			put_system(data, format->system, out);
		}
	}
	outbuf__put_u32(out, 0); /* kallsyms */
	outbuf__put_u32(out, (u32)cursor__left(&data->printk_formats));
	outbuf__put(out, data->printk_formats.at, cursor__left(&data->printk_formats));
	outbuf__put_u64(out, 0); /* saved_cmdlines */
}
