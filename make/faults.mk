# A second link of groupx, whose calls to libc pass through tests/faults/hooks.c.

$(BUILD)/faults/groupx: $(BUILD)/tests/faults/hooks.o $(BUILD)/cli/main.o $(BUILD)/libgroupx.a
	$(call step,link) $(LINK) -o $@ $^ $(LIBRARIES) $$(nm $< | sed -n 's/.* __wrap_/-Wl,--wrap=/p')

test-faults: needs-test
	@$(SANITIZED) $(MAKE) $(ASAN) run-faults

run-faults: $(BUILD)/faults/groupx
	@GROUPX_BUILD=$(abspath $(<D)) scripts/run-tests $(wildcard tests/faults/*.bats)

.PHONY: test-faults run-faults
