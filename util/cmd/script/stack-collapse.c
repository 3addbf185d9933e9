#include "util/cmd/script/reports.h"
#include "util/profile/profile.h"

struct collapser {
	const struct collapse_options *options;
	const struct profile *profile;
	struct interner stacks;
	u64_vec counts;   /* by stack */
	string_vec names; /* by location, once they are made */
};

static void replace_all(char *text, char unwanted, char replacement)
{
	while ((text = strchr(text, unwanted)))
		*text = replacement;
}

/* "Ljava/lang/Thread;.<init>(I)V" becomes "java/lang/Thread:.init". */
static void tidy_java(char *name)
{
	char *kept = name;

	for (const char *at = name + (*name == 'L' && strchr(name, '/')); *at && *at != '('; at++) {
		if (*at != '<' && *at != '>')
			*kept++ = *at;
	}
	*kept = '\0';
}

static char *frame_name(const struct collapse_options *options, const struct location *location)
{
	auto_outbuf struct outbuf name = { 0 };

	outbuf__put_name(&name, location->symbol ? symbol__name(location->symbol) : "[unknown]");
	replace_all(outbuf__string(&name), ';', ':');
	if (options->tidies_java)
		tidy_java(name.data);
	return xasprintf("%s%s", name.data,
	                 options->marks_kernel && cpumode_is_kernel(location->cpumode) ? "_[k]" : "");
}

static void put_task(const struct collapser *self, u32 context, struct outbuf *out)
{
	const struct collapse_options *options = self->options;

	if (options->no_comms)
		return;
	outbuf__put_name(out, (const char *)(uintptr_t)profile__context_value(self->profile, context, KEY_COMM));
	replace_all(outbuf__string(out), ' ', '_');
	replace_all(out->data, ';', ':');
	if (options->pids)
		outbuf__printf(out, "-%d", (s32)profile__context_value(self->profile, context, KEY_TGID));
	if (options->tids)
		outbuf__printf(out, "%c%d", options->pids ? '/' : '-',
		               (s32)profile__context_value(self->profile, context, KEY_TID));
}

static void add_stacks(struct collapser *self)
{
	const struct stack_tree *tree = &self->profile->tree;
	auto_outbuf struct outbuf stack = { 0 };
	auto_free size_t *lengths = xcalloc(tree->count + 1, sizeof(*lengths)); /* of the stack at each depth */

	for (u32 node = 1; node < tree->count; node++) {
		const u32 depth = tree->nodes[node].depth, location = tree->nodes[node].location;
		const u64 count = stack_tree__self(tree, node).count;

		stack.size = lengths[depth - 1];
		if (depth == 1) {
			put_task(self, location, &stack);
		} else if (stack_tree__is_frame(tree, node)) {
			char **name = vec_item_for(&self->names, location & ~LOCATION_HIDDEN);

			*name = *name ?: frame_name(self->options, profile__location_at(self->profile, node));
			outbuf__fill(&stack, ';', !!stack.size);
			outbuf__puts(&stack, *name);
		}
		lengths[depth] = stack.size;
		if (count) {
			const u32 number = interner__add(&self->stacks, outbuf__string(&stack), stack.size);

			*vec_item_for(&self->counts, number) += count;
		}
	}
}

static int compare_stacks(const void *a, const void *b, void *stacks)
{
	return strcmp(interner__bytes(stacks, *(const u32 *)a), interner__bytes(stacks, *(const u32 *)b));
}

int stacks__collapse(struct session *session, const struct filter_options *filter,
                     const struct collapse_options *options, struct outbuf *out, struct error *err)
{
	auto_ptr(profile) profile = profile__new(&(struct profile_options){
		.keys = { { KEY_COMM, KEY_TGID, KEY_TID }, options->pids || options->tids ? 3 : 1 },
		.stacks = true,
		.inlines = !options->no_inlines,
		.lone_leaves = true,
		.pools_unnamed = !filter->symbols,
		.filter = filter,
		.selected_only = true,
	});
	struct collapser self = { .options = options, .profile = profile };
	auto_vec u32_vec order = { 0 };

	if (profile__add_session(profile, session, 0, err))
		return -1;
	profile__finish(profile);
	add_stacks(&self);
	for (u32 i = 0; i < self.counts.count; i++)
		vec_push(&order, i);
	vec_sort_with(&order, compare_stacks, &self.stacks);
	vec_for_each(stack, &order) {
		outbuf__puts(out, interner__bytes(&self.stacks, *stack));
		outbuf__printf(out, " %" PRIu64 "\n", self.counts.items[*stack]);
	}
	interner__free(&self.stacks);
	vec_free(&self.counts);
	string_vec__free(&self.names);
	return 0;
}
