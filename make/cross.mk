# The kernels that this machine's processor cannot run, under emulation.

# The unit tests that try each target.
KERNEL_TESTS = $(basename $(shell grep -lE 'cpu_choose|csv_oracle' tests/unit/*_test.c))
ARM_ROOT = $(abspath $(BUILD))/arm64/root

test-cross: test-neon test-avx512

$(BUILD)/arm64/.unpacked:
	@scripts/arm64-libraries $(ARM_ROOT)
	@touch $@

# With Clang, since Debian's cross GCC is too old.
test-neon: needs-cross $(BUILD)/arm64/.unpacked
	@TEST_EMULATOR='qemu-aarch64 -L $(ARM_ROOT)' $(MAKE) run-kernel-tests BUILD=$(BUILD)/arm64 \
	    CC='clang-22 --target=aarch64-linux-gnu --sysroot=$(ARM_ROOT)' \
	    CFLAGS=-O1 LDFLAGS=-fuse-ld=lld

# Every feature is said to be there, so that the emulated kernels are chosen.
test-avx512: needs-cross
	@$(MAKE) run-kernel-tests BUILD=$(BUILD)/avx512 CFLAGS=-O1 \
	    CPPFLAGS="'-D__builtin_cpu_supports(feature)=1'" \
	    TARGET_FLAGS_avx512='$(TARGET_FLAGS_avx2) -Wno-psabi -include tests/cross/avx512.h'

run-kernel-tests:
	@$(MAKE) run-suites SUITES='$(KERNEL_TESTS:%=$(BUILD)/%)'

.PHONY: test-cross test-neon test-avx512 run-kernel-tests
