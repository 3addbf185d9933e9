# The library of record --heap travels inside the binary. It runs in other programs, so it takes no sanitizer.

HEAP_LIBRARY := $(BUILD)/util/capture/heap.preload

$(HEAP_LIBRARY).o: util/capture/heap.preload.c
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(WARNINGS) -O2 -U_FILE_OFFSET_BITS -U_FORTIFY_SOURCE -fPIC -fvisibility=hidden -fno-builtin \
		-fno-plt -fno-omit-frame-pointer -fasynchronous-unwind-tables -MMD -MP -c -o $@ $<

$(BUILD)/util/capture/heap.o: $(BUILD)/heap-library.inc
$(BUILD)/heap-library.inc: $(HEAP_LIBRARY).o
	@$(CC) -shared -s -Wl,--build-id,-z,now -o $(HEAP_LIBRARY).so $< -ldl -pthread
	@od -An -v -to1 $(HEAP_LIBRARY).so | sed 's/ /\\/g; s/.*/"&"/' >$@

-include $(HEAP_LIBRARY).d
