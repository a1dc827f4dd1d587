# Included by the top-level Makefile. See docs/aarch64.md.

ARM_BUILD := $(BUILD)/aarch64
ARM_ROOT := $(abspath $(ARM_BUILD))/root
ARM_PACKAGES := libc6-dev libstdc++-12-dev libunwind-dev libelf-dev libdw-dev libinih-dev libzstd-dev \
                libzydis-dev libglib2.0-dev libjson-c-dev libiberty-dev libncurses-dev zlib1g-dev \
                libcmocka-dev busybox
AGENT_UNIT_TESTS := $(filter $(BUILD)/tests/unit/agent/%,$(UNIT_TESTS))

.PHONY: test-aarch64 aarch64-packages aarch64-build

$(BUILD)/tests/aarch64/describe: $(call objects,sanitized,tests/aarch64/describe.c $(filter-out %/native.c,$(wildcard common/arch/aarch64/*.c)))
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^

aarch64-packages:
	@scripts/install-packages build test $(if $(filter aarch64,$(ARCH)),,aarch64)

$(ARM_ROOT)/unpacked: tests/aarch64/unpack-packages tests/aarch64/tests.mk
	tests/aarch64/unpack-packages $(ARM_ROOT) $(ARM_PACKAGES)
	@touch $@

ifeq ($(ARCH),aarch64)
aarch64-build: aarch64-packages
	$(Q)$(MAKE) --no-print-directory all $(AGENT_UNIT_TESTS)
else
aarch64-build: aarch64-packages $(ARM_ROOT)/unpacked
	$(Q)PKG_CONFIG_SYSROOT_DIR=$(ARM_ROOT) \
	    PKG_CONFIG_LIBDIR=$(ARM_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig:$(ARM_ROOT)/usr/share/pkgconfig \
	    $(MAKE) --no-print-directory BUILD=$(ARM_BUILD) CC="aarch64-linux-gnu-gcc --sysroot=$(ARM_ROOT)" \
	    LIBUNWIND_PATH=/usr/lib/aarch64-linux-gnu/libunwind-aarch64.so.8 \
	    all $(AGENT_UNIT_TESTS:$(BUILD)/%=$(ARM_BUILD)/%)
endif

test-aarch64: aarch64-build
	$(Q)$(MAKE) --no-print-directory all $(BUILD)/linesman-sanitized $(BUILD)/tests/aarch64/describe
	BUILD_DIRECTORY=$(abspath $(BUILD)) PYTHONPATH=tests/end_to_end \
	    $(PYTEST) -p no:cacheprovider -q -rs tests/aarch64 $(PYTEST_OPTIONS)
