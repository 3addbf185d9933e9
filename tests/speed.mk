# make speed [ROWS=regex] [PEER=7.2|6.12|6.1|path] [RUNS=3]

PEER ?= 7.2
RUNS ?= 3

.PHONY: speed run-speed

speed:
	@scripts/install-packages build speed
	@$(if $(filter 7.2 6.12,$(PEER)),scripts/fetch-peer $(PEER))
	@scripts/fetch-conda speed || echo "The rows of Python and Java will fail."
	@$(MAKE) $(SUBMAKE_FLAGS) run-speed

$(BUILD)/tests/speed/big-machine: %: %.o $(BUILD)/libperf.a
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

run-speed: export BIG_MACHINE = $(abspath $(BUILD)/tests/speed/big-machine)
run-speed: $(if $(PERF),,all) $(BUILD)/tests/speed/big-machine
	@tests/speed/run '$(PEER)' --perf '$(or $(PERF),$(BUILD)/perf)' --runs '$(RUNS)' --rows '$(value ROWS)'

-include $(BUILD)/tests/speed/big-machine.d
