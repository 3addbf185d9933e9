# make test [VARIANT=asan|tsan] [TESTS='tests/cli/record.bats tests/unit/test-sort.c'] [FILTER=regex], and make demo.

# Library flags are read when make starts, so targets that install packages go on in a second make.
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

UNIT_SOURCES := $(wildcard tests/unit/test-*.c)
TESTS ?= $(wildcard tests/cli/*.bats) $(UNIT_SOURCES)
TEST_FILES := $(patsubst %.c,$(BUILD)/%,$(TESTS))

# As typed: a regular expression may hold a dollar sign.
override FILTER := $(value FILTER)
export FILTER

.PHONY: test run-tests demo

test:
	@scripts/install-packages build test
	@scripts/fetch-peer || echo "Tests that compare with that upstream perf will be skipped."
	@scripts/fetch-conda test || echo "Tests of the programs that are missing will be skipped."
	@scripts/fetch-consumers || echo "Tests that run 0x and speedscope will be skipped."
	@$(MAKE) $(SUBMAKE_FLAGS) run-tests

# PERF=path tests another binary.
run-tests: $(filter $(BUILD)/%,$(TEST_FILES)) $(if $(PERF),,$(if $(filter %.bats,$(TESTS)),all))
	@PERF='$(abspath $(or $(PERF),$(BUILD)/perf))' VARIANT='$(VARIANT)' scripts/run-tests $(TEST_FILES)

$(BUILD)/libperf.a: $(LIBRARY_OBJECTS)
	@rm -f $@ && $(AR) qcsT $@ $^

$(UNIT_SOURCES:%.c=$(BUILD)/%): %: %.o $(BUILD)/libperf.a
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

demo:
	@scripts/install-packages build demo
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@scripts/demo

-include $(UNIT_SOURCES:%.c=$(BUILD)/%.d)
