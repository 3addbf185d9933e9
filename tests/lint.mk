# make lint, or one of its parts: lint-format, lint-layers, lint-tags, lint-shell, lint-python, lint-js, lint-build,
# lint-tidy. make format rewrites the C and C++ files.

PRODUCT_FILES := $(wildcard *.[ch] util/*/*.[ch] util/*/*/*.[ch] arch/*.[ch] arch/*/*.[ch] ui/*.[ch] ui/*/*.[ch] \
	bench/*.[ch])
FORMATTED_FILES = $(PRODUCT_FILES) $(shell find tests -name '*.[ch]' -o -name '*.cc')
SHELL_FILES = $(sort $(shell grep -rlE '^.!/.*\b(ba)?sh$$' .ci scripts tests; \
	find scripts tests -name '*.bash' -o -name '*.bats' -o -name '*.sh') tests/guest/assert)
PYTHON_FILES = $(shell find scripts tests util -name '*.py')

# Test programs are left out: they are workloads, and some are wrong on purpose.
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/%.tidy,$(filter %.c,$(PRODUCT_FILES)) $(UNIT_SOURCES))

# clang-tidy also gives clang's own warnings, which saves a second build.
TIDY_FLAGS := $(ALL_CPPFLAGS) $(WARNINGS)
$(BUILD)/%.bpf.tidy: TIDY_FLAGS = $(BPF_FLAGS) $(BPF_WARNINGS)

# The analyzer's default budget for a function is about ten times this, and so is its time.
ANALYZER_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=20000

LINT_PARTS := lint-format lint-layers lint-tags lint-shell lint-python lint-js lint-build lint-tidy
.PHONY: lint format $(LINT_PARTS)

lint:
	@scripts/install-packages build lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going VARIANT=release BUILD=build/lint CFLAGS=-O2 WERROR=-Werror $(LINT_PARTS)
	@echo "lint found nothing"

format:
	@clang-format -i $(FORMATTED_FILES)

lint-format:
	@clang-format --dry-run -Werror $(FORMATTED_FILES)

lint-layers:
	@scripts/check-layers $(PRODUCT_FILES)

lint-tags:
	@scripts/check-tags $(PRODUCT_FILES)

lint-shell:
	@shellcheck --format=gcc $(SHELL_FILES)

lint-python:
	@mypy --strict --no-error-summary --cache-dir build/mypy $(PYTHON_FILES)

# Debian's eslint finds its modules only through this path, unless node is Debian's too.
lint-js:
	@NODE_PATH=/usr/share/nodejs eslint --format unix $(filter %.js,$(FLAME_PAGE))

lint-build: $(LIBRARY_OBJECTS) $(COMMAND_OBJECTS) $(UNIT_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/tests/speed/big-machine.o
	@scripts/check-globals $(LIBRARY_OBJECTS) $(COMMAND_OBJECTS)
	@scripts/check-circles $(LIBRARY_OBJECTS) $(COMMAND_OBJECTS)

lint-tidy: $(TIDY_STAMPS)

.SECONDARY: $(STUBS:%.c=$(BUILD)/%.o)
-include $(STUBS:%.c=$(BUILD)/%.d)

# The object is rebuilt whenever the file or one of its headers changes, so it stands for them all.
$(BUILD)/%.tidy: $(BUILD)/%.o .clang-tidy
	@echo "  TIDY  $*.c"
	@clang-tidy --quiet $*.c -- $(TIDY_FLAGS) $(ANALYZER_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@
