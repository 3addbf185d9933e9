/* The persistent maps against an array that has an entry for each address. */
#include "tests/unit/unit.h"
#include "util/machine/maps.h"

#define ADDRESSES 300
#define SPACES 6

struct model {
	struct dso *dso[ADDRESSES];
	u64 offset[ADDRESSES];
};

struct space {
	struct maps maps;
	struct model model;
};

static void insert(struct space *space, const struct map *map, u64 version)
{
	maps__insert(&space->maps, map, version);
	for (u64 address = map->start; address < map->end; address++) {
		space->model.dso[address] = map->dso;
		space->model.offset[address] = map->pgoff + address - map->start;
	}
}

static void assert_same_place(const struct map *map, const struct model *model, u64 address)
{
	assert_ptr_equal(map ? map->dso : NULL, model->dso[address]);
	if (map) {
		assert_in_range(address, map->start, map->end - 1);
		assert_int_equal(map__offset(map, address), model->offset[address]);
	}
}

static void assert_like_model(const struct space *space, struct map_cache *cache)
{
	const struct map *next = NULL;

	for (u64 address = ADDRESSES; address--;) {
		const struct map *map = maps__find(&space->maps, address);

		assert_same_place(map, &space->model, address);
		assert_same_place(map_cache__find(cache, &space->maps, address), &space->model, address);
		assert_same_place(map_cache__find(cache, &space->maps, address * 7 % ADDRESSES), &space->model,
		                  address * 7 % ADDRESSES);
		next = map ? map : next;
		assert_ptr_equal(maps__next(&space->maps, address), next);
	}
}

TEST(snapshots_keep_their_contents_while_others_change)
{
	auto_free struct dso *dsos = xcalloc(4, sizeof(*dsos));
	auto_free struct space *spaces = xcalloc(SPACES, sizeof(*spaces));
	auto_free struct map_cache *cache = xcalloc(1, sizeof(*cache));
	u64 seed = 1;

	for (u64 version = 1; version <= 2000; version++) {
		struct space *space = &spaces[next_random(&seed) % SPACES];
		const struct space *other = &spaces[next_random(&seed) % SPACES];
		const u64 start = next_random(&seed) % ADDRESSES, choice = next_random(&seed) % 5;
		const u64 length = 1 + next_random(&seed) % (version % 16 ? 8 : ADDRESSES);
		const struct map map = { start,
			                 MIN(start + length, (u64)ADDRESSES),
			                 next_random(&seed) % 1000,
			                 choice < 4 ? &dsos[choice] : NULL,
			                 false,
			                 false };

		if (space != other && next_random(&seed) % 8 == 0) {
			maps__release(&space->maps);
			*space = (struct space){ maps__share(&other->maps), other->model };
		} else {
			insert(space, &map, version);
		}
		for (int i = 0; i < SPACES; i++)
			assert_like_model(&spaces[i], cache);
	}
	for (int i = 0; i < SPACES; i++)
		maps__release(&spaces[i].maps);
}

