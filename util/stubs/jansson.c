#include "util/base/library.h"
#include "util/metric/json-tree.h"

int json_node__parse(UNUSED struct json_node *root, UNUSED struct arena *arena, UNUSED const char *text,
                     UNUSED size_t size, struct error *err)
{
	return library__left_out(LIBRARY_JANSSON, err);
}
