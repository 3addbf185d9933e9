/*
 * FUZZ_TARGET=NAME [FUZZ_MUTATIONS=COUNT] fuzz-replay FILE...: runs a target on given inputs, and on a fixed series of
 * mutations of each. It needs no libFuzzer.
 */
#include <stdio.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/base/hashmap.h"

/* In a block of its exact size, so that a read past the end shows. */
static void replay(const struct fuzz_target *target, const void *contents, size_t size, bool is_thorough)
{
	auto_free u8 *bytes = xmemdup(contents, size);

	target->run(&(struct fuzz_input){ bytes, size, is_thorough });
}

/* For an input without parts that mutate_fields() knows. */
static size_t flip_bits(u8 *bytes, size_t size, u64 seed)
{
	for (u64 i = 0; i < 1 + seed % 16 + size / 4096; i++) {
		const u64 random = hash_pair(seed, i);

		bytes[random % size] ^= (u8)BIT(random >> 61);
	}
	return size;
}

int main(int argc, char **argv)
{
	const struct fuzz_target *target = fuzz_target__chosen();
	const u64 mutations = strtoull(getenv("FUZZ_MUTATIONS") ?: "0", NULL, 10);

	isolate_process();
	for (int i = 1; i < argc; i++) {
		size_t size;
		auto_free char *contents = read_file(argv[i], &size);

		if (!contents) {
			perror(argv[i]);
			return EXIT_FAILURE;
		}
		fprintf(stderr, "replaying %s\n", argv[i]);
		replay(target, contents, size, true);
		for (u64 seed = 1; seed <= mutations; seed++) {
			auto_free u8 *copy = memcpy(xmalloc(2 * size), contents, size);
			const size_t new_size = target->is_framed ? mutate_fields(copy, size, 2 * size, seed)
			                                          : flip_bits(copy, size, seed);

			fprintf(stderr, "mutation %" PRIu64 "\n", seed);
			require(new_size);
			replay(target, copy, new_size, false);
		}
	}
	return EXIT_SUCCESS;
}
