# The Python side of `script -s` travels inside the binary. PYTHON names the default interpreter.

PYTHON ?= python3
EMBEDDED_PYTHON := $(sort $(wildcard util/cmd/script/python/*.py))

$(BUILD)/util/cmd/script/embedded.o: $(BUILD)/python-modules.inc $(BUILD)/python-name.inc
$(BUILD)/python-modules.inc: scripts/embed-files $(EMBEDDED_PYTHON)
	@mkdir -p $(@D)
	@scripts/embed-files $(EMBEDDED_PYTHON) >$@

$(BUILD)/python-name.inc: FORCE
	@mkdir -p $(@D)
	@echo '"$(PYTHON)"' >$@.new
	@cmp -s $@.new $@ || cp $@.new $@