/* As the session's batches do: each copy outlives the next ones' changes, a fork and the fork's exit. */
TEST(a_plain_copy_keeps_its_contents_until_later_nodes_are_reused)
{
	enum {
		IN_FLIGHT = 40
	};
	auto_free struct dso *dsos = xcalloc(4, sizeof(*dsos));
	auto_free struct space *spaces = xcalloc(2, sizeof(*spaces)), *copies = xcalloc(IN_FLIGHT, sizeof(*copies));
	auto_free struct map_cache *cache = xcalloc(1, sizeof(*cache));
	map_nodes retired[IN_FLIGHT] = { 0 };
	struct map_pool pool = { 0 };
	u64 seed = 1;

	spaces[0].maps.pool = spaces[1].maps.pool = &pool;
	for (u64 version = 1; version <= 20000; version++) {
		struct space *space = &spaces[next_random(&seed) % 8 == 0];
		const u64 start = version / 500 % 2 ? next_random(&seed) % ADDRESSES : 100 + version % 3;
		const u64 end = MIN(start + (version % 701 ? 1 + version % 29 / 28 * 2 : 90), (u64)ADDRESSES);
		const size_t turn = version % IN_FLIGHT;

		assert_like_model(&copies[turn], cache);
		map_pool__reuse(&pool, &retired[turn]);
		copies[turn] = *space;
		if (version % 53 == 0) {
			maps__release(&spaces[1].maps);
			spaces[1].model = version % 2 ? spaces[0].model : (struct model){ 0 };
			spaces[1].maps = version % 2 ? maps__share(&spaces[0].maps) : spaces[1].maps;
		}
		insert(space,
		       &(struct map){ start, end, version, version % 11 ? &dsos[version % 4] : NULL, false, false },
		       version);
		vec_for_each(node, &pool.retired)
			vec_push(&retired[turn], *node);
		pool.retired.count = 0;
	}
	for (size_t i = 0; i < IN_FLIGHT; i++) {
		map_pool__reuse(&pool, &retired[i]);
		vec_free(&retired[i]);
	}
	maps__release(&spaces[0].maps);
	maps__release(&spaces[1].maps);
	map_pool__free(&pool);
}

/* A tree that did not balance itself would overflow the stack here. */
TEST(a_jit_can_add_maps_in_ascending_order)
{
	const u64 count = 200000, top = UINT64_MAX - 16 * count;
	auto_free struct dso *dso = xcalloc(1, sizeof(*dso));
	struct maps maps = { 0 };

	for (u64 i = 0; i < count; i++)
		maps__insert(&maps, &(struct map){ top + 16 * i, top + 16 * i + 8, i, dso, false, false }, i + 1);

	struct maps snapshot = maps__share(&maps);

	maps__insert(&maps, &(struct map){ .end = UINT64_MAX }, count + 1);
	assert_null(maps__next(&maps, 0));
	for (u64 i = 0; i < count; i++) {
		const struct map *map = maps__find(&snapshot, top + 16 * i + 7);

		assert_int_equal(map ? map->pgoff : count, i);
		assert_null(maps__find(&snapshot, top + 16 * i + 8));
	}
	maps__release(&maps);
	maps__release(&snapshot);
}

TEST(a_tree_of_several_levels_loses_what_a_map_covers)
{
	enum {
		COUNT = 20000
	};
	auto_free struct dso *dso = xcalloc(1, sizeof(*dso));
	auto_free u64 *owners = xcalloc(COUNT, sizeof(u64)), *earlier = xcalloc(COUNT, sizeof(u64));
	struct maps maps = { 0 }, snapshot = { 0 };
	u64 seed = 1;

	for (u64 version = 1; version <= 60000; version++) {
		const u64 start = next_random(&seed) % COUNT,
			  length = 1 + next_random(&seed) % (version % 997 ? 3 : 3000);
		const u64 end = MIN(start + length, (u64)COUNT), owner = version % 7 ? version * COUNT : 0;

		maps__insert(&maps, &(struct map){ start, end, owner + start, owner ? dso : NULL, false, false },
		             version);
		for (u64 address = start; address < end; address++)
			owners[address] = owner;
		if (version % 997)
			continue;
		for (u64 address = 0; address < COUNT; address++) {
			const struct map *now = maps__find(&maps, address), *before = maps__find(&snapshot, address);

			assert_int_equal(now ? map__offset(now, address) - address : 0, owners[address]);
			assert_int_equal(before ? map__offset(before, address) - address : 0, earlier[address]);
		}
		maps__release(&snapshot);
		snapshot = maps__share(&maps);
		memcpy(earlier, owners, COUNT * sizeof(u64));
	}
	maps__release(&maps);
	maps__release(&snapshot);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(snapshots_keep_their_contents_while_others_change),
		cmocka_unit_test(a_plain_copy_keeps_its_contents_until_later_nodes_are_reused),
		cmocka_unit_test(a_jit_can_add_maps_in_ascending_order),
		cmocka_unit_test(a_tree_of_several_levels_loses_what_a_map_covers),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
