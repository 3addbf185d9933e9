# make speed [ROWS=regex] [PEER=7.2|6.12|6.1|path] [RUNS=3]

PEER ?= 7.2
RUNS ?= 3

.PHONY: speed run-speed

speed:
	@scripts/install-packages build speed
	@$(if $(filter 7.2 6.12,$(PEER)),scripts/fetch-peer $(PEER))
	@scripts/fetch-conda speed || echo "The rows of Python and Java will fail."
	@$(MAKE) $(SUBMAKE_FLAGS) run-speed

run-speed: $(if $(PERF),,all)
	@tests/speed/run '$(PEER)' --perf '$(or $(PERF),$(BUILD)/perf)' --runs '$(RUNS)' --rows '$(value ROWS)'
