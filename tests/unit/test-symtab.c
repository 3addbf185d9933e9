#include "tests/unit/unit.h"
#include "util/symbol/symtab.h"

static const struct symbol *find_plainly(const struct symtab *symtab, u64 address)
{
	const struct symbol *innermost = NULL;

	vec_for_each(symbol, &symtab->symbols) {
		if (address >= symbol->start && address - symbol->start < symbol->size)
			innermost = symbol;
	}
	return innermost;
}

/* Gaps of any width, as between a kernel and its modules, and some symbols inside others. */
static void a_look_up_equals_a_plain_search(UNUSED void **state)
{
	u64 seed = 1;

	for (int round = 0; round < 300; round++) {
		struct symtab symtab = { .keep_mangled = true };
		u64 start = random_of_any_width(&seed) / 2;

		for (int i = 0; i < round; i++) {
			symtab__add(&symtab, start, next_random(&seed) % 40, "f", BINDING_GLOBAL, 0);
			start += 8 +
			         (next_random(&seed) % 50 ? next_random(&seed) % 32 : random_of_any_width(&seed) >> 10);
		}
		symtab__finish(&symtab);
		assert_null(symtab__find(&symtab, UINT64_MAX));
		vec_for_each(symbol, &symtab.symbols) {
			const u64 near[] = { symbol->start - 1, symbol->start, symbol->start + symbol->size - 1,
				             symbol->start + symbol->size, random_of_any_width(&seed) };

			for (size_t i = 0; i < ARRAY_SIZE(near); i++)
				assert_ptr_equal(symtab__find(&symtab, near[i]), find_plainly(&symtab, near[i]));
		}
		symtab__free(&symtab);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_look_up_equals_a_plain_search) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
