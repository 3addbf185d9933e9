# make speed [ROWS=regex] [PEER=6.1|6.12|path] [RUNS=3]

PEER ?= 6.12
RUNS ?= 3

.PHONY: speed run-speed

speed:
	@scripts/install-packages build speed
	@[ '$(PEER)' != 6.12 ] || scripts/fetch-peer
	@$(MAKE) $(SUBMAKE_FLAGS) run-speed

run-speed: $(if $(PERF),,all)
	@tests/speed/run '$(PEER)' --perf '$(or $(PERF),$(BUILD)/perf)' --runs '$(RUNS)' --rows '$(value ROWS)'
