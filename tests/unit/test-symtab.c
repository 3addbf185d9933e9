#include "tests/unit/unit.h"
#include "util/base/outbuf.h"
#include "util/symbol/kallsyms-parts.h"
#include "util/symbol/kallsyms.h"

static const struct symbol *find_plainly(const struct symtab *symtab, u64 address)
{
	const struct symbol *innermost = NULL;

	vec_for_each(symbol, &symtab->symbols) {
		if (address >= symbol->start && address - symbol->start < symbol->size)
			innermost = symbol;
	}
	return innermost;
}

static void assert_same_within_reach(const struct symtab *symtab, u64 address)
{
	struct reach reach = reach_in_granule(address);
	const struct symbol *symbol = symtab__find_with_reach(symtab, address, &reach);

	for (u64 i = 0; i <= reach.below + reach.above; i++)
		assert_ptr_equal(symtab__find(symtab, address - reach.below + i), symbol);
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

			for (size_t i = 0; i < ARRAY_SIZE(near); i++) {
				assert_ptr_equal(symtab__find(&symtab, near[i]), find_plainly(&symtab, near[i]));
				assert_same_within_reach(&symtab, near[i]);
			}
		}
		symtab__free(&symtab);
	}
}

#define KERNEL_START UINT64_C(0xffffffff81000000)

/* With aliases, wide gaps, names longer than a probe, lines that are no symbols, and modules at the end. */
static void write_kallsyms(struct outbuf *text, int count, bool is_sorted)
{
	u64 seed = 7, address = KERNEL_START;

	for (int i = 0; i < 500; i++)
		outbuf__printf(text, "%016x D per_cpu_%d\n", 8 * i, i);
	outbuf__printf(text, "%" PRIx64 " T _text\n%" PRIx64 " T first\n", address, address);
	for (int i = 0; i < count; i++) {
		address += i % 1000 == 999 ? 3 * MIB : next_random(&seed) % 3 * 16;
		outbuf__printf(text, "%" PRIx64 " %c f%0*d\n", is_sorted ? address : next_random(&seed),
		               "tTWdA?"[next_random(&seed) % 6], i % 97 ? 1 : 300, i);
	}
	for (int i = 0; i < 1000; i++)
		outbuf__printf(text, "%" PRIx64 " t m%d\t[module]\n", next_random(&seed), i);
}

static struct kallsyms_parts *open_parts(const struct outbuf *text, const char *anchor, size_t part_size)
{
	const struct memory_file file = memory_file__new(text->data, text->size);
	struct kallsyms_parts *parts = kallsyms_parts__open(file.path, anchor, part_size);

	close(file.fd);
	return parts;
}

static void assert_same_symbol(const struct symbol *found, const struct symbol *expected)
{
	assert_int_equal(!found, !expected);
	if (!found || !expected)
		return;
	assert_string_equal(found->raw_name, expected->raw_name);
	assert_int_equal(found->start, expected->start);
	assert_int_equal(found->size, expected->size);
}

TEST(kallsyms_in_parts_equal_the_whole)
{
	for (size_t part_size = 1; part_size <= KALLSYMS_PART_SIZE; part_size *= 2) {
		auto_outbuf struct outbuf text = { 0 };
		auto_struct(symtab) whole = { 0 };
		auto_struct(symtab) first = { 0 };
		size_t size;

		write_kallsyms(&text, 10000, true);

		struct kallsyms_parts *parts = open_parts(&text, "_text", part_size);

		assert_non_null(parts);

		auto_free char *first_text = kallsyms_parts__first_text(parts, &size);

		kallsyms__parse(first_text, size, NULL, &first);
		assert_int_equal(symtab__find_by_name(&first, "_text")->start, KERNEL_START);
		kallsyms_parts__attach(parts, &first);
		symtab__finish(&first);
		kallsyms__parse(outbuf__string(&text), text.size, NULL, &whole);
		symtab__finish(&whole);
		assert_true(first.symbols.count < whole.symbols.count / 4);
		vec_for_each(symbol, &whole.symbols) {
			const u64 near[] = { symbol->start - 1, symbol->start, symbol->start + symbol->size };

			for (size_t i = 0; i < ARRAY_SIZE(near); i++)
				assert_same_symbol(symtab__find(&first, near[i]), symtab__find(&whole, near[i]));
		}
		kallsyms_parts__delete(parts);
	}
}

TEST(other_kallsyms_are_left_whole)
{
	auto_outbuf struct outbuf sorted = { 0 }, unsorted = { 0 }, few = { 0 };

	write_kallsyms(&sorted, 10000, true);
	write_kallsyms(&unsorted, 10000, false);
	write_kallsyms(&few, 100, true);
	assert_null(open_parts(&sorted, "_stext", KALLSYMS_PART_SIZE));
	assert_null(open_parts(&unsorted, "_text", KALLSYMS_PART_SIZE));
	assert_null(open_parts(&few, "_text", KALLSYMS_PART_SIZE));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_look_up_equals_a_plain_search),
		cmocka_unit_test(kallsyms_in_parts_equal_the_whole),
		cmocka_unit_test(other_kallsyms_are_left_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
