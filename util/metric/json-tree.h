/* A JSON document in memory. jansson, which parses it, is loaded on first use. */
#pragma once

#include "util/base/arena.h"
#include "util/base/error.h"

struct json_node {
	const char *key;  /* in an object; empty elsewhere */
	const char *text; /* of a string or a number; NULL for anything else */
	bool is_array;
	size_t count;
	struct json_node *children;
};

/* `root` lives in the arena. */
int json_node__parse(struct json_node *root, struct arena *arena, const char *text, size_t size, struct error *err);

/* These take NULL for a node without children. */
#define json_for_each(child, node)                                                                                     \
	for (const struct json_node *child##_parent = (node),                                                          \
	                            *child = child##_parent ? child##_parent->children : NULL;                         \
	     child && child < child##_parent->children + child##_parent->count; child++)

static inline const struct json_node *json_node__get(const struct json_node *node, const char *key)
{
	json_for_each(child, node)
	{
		if (!strcmp(child->key, key))
			return child;
	}
	return NULL;
}

static inline const char *json_node__text(const struct json_node *node, const char *key)
{
	const struct json_node *child = json_node__get(node, key);

	return child ? child->text : NULL;
}
