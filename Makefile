# `make` builds ./perf. Documentation/contributing.adoc describes the other targets.

VERSION := 0.1.0

# VARIANT picks a build with its own folder: release, asan or tsan. CROSS_COMPILE prefixes the tools.
VARIANT ?= release
BUILD ?= build/$(VARIANT)
ifneq ($(CROSS_COMPILE),)
CC := $(CROSS_COMPILE)gcc
endif
PKG_CONFIG ?= pkg-config
CLANG ?= clang

LIBRARIES := libelf libdw libtraceevent libzstd liblzma libdeflate zlib

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wstrict-prototypes -Wmissing-prototypes -Wshadow -Wvla -Wformat-security $(WERROR)
SANITIZE_asan := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
SANITIZE_tsan := -O1 -fsanitize=thread
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES) 2>/dev/null))
ALL_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERF_VERSION='"$(VERSION)"' -I. -I$(BUILD) \
	$(LIBRARY_CFLAGS) $(CPPFLAGS)
ALL_CFLAGS := $(WARNINGS) -pthread -fno-omit-frame-pointer $(CFLAGS) $(SANITIZE_$(VARIANT))
LDLIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -liberty -lm -ldl

# An optional library is left out when its headers are missing or WITHOUT names it. util/stubs/NAME.c then takes the
# place of its users. clang, which compiles the BPF programs, is left out likewise.
USERS_OF_capstone := util/cmd/annotate/disassembler.c
USERS_OF_jansson := util/metric/json-tree.c
USERS_OF_libarchive := util/cmd/archive/%
USERS_OF_libbpf := util/bpf/loader.c util/cmd/probe/btf.c
USERS_OF_libdebuginfod := util/buildid/debuginfod.c
USERS_OF_libpfm4 := util/pmu/vendor.c
USERS_OF_libunwind := util/unwind/libunwind.c
USERS_OF_runtimes := util/record/runtimes.c util/bpf/relay.c $(wildcard util/runtime/*.c) \
	$(foreach name,python hotspot node dotnet native,util/runtime/$(name)/%)
USERS_OF_slang := ui/tui/screen.c
STUBS := $(wildcard util/stubs/*.c)
OPTIONAL := $(sort clang $(basename $(notdir $(STUBS))))
ifneq ($(filter-out $(OPTIONAL),$(WITHOUT)),)
$(error WITHOUT names $(filter-out $(OPTIONAL),$(WITHOUT)), but the optional libraries are: $(OPTIONAL))
endif
SONAMES := $(filter-out $(addsuffix =%,$(WITHOUT)), \
	$(shell CC='$(CC)' CLANG='$(CLANG)' CPPFLAGS='$(CPPFLAGS)' scripts/find-libraries))
LEFT_OUT := $(strip $(foreach name,$(OPTIONAL),$(if $(filter $(name)=%,$(SONAMES)),,$(name))))

LIBRARY_SOURCES := $(filter $(LEFT_OUT:%=util/stubs/%.c),$(STUBS)) \
	$(filter-out $(STUBS) %.bpf.c %.preload.c $(foreach name,$(LEFT_OUT),$(USERS_OF_$(name))), \
	$(wildcard util/*/*.c util/*/*/*.c arch/*.c arch/*/*.c ui/*.c ui/*/*.c bench/*.c))
COMMAND_SOURCES := perf.c $(wildcard builtin-*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/%.o)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:

ifeq ($(BUILD),build/release)
all: perf
perf: $(BUILD)/perf
	@cp -f $< $@.new && mv -f $@.new $@
else
all: $(BUILD)/perf
endif

$(BUILD)/perf: $(COMMAND_OBJECTS) $(LIBRARY_OBJECTS)
	@echo "  LINK  $@"
	@$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c | $(BUILD)/libraries.ok
	@echo "  CC    $<"
	@mkdir -p $(@D)
	@$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libraries.ok: scripts/check-libraries
	@CC='$(CC)' CPPFLAGS='$(ALL_CPPFLAGS)' scripts/check-libraries
	@mkdir -p $(@D) && touch $@

$(BUILD)/util/base/library.o: $(BUILD)/sonames.inc
$(BUILD)/sonames.inc: FORCE | $(BUILD)/libraries.ok
	@printf '#define SONAME_%s %s\n' $(subst =, '",$(SONAMES:%=%"')) $(LEFT_OUT:%=% NULL) >$@.new
	@cmp -s $@.new $@ || { cp $@.new $@ $(if $(LEFT_OUT),&& echo '$(LEFT_OUT_NOTICE)'); }
LEFT_OUT_NOTICE = Building without $(LEFT_OUT). Documentation/install.adoc says what each is for.

# The command table. The list is rewritten only when a command comes or goes.
$(COMMAND_OBJECTS): $(BUILD)/commands.inc
$(BUILD)/commands.inc: FORCE
	@mkdir -p $(@D)
	@printf 'COMMAND(%s)\n' $(subst -,_,$(sort $(patsubst builtin-%.c,%,$(wildcard builtin-*.c)))) >$@.new
	@cmp -s $@.new $@ || cp $@.new $@

# The manual travels inside the binary, so `perf help` works wherever the binary is copied.
$(BUILD)/util/cli/manual.o: $(BUILD)/manual-pages.inc
$(BUILD)/manual-pages.inc: scripts/embed-files $(wildcard Documentation/perf*.adoc)
	@mkdir -p $(@D)
	@scripts/embed-files $(sort $(filter %.adoc,$^)) >$@

clean:
	rm -rf build perf

-include $(wildcard util/*/*.mk util/cmd/*/*.mk ui/*/*.mk scripts/packaging/*.mk tests/*.mk)
-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
