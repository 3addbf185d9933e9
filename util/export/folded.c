/* A line for each stack: its frames from the thread's name inwards, joined by ';', then a space and its weight. */
#include "util/export/export.h"

#define WAIT_FRAME ";[off-cpu]"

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

static void write_folded(const struct flame *flame, struct destination *to)
{
	auto_free size_t *starts = xcalloc(flame->frames.count + 1, sizeof(*starts));
	auto_outbuf struct outbuf names = { 0 }, stack = { 0 };
	auto_vec u64_vec lengths = { 0 }; /* of the stack at each depth */

	for (size_t i = 0; i < flame->frames.count; i++) {
		prefetch_text(flame->frames.items[MIN(i + 12, flame->frames.count - 1)].name);
		put_frame(&names, &flame->frames.items[i]);
		starts[i + 1] = names.size;
	}

	const char *text = outbuf__string(&names);

	outbuf__reserve(&stack, KIB);
	for (size_t i = 1, cell = 0; i < flame->nodes.count; i++) {
		const struct flame_node *node = &flame->nodes.items[i];
		struct flame_sum sum = { 0 };

		for (; cell < flame->cells.count && flame->cells.items[cell].node <= i; cell++) {
			if (flame->cells.items[cell].node == i)
				flame_sum__add(&sum, flame, &flame->cells.items[cell]);
		}
		vec_grow_zeroed(&lengths, (size_t)node->depth + 1);
		stack.size = lengths.items[node->depth - 1];
		if (node->depth > 1)
			outbuf__putc(&stack, ';');
		outbuf__put(&stack, text + starts[node->frame], starts[node->frame + 1] - starts[node->frame]);
		lengths.items[node->depth] = stack.size;
		put_line(&to->text, &stack, "", sum.baseline - sum.baseline_waiting, sum.value - sum.waiting,
		         flame->is_diff);
		put_line(&to->text, &stack, flame->frames.items[node->frame].kind == FRAME_MARKER ? "" : WAIT_FRAME,
		         sum.baseline_waiting, sum.waiting, flame->is_diff);
		destination__drain(to);
	}
}

const struct flame_format folded_format = { ".folded", .has_only_names = true, .write = write_folded };
