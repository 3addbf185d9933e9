/* The size of rings, and the stack copies that they afford, on machines that are larger and smaller than ours. */
#include "tests/unit/unit.h"

#include "util/capture/stack-plan.h"
#include "util/event-parse/events.h"

TEST(all_rings_together_take_at_most_512_mib)
{
	assert_int_equal(affordable_ring(32 * MIB, 16, 1024 * GIB), 32 * MIB);
	assert_int_equal(affordable_ring(32 * MIB, 17, 1024 * GIB), 16 * MIB);
	assert_int_equal(affordable_ring(32 * MIB, 256, 1024 * GIB), 2 * MIB);
	assert_int_equal(affordable_ring(2 * MIB, 4096, 1024 * GIB), 128 * KIB);
}

TEST(a_small_memory_gets_smaller_rings)
{
	assert_int_equal(affordable_ring(32 * MIB, 4, GIB), 8 * MIB);
	assert_int_equal(affordable_ring(2 * MIB, 4, 16 * MIB), 512 * KIB);
}

/* What -g takes on that many CPUs with rings of 32 MB. A frequency of zero is the default; a copy of zero is none. */
static void assert_plan(size_t cpus, u64 given_frequency, u64 frequency, u32 copy)
{
	const struct sampling sampling = { .frequency = given_frequency,
		                           .ring_size = 32 * MIB,
		                           .call_graph.mode = CALL_GRAPH_AUTO };
	struct stack_plan plan = { 0 };
	struct evlist evlist = { 0 };
	struct error err;

	assert_int_equal(parse_events(&evlist, "cpu-clock", &err), 0);

	struct perf_event_attr *attr = &evlist__at(&evlist, 0)->attr;

	attr->sample_type |= PERF_SAMPLE_TIME;
	attr->freq = 1;
	attr->sample_freq = given_frequency ?: DEFAULT_FREQUENCY;
	assert_int_equal(stack_plan__make(&plan, &sampling, &evlist, cpus, &err), 0);
	assert_int_equal(attr->sample_freq, frequency);
	assert_int_equal(plan.choices.items[0].mode, copy ? CALL_GRAPH_DWARF : CALL_GRAPH_FP);
	assert_int_equal(plan.choices.items[0].stack_size, copy);
	vec_free(&plan.choices);
	evlist__free(&evlist);
}

TEST(many_cpus_cost_the_frequency_then_the_size_of_copies_then_the_copies)
{
	assert_plan(32, 0, 1499, 65528);
	assert_plan(64, 0, 997, 65528);
	assert_plan(256, 0, 997, 16384);
	assert_plan(1024, 0, DEFAULT_FREQUENCY, 0);
}

TEST(a_given_frequency_stays_on_many_cpus)
{
	assert_plan(64, 4000, 4000, 16384);
	assert_plan(256, 4000, 4000, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(all_rings_together_take_at_most_512_mib),
		cmocka_unit_test(a_small_memory_gets_smaller_rings),
		cmocka_unit_test(many_cpus_cost_the_frequency_then_the_size_of_copies_then_the_copies),
		cmocka_unit_test(a_given_frequency_stays_on_many_cpus),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
