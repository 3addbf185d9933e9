#include "util/perf-data/simpleperf.h"

#include "util/base/text.h"

struct protobuf_field {
	u64 tag, number;
	struct cursor bytes;
};

static u64 take_varint(struct cursor *cursor)
{
	u64 value = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		const u8 byte = cursor__u8(cursor);

		value |= (u64)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static bool take_field(struct cursor *message, struct protobuf_field *field)
{
	enum {
		VARINT = 0,
		FIXED_64 = 1,
		BYTES = 2
	};
	const u64 key = take_varint(message), form = key & 7;

	*field = (struct protobuf_field){ .tag = key >> 3 };
	if (form == VARINT)
		field->number = take_varint(message);
	else
		field->bytes = cursor__split(message, form == BYTES ? take_varint(message) : form == FIXED_64 ? 8 : 4);
	return !message->failed;
}

/* The tags are those of record_file.proto. */
static struct listed_symbol read_symbol_message(struct cursor message)
{
	enum {
		ADDRESS = 1,
		LENGTH,
		NAME
	};
	struct listed_symbol symbol = { .name = "" };

	for (struct protobuf_field field; take_field(&message, &field);) {
		if (field.tag == ADDRESS) {
			symbol.start = field.number;
		} else if (field.tag == LENGTH) {
			symbol.size = field.number;
		} else if (field.tag == NAME && field.bytes.at) {
			symbol.name = (const char *)field.bytes.at;
			symbol.name_length = cursor__left(&field.bytes);
		}
	}
	return symbol;
}

static void read_file_message(struct listed_file *file, struct cursor message)
{
	enum {
		PATH = 1,
		TYPE,
		FIRST_ADDRESS,
		SYMBOL,
		DEX_FILE,
		ELF_FILE,
		MODULE
	};

	for (struct protobuf_field field, offset; take_field(&message, &field);) {
		if (field.tag == PATH && field.bytes.at) {
			file->path = (const char *)field.bytes.at;
			file->path_length = cursor__left(&field.bytes);
		} else if (field.tag == TYPE) {
			file->type = (u32)field.number;
		} else if (field.tag == FIRST_ADDRESS) {
			file->first_address = field.number;
		} else if (field.tag == SYMBOL) {
			vec_push(&file->symbols, read_symbol_message(field.bytes));
		} else if ((field.tag == ELF_FILE || field.tag == MODULE) && take_field(&field.bytes, &offset)) {
			file->first_offset = offset.number;
		}
	}
}

static void read_file_struct(struct listed_file *file, struct cursor fields)
{
	file->path = cursor__string(&fields);
	file->path_length = strlen(file->path);
	file->type = cursor__u32(&fields);
	file->first_address = cursor__u64(&fields);
	for (u32 left = cursor__u32(&fields); left && !fields.failed; left--) {
		const u64 start = cursor__u64(&fields), size = cursor__u32(&fields);
		const char *name = cursor__string(&fields);

		vec_push(&file->symbols, (struct listed_symbol){ start, size, name, strlen(name) });
	}
	file->first_offset = cursor__left(&fields) == sizeof(u64) ? cursor__u64(&fields) : UNKNOWN_FILE_OFFSET;
}

bool listed_file__take(struct listed_file *file, struct cursor *payload, bool is_protobuf)
{
	const struct cursor entry = cursor__split(payload, cursor__u32(payload));

	file->symbols.count = 0;
	*file = (struct listed_file){ .path = "", .symbols = file->symbols };
	if (is_protobuf)
		read_file_message(file, entry);
	else
		read_file_struct(file, entry);
	return !payload->failed;
}

/* Each line is "NAME,TYPE,CONFIG". */
static void list_names(char *lines, struct hashmap *names)
{
	for (char *name; (name = next_line(&lines));) {
		char *config = strrchr(name, ','), *type = config ? memrchr(name, ',', (size_t)(config - name)) : NULL;

		if (type && type > name) {
			*type++ = '\0';
			hashmap__slot(names, strtoull(type, NULL, 10), strtoull(config + 1, NULL, 10))->pointer = name;
		}
	}
}

void simpleperf__name_events(struct evlist *evlist, struct cursor meta_info)
{
	auto_hashmap struct hashmap names = { 0 };
	auto_free char *lines = NULL;

	while (cursor__left(&meta_info) && !lines) {
		const char *key = cursor__string(&meta_info), *value = cursor__string(&meta_info);

		lines = strcmp(key, "event_type_info") ? NULL : xstrdup(value);
	}
	if (lines)
		list_names(lines, &names);
	evlist_for_each(evsel, evlist) {
		const struct perf_event_attr *attr = &evsel->attr;
		const char *name = hashmap__get(&names, attr->type, attr->config).pointer;

		if (name && !evsel->name)
			evsel__set_name(evsel, xasprintf("%s%s", name,
			                                 attr->exclude_kernel == attr->exclude_user ? ""
			                                 : attr->exclude_user                       ? ":k"
			                                                                            : ":u"));
	}
}
