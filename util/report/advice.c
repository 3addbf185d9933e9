#include "util/report/advice.h"

/* The share of samples from which a binary without symbols is worth a line. */
#define NOTABLE_PERCENT 1.0

struct unnamed_share {
	const struct dso *dso;
	u64 samples;
};

typedef VEC(struct unnamed_share) unnamed_shares;

static int compare_shares(const void *a, const void *b)
{
	const struct unnamed_share *left = a, *right = b;
	const int order = COMPARE(right->samples, left->samples);

	return order || !left->dso || !right->dso ? order : COMPARE(left->dso->index, right->dso->index);
}

/* One build can be several DSOs, and in a profile by names it is chance which of them a location has. */
static void join_equal_builds(unnamed_shares *shares)
{
	auto_hashmap struct hashmap firsts = { 0 };

	vec_for_each(share, shares) {
		if (!share->dso)
			continue;

		union hashmap_value *first = hashmap__slot(
			&firsts, hash_bytes(share->dso->name, strlen(share->dso->name)), dso__build_key(share->dso));

		if (first->pointer) {
			((struct unnamed_share *)first->pointer)->samples += share->samples;
			share->samples = 0;
		} else {
			first->pointer = share;
		}
	}
}

void advise_on_symbols(const struct profile *profile, const char *prefix, struct outbuf *out)
{
	const struct stack_tree *tree = &profile->tree;
	const double all = (double)stack_tree__total(tree, 0).count;
	auto_free u64 *samples = xcalloc(profile->all.locations.count, sizeof(*samples));
	unnamed_shares shares = { 0 };

	/* Most nodes have no samples of their own, and a branch on that could not be predicted. */
	for (u32 node = 1; node < tree->count; node++) {
		if (tree->nodes[node].parent)
			samples[tree->nodes[node].location & ~LOCATION_HIDDEN] += stack_tree__self(tree, node).count;
	}
	for (size_t i = 0; i < profile->all.locations.count; i++) {
		const struct location *location = &profile->all.locations.items[i];

		if (!samples[i] || location->symbol || !location->dso || location->dso->identity.kind == DSO_MEMORY)
			continue;
		vec_grow_zeroed(&shares, (size_t)location->dso->index + 1);
		shares.items[location->dso->index].dso = location->dso;
		shares.items[location->dso->index].samples += samples[i];
	}
	join_equal_builds(&shares);
	vec_sort(&shares, compare_shares);
	vec_for_each(share, &shares) {
		const double percent = 100 * (double)share->samples / all;

		if (percent < NOTABLE_PERCENT)
			break;
		outbuf__printf(out, "%s%.1f%% of the samples have no name, in ", prefix, percent);
		outbuf__put_name(out, share->dso->identity.path);
		outbuf__puts(out, ": ");
		dso__explain_problem(share->dso, out);
		outbuf__putc(out, '\n');
	}
	vec_free(&shares);
}
