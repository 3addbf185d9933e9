# make fuzz [TARGETS=regex] [SECONDS=300] [FUZZ_JOBS=2]

SECONDS ?= 300
FUZZ_JOBS ?= 2

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c)
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out %/entry.c %/shortcuts.c %/replay.c %/capture.c,$(FUZZ_SOURCES))) \
	$(filter-out $(BUILD)/perf.o,$(COMMAND_OBJECTS)) $(BUILD)/libperf.a
FUZZ_SHORTCUTS := tracepoints__new dry_run__first_crash vendor_events__visit

FUZZ_CAPTURED := process_vm_readv python_reader__new python_reader__read jvm__step_out

.PHONY: fuzz

# Unlike gcc, clang does not define the macro.
fuzz:
	@scripts/install-packages build fuzz
	@scripts/fetch-conda test || echo "Only the Python and Java of this machine will give seeds."
	@$(MAKE) $(SUBMAKE_FLAGS) all $(BUILD)/perf-capturing
	@$(MAKE) $(SUBMAKE_FLAGS) VARIANT=asan BUILD=build/fuzz CC='$(filter ccache,$(CC)) clang' \
		CFLAGS='-gline-tables-only -fsanitize=fuzzer-no-link' CPPFLAGS=-D__SANITIZE_ADDRESS__ build/fuzz/fuzzer
	@tests/fuzz/run '$(value TARGETS)' '$(SECONDS)' '$(FUZZ_JOBS)'

$(FUZZ_SOURCES:%.c=$(BUILD)/%.o): $(BUILD)/commands.inc

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/entry.o $(BUILD)/tests/fuzz/shortcuts.o $(FUZZ_OBJECTS)
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(FUZZ_SHORTCUTS:%=-Wl,--wrap=%) -Wl,--wrap=process_vm_readv $(LDFLAGS) \
		-o $@.new $^ $(LDLIBS) && mv -f $@.new $@

$(BUILD)/fuzz-replay: $(BUILD)/tests/fuzz/replay.o $(FUZZ_OBJECTS)
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) -Wl,--wrap=process_vm_readv $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/perf-capturing: $(BUILD)/tests/fuzz/capture.o $(COMMAND_OBJECTS) $(BUILD)/libperf.a
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) $(FUZZ_CAPTURED:%=-Wl,--wrap=%) $(LDFLAGS) -o $@ $^ $(LDLIBS)

# For tests/cli/fuzz.bats, unless another binary is under test.
ifeq ($(PERF),)
run-tests: export FUZZ_REPLAY = $(abspath $(BUILD)/fuzz-replay)
run-tests: $(if $(filter %/fuzz.bats,$(TESTS)),$(BUILD)/fuzz-replay $(BUILD)/perf-capturing)
endif

-include $(FUZZ_SOURCES:%.c=$(BUILD)/%.d)
