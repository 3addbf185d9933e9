#include "util/report/advice.h"

#include "util/base/statistics.h"

/* The share of samples from which a binary without symbols is worth a line. */
#define NOTABLE_PERCENT 1.0

#define NODES_PER_JOB 16384

struct unnamed_share {
	const struct dso *dso;
	u64 samples;
};

typedef VEC(struct unnamed_share) unnamed_shares;

static int compare_shares(const void *a, const void *b)
{
	const struct unnamed_share *left = a, *right = b;

	return COMPARE(right->samples, left->samples) ?: COMPARE(left->dso->index, right->dso->index);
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

struct unnamed_search {
	const struct profile *profile;
	pthread_mutex_t lock;
	unnamed_shares shares; /* by DSO index */
};

static void count_unnamed(void *context, size_t first, size_t end)
{
	struct unnamed_search *search = context;
	const struct stack_tree *tree = &search->profile->tree;
	auto_free u32 *sampled = xreallocarray(NULL, end - first, sizeof(u32));
	auto_hashmap struct hashmap samples = { 0 };
	size_t count = 0;

	/* Most nodes have no samples of their own, and a branch on that could not be predicted. */
	for (u32 node = (u32)first; node < end; node++) {
		sampled[count] = node;
		count += MIN(stack_tree__self(tree, node).count, (u64)tree->nodes[node].parent) != 0;
	}
	for (size_t i = 0; i < count; i++) {
		const struct location *location = profile__location_at(search->profile, sampled[i]);

		prefetch(&profile__location_at(search->profile, sampled[MIN(i + 16, count - 1)])->dso);
		if (!location->symbol && location->dso && location->dso->identity.kind != DSO_MEMORY)
			hashmap__slot(&samples, (uintptr_t)location->dso, 0)->number +=
				stack_tree__self(tree, sampled[i]).count;
	}
	hold_lock(&search->lock);
	hashmap_for_each(entry, &samples) {
		const struct dso *dso = (const struct dso *)(uintptr_t)entry->key;
		struct unnamed_share *share = vec_item_for(&search->shares, dso->index);

		*share = (struct unnamed_share){ dso, share->samples + entry->value.number };
	}
}

void advise_on_symbols(const struct profile *profile, const char *prefix, struct outbuf *out)
{
	const u64 all = stack_tree__total(&profile->tree, 0).count;
	struct unnamed_search search = { profile, .lock = PTHREAD_MUTEX_INITIALIZER };

	parallel_for(profile->pool, profile->tree.count, NODES_PER_JOB, count_unnamed, &search);

	unnamed_shares shares = search.shares;

	join_equal_builds(&shares);
	vec_keep_if(share, &shares, share->samples && percent_of(share->samples, all) >= NOTABLE_PERCENT);
	vec_sort(&shares, compare_shares);
	vec_for_each(share, &shares) {
		outbuf__printf(out, "%s%.1f%% of the samples have no name, in ", prefix,
		               percent_of(share->samples, all));
		outbuf__put_name(out, share->dso->identity.path);
		outbuf__puts(out, ": ");
		dso__explain_problem(share->dso, out);
		outbuf__putc(out, '\n');
	}
	vec_free(&shares);
}
