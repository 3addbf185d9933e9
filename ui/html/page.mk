# The page of `perf flame` travels inside the binary.

FLAME_PAGE := $(sort $(wildcard $(addprefix ui/html/*.,html css js)))

$(BUILD)/util/export/html.o: $(BUILD)/flame-page.inc
$(BUILD)/flame-page.inc: scripts/embed-files $(FLAME_PAGE)
	@mkdir -p $(@D)
	@scripts/embed-files $(FLAME_PAGE) >$@
