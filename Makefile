# `make` builds build/groupx. The other targets are in make/; docs/testing.md lists the tests.

BUILD ?= build
# Debian's hardening costs no time that can be measured, and -O3 with -flto gains none. Moving pairs
# of words through vector registers, as GCC likes to, stalls the merge and other scalar loops.
CFLAGS ?= -O2 -g -fno-tree-slp-vectorize -fstack-protector-strong -D_FORTIFY_SOURCE=2
LANGUAGE = -std=gnu23 -D_GNU_SOURCE -pthread -I.
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
           -Wwrite-strings -Wvla -Wpointer-arith
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LIBRARIES = -lzstd -lcsv -lisal -lxxhash -lgmp -lpcre2-8 -lutf8proc -lsnappy -llz4 -lxlsxwriter -lm
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
MAKEFLAGS += --no-print-directory --no-builtin-rules

# One short line a step; `make V=1` shows the commands.
SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
step = $(if $(V)$(SILENT),,@echo '$(1) $@';) mkdir -p $(@D);

# A file named *_kernel.c is compiled once for each target; engine/base/cpu.h picks at run time.
MACHINE := $(shell $(CC) -dumpmachine 2>/dev/null)
TARGETS = portable $(if $(filter x86_64%,$(MACHINE)),avx2 avx512) \
          $(if $(filter aarch64%,$(MACHINE)),neon)
TARGET_FLAGS_avx2 = -mavx2 -mbmi -mbmi2 -mpclmul -mpopcnt -mlzcnt
TARGET_FLAGS_avx512 = $(TARGET_FLAGS_avx2) -mavx512f -mavx512bw -mavx512cd -mavx512dq -mavx512vl \
                      -mavx512vbmi2 -mavx512vpopcntdq
kernel_flags = $(TARGET_FLAGS_$(1)) -DTARGET=$(1) -DTARGET_$(1)

SOURCES := $(shell find cli engine formats spill -name '*.c' 2>/dev/null | sort)
KERNELS := $(filter %_kernel.c,$(SOURCES))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(KERNELS) cli/main.c,$(SOURCES))) \
           $(foreach target,$(TARGETS),$(KERNELS:%.c=$(BUILD)/%.$(target).o))

all: $(BUILD)/groupx

$(BUILD)/groupx: $(BUILD)/cli/main.o $(BUILD)/libgroupx.a
	$(call step,link) $(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/libgroupx.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c | $(BUILD)/.packages
	$(call step,compile) $(COMPILE) -c -o $@ $<

define kernel_rule
$$(BUILD)/%.$(1).o: %.c | $$(BUILD)/.packages
	$$(call step,compile) $$(COMPILE) $$(call kernel_flags,$(1)) -c -o $$@ $$<
endef
$(foreach target,$(TARGETS),$(eval $(call kernel_rule,$(target))))

# Building only names what is missing. Targets that depend on needs-GROUP install it, and then
# build in a second make.
$(BUILD)/.packages:
	@scripts/packages check build
	@mkdir -p $(@D)
	@touch $@

needs-%:
	@scripts/packages install build $*

demo: needs-build
	@$(MAKE) all
	@PATH="$(abspath $(BUILD)):$$PATH" scripts/demo

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard make/*.mk))

.PHONY: all demo clean
.SECONDARY:
.DELETE_ON_ERROR:
-include $(shell find $(addprefix $(BUILD)/,cli engine formats spill tests) -name '*.d' 2>/dev/null)
