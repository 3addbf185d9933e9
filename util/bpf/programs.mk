# Each NAME.bpf.c is compiled for BPF and travels inside the binary, where bpf_loader__new("NAME") finds it.

BPF_SOURCES := $(if $(filter clang libbpf,$(LEFT_OUT)),,$(wildcard util/bpf/*.bpf.c \
	$(if $(filter runtimes,$(LEFT_OUT)),,util/runtime/*/*.bpf.c)))
BPF_OBJECTS := $(BPF_SOURCES:%.c=$(BUILD)/%.o)

# The headers of Linux and libbpf are where CC finds them, which may be a sysroot. Maps are described in BTF, hence -g.
# The instruction set is fixed because newer compilers default to one that old verifiers follow less well.
BPF_FLAGS = -target bpf -mcpu=v2 -std=gnu11 -ffreestanding -fno-stack-protector -O2 -g -fdebug-compilation-dir . -I. \
	$(shell LC_ALL=C $(CC) $(CPPFLAGS) -E -v -x c /dev/null 2>&1 | sed -n '/^.include </,/^End/s/^ /-idirafter /p')
BPF_WARNINGS := $(filter-out -Wmissing-prototypes,$(WARNINGS))

$(BPF_OBJECTS): $(BUILD)/%.o: %.c
	@echo "  BPF   $<"
	@mkdir -p $(@D)
	@$(CLANG) $(BPF_FLAGS) $(BPF_WARNINGS) -MMD -MP -c -o $@ $<

$(BUILD)/util/bpf/loader.o: $(BUILD)/bpf-objects.inc
$(BUILD)/bpf-objects.inc: $(BPF_OBJECTS) $(BUILD)/sonames.inc
	@for object in $(BPF_OBJECTS); do \
		echo "OBJECT(\"$$(basename $$object .bpf.o)\", \"\"" && od -An -v -to1 $$object | sed 's/ /\\/g; s/.*/"&"/' && \
		echo ')' || exit; \
	done >$@

-include $(BPF_OBJECTS:.o=.d)
