#include "util/metric/json-tree.h"

#include <jansson.h>

#include "util/base/library.h"

/* clang-format off */
#define JANSSON_FUNCTIONS(F) \
	F(loadb) F(delete) F(string_value) F(integer_value) F(real_value) F(array_size) F(array_get) F(object_size) \
	F(object_iter) F(object_iter_next) F(object_iter_key) F(object_iter_value)
/* clang-format on */

struct jansson {
#define DECLARE_FUNCTION(name) typeof(json_##name) *name;
	JANSSON_FUNCTIONS(DECLARE_FUNCTION)
};

/* The library limits the depth. */
static void copy_value(const struct jansson *lib, json_t *value, const char *key, struct arena *arena,
                       struct json_node *node)
{
	auto_free char *number = json_is_integer(value) ? xasprintf("%" JSON_INTEGER_FORMAT, lib->integer_value(value))
	                         : json_is_real(value)  ? xasprintf("%.17g", lib->real_value(value))
	                                                : NULL;
	const char *text = number ?: lib->string_value(value);
	void *member = lib->object_iter(value);

	*node = (struct json_node){ .key = arena__strdup(arena, key),
		                    .text = text ? arena__strdup(arena, text) : NULL,
		                    .is_array = json_is_array(value),
		                    .count = lib->array_size(value) + lib->object_size(value) };
	node->children = arena__alloc(arena, node->count * sizeof(*node));
	for (size_t i = 0; i < node->count; i++) {
		copy_value(lib, member ? lib->object_iter_value(member) : lib->array_get(value, i),
		           member ? lib->object_iter_key(member) : "", arena, &node->children[i]);
		member = lib->object_iter_next(value, member);
	}
}

int json_node__parse(struct json_node *root, struct arena *arena, const char *text, size_t size, struct error *err)
{
	static const struct library_symbol functions[] = {
#define DESCRIBE_FUNCTION(name) { "json_" #name, offsetof(struct jansson, name) },
		JANSSON_FUNCTIONS(DESCRIBE_FUNCTION)
	};
	const size_t mark = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
	struct jansson lib;
	json_error_t error;

	if (library__load(LIBRARY_JANSSON, functions, ARRAY_SIZE(functions), &lib, err))
		return -1;
	if (size >= 2 && (!memcmp(text, "\xff\xfe", 2) || !memcmp(text, "\xfe\xff", 2)))
		return error__set(err, "it is in UTF-16. Save it as UTF-8.");

	json_t *value = lib.loadb(text + mark, size - mark, 0, &error);

	if (!value)
		return error__set(err, "line %d is not valid JSON: %s.", error.line, error.text);
	copy_value(&lib, value, "", arena, root);
	lib.delete(value);
	return 0;
}
