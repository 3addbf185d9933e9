# make test-guest [GUESTS=arm64] [TESTS='tests/guest/smoke.arm64.sh tests/guest/smoke.bats'] [FILTER=regex]

GUESTS ?= x86_64 arm64
CHOSEN_GUEST_TESTS = $(or $(filter tests/guest/%,$(TESTS)),$(wildcard tests/guest/*.sh tests/guest/*.bats))
ARM64_SYSROOT = $(shell bash -c '. scripts/places.bash && guest_folder arm64')/sysroot
ARM64_LIBRARY_PATH = $(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu:$(ARM64_SYSROOT)/lib/aarch64-linux-gnu

.PHONY: test-guest run-guest-tests arm64

test-guest:
	@scripts/install-packages build guest
	@for guest in $(GUESTS); do scripts/fetch-guest $$guest || echo "The $$guest guest will be skipped."; done
	@$(MAKE) $(SUBMAKE_FLAGS) VARIANT=release run-guest-tests

run-guest-tests: $(if $(PERF),,all) $(if $(PERF_ARM64),,$(filter arm64,$(GUESTS)))
	@PERF='$(abspath $(or $(PERF),$(BUILD)/perf))' GUEST_TESTS='$(filter %.sh,$(CHOSEN_GUEST_TESTS))' scripts/run-tests \
		$(if $(filter %.sh,$(CHOSEN_GUEST_TESTS)),$(GUESTS:%=guest:%)) $(filter %.bats,$(CHOSEN_GUEST_TESTS))

# Builds build/arm64/perf against the libraries that scripts/fetch-guest unpacked.
arm64:
	@if [ -d '$(ARM64_SYSROOT)' ]; then \
		PKG_CONFIG_SYSROOT_DIR='$(ARM64_SYSROOT)' \
		PKG_CONFIG_LIBDIR='$(ARM64_SYSROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM64_SYSROOT)/usr/share/pkgconfig' \
		$(MAKE) --no-print-directory CROSS_COMPILE=aarch64-linux-gnu- BUILD=build/arm64 \
			CC='$(filter ccache,$(CC)) aarch64-linux-gnu-gcc --sysroot=$(ARM64_SYSROOT)' \
			LDFLAGS='-Wl,-rpath-link,$(ARM64_LIBRARY_PATH)' all; \
	else \
		echo "There is no arm64 sysroot, so no arm64 build. scripts/fetch-guest arm64 makes one."; \
	fi
