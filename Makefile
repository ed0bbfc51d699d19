BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef \
           -Wwrite-strings -Wvla -Wpointer-arith
COMPILE = $(CC) -std=gnu11 -D_GNU_SOURCE -pthread -I. $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LIBRARIES = -lzstd -lcsv -lisal -lxxhash -lgmp -lpcre2-8 -lutf8proc -lsnappy -llz4 -lxlsxwriter -lm
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

# A file named *_kernel.c is compiled once for each target; engine/base/cpu.h picks at run time.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
TARGETS = portable avx2 avx512
else
TARGETS = portable neon
endif
TARGET_FLAGS_avx2 = -mavx2 -mbmi -mbmi2 -mpclmul -mpopcnt -mlzcnt
TARGET_FLAGS_avx512 = $(TARGET_FLAGS_avx2) -mavx512f -mavx512bw -mavx512vl -mavx512vbmi2

SOURCES := $(shell find cli engine formats spill -name '*.c' | sort)
KERNELS := $(filter %_kernel.c,$(SOURCES))
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter-out $(KERNELS) cli/main.c,$(SOURCES))) \
           $(foreach target,$(TARGETS),$(KERNELS:%.c=$(BUILD)/%.$(target).o))

all: $(BUILD)/groupx

$(BUILD)/groupx: $(BUILD)/cli/main.o $(BUILD)/libgroupx.a
	$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/libgroupx.a: $(OBJECTS)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

define kernel_rule
$$(BUILD)/%.$(1).o: %.c
	@mkdir -p $$(@D)
	$$(COMPILE) $$(TARGET_FLAGS_$(1)) -DTARGET=$(1) -DTARGET_$(1) -c -o $$@ $$<
endef
$(foreach target,$(TARGETS),$(eval $(call kernel_rule,$(target))))

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libgroupx.a
	$(LINK) -o $@ $^ $(LIBRARIES) -lcmocka

clean:
	rm -rf $(BUILD)

.PHONY: all clean
.SECONDARY:
-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
