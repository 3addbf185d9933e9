/* A line for each stack: its frames from the thread's name inwards, joined by ';', then a space and its weight. */
#include "util/base/sort.h"
#include "util/export/export.h"

#define WAIT_FRAME ";[off-cpu]"
#define PART_SIZE (256 * KIB)

struct folder {
	const struct flame *flame;
	const char *names;
	size_t *starts;  /* of each frame's name, and one more */
	keyed_vec parts; /* the first node and the first cell of each, and of one more */
};

/* Readers take a number at the end of a stack for a second weight. */
static bool ends_in_number(const char *space)
{
	return space && !space[1 + strspn(space + 1, "0123456789.")];
}

/* They also trim a line, and skip one that starts with '#'. */
static void put_frame(struct outbuf *out, const struct flame_frame *frame)
{
	const char *name = frame->name, *space = strrchr(name, ' ');
	const char *last_space = ends_in_number(space) ? space : NULL, *plain = name;

	for (const char *at = name; *at; at++) {
		if (*at != ';' && at != last_space && !(at == name && frame->kind == FRAME_THREAD && strchr(" #", *at)))
			continue;
		outbuf__put_escaped(out, plain, (size_t)(at - plain));
		outbuf__printf(out, "\\x%02x", *at);
		plain = at + 1;
	}
	outbuf__put_name(out, plain);
}

static void put_line(struct outbuf *out, const struct outbuf *stack, const char *last, u64 baseline, u64 value,
                     bool is_diff)
{
	if (!value && !baseline)
		return;
	outbuf__put(out, stack->data, stack->size);
	outbuf__puts(out, last);
	if (is_diff) {
		outbuf__putc(out, ' ');
		outbuf__put_unsigned(out, baseline, 0, ' ');
	}
	outbuf__putc(out, ' ');
	outbuf__put_unsigned(out, value, 0, ' ');
	outbuf__putc(out, '\n');
}

/* `lengths` has that of the stack at each depth. */
static inline void enter_node(const struct folder *folder, const struct flame_node *node, struct outbuf *stack,
                              u64_vec *lengths)
{
	const size_t *starts = &folder->starts[node->frame];

	vec_reserve(lengths, (size_t)node->depth + 1);
	stack->size = lengths->items[node->depth - 1];
	if (node->depth > 1)
		outbuf__putc(stack, ';');
	outbuf__put(stack, folder->names + starts[0], starts[1] - starts[0]);
	lengths->items[node->depth] = stack->size;
}

static void split_into_parts(struct folder *folder)
{
	const struct flame *flame = folder->flame;
	auto_vec u64_vec lengths = { 0 };
	size_t size = PART_SIZE;

	vec_push(&lengths, 0);
	for (size_t i = 1, cell = 0; i < flame->nodes.count; i++) {
		const struct flame_node *node = &flame->nodes.items[i];
		const size_t *starts = &folder->starts[node->frame];

		if (size >= PART_SIZE) {
			vec_push(&folder->parts, (struct keyed){ i, cell });
			size = 0;
		}
		vec_reserve(&lengths, (size_t)node->depth + 1);
		lengths.items[node->depth] = lengths.items[node->depth - 1] + starts[1] - starts[0] + 1;
		for (; cell < flame->cells.count && flame->cells.items[cell].node == i; cell++)
			size += lengths.items[node->depth];
	}
	vec_push(&folder->parts, (struct keyed){ flame->nodes.count, flame->cells.count });
}

static void format_lines(void *context, size_t part, struct outbuf *out)
{
	const struct folder *folder = context;
	const struct flame *flame = folder->flame;
	const struct flame_node *nodes = flame->nodes.items;
	const size_t first = folder->parts.items[part].key, end = folder->parts.items[part + 1].key;
	auto_outbuf struct outbuf stack = { 0 };
	auto_vec u64_vec lengths = { 0 };
	auto_vec u32_vec callers = { 0 };

	outbuf__reserve(&stack, KIB);
	vec_push(&lengths, 0);
	for (u32 node = nodes[first].parent; node; node = nodes[node].parent)
		vec_push(&callers, node);
	while (callers.count)
		enter_node(folder, &nodes[callers.items[--callers.count]], &stack, &lengths);
	for (size_t i = first, cell = folder->parts.items[part].value; i < end; i++) {
		struct flame_sum sum = { 0 };

		for (; cell < flame->cells.count && flame->cells.items[cell].node == i; cell++)
			flame_sum__add(&sum, flame, &flame->cells.items[cell]);
		enter_node(folder, &nodes[i], &stack, &lengths);
		put_line(out, &stack, "", sum.baseline - sum.baseline_waiting, sum.value - sum.waiting, flame->is_diff);
		put_line(out, &stack, flame->frames.items[nodes[i].frame].kind == FRAME_MARKER ? "" : WAIT_FRAME,
		         sum.baseline_waiting, sum.waiting, flame->is_diff);
	}
}

static void write_folded(const struct flame *flame, struct destination *to)
{
	auto_free size_t *starts = xcalloc(flame->frames.count + 1, sizeof(*starts));
	auto_outbuf struct outbuf names = { 0 };

	for (size_t i = 0; i < flame->frames.count; i++) {
		prefetch_text(flame->frames.items[MIN(i + 12, flame->frames.count - 1)].name);
		put_frame(&names, &flame->frames.items[i]);
		starts[i + 1] = names.size;
	}

	struct folder folder = { flame, outbuf__string(&names), .starts = starts };

	split_into_parts(&folder);
	parallel_format(flame->profile->pool, folder.parts.count - 1, format_lines, &folder, destination__take_part,
	                to);
	vec_free(&folder.parts);
}

const struct flame_format folded_format = { ".folded", .has_only_names = true, .write = write_folded };
