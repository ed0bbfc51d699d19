# A second link of groupx, whose calls to libc pass through tests/faults/hooks.c.

WRAPPED = $(shell sed -n 's/^WRAP([^,]*, \([a-z0-9_]*\),.*/\1/p' tests/faults/hooks.c)

$(BUILD)/faults/groupx: $(BUILD)/tests/faults/hooks.o $(BUILD)/cli/main.o $(BUILD)/libgroupx.a
	$(call step,link) $(LINK) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LIBRARIES)

test-faults: needs-test
	@$(SANITIZED) $(MAKE) $(ASAN) run-faults

run-faults: $(BUILD)/faults/groupx
	@GROUPX_BUILD=$(abspath $(<D)) scripts/run-tests $(wildcard tests/faults/*.bats)

.PHONY: test-faults run-faults
