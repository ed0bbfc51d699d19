# The tests; docs/testing.md says what each target checks.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
SUITES = $(wildcard tests/*.bats) $(UNIT_TESTS)
RUN_TESTS = GROUPX_BUILD=$(abspath $(BUILD)) scripts/run-tests

# Each kind of build has its own folder, so that none is rebuilt when another is made.
ASAN = BUILD=$(BUILD)/asan CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'
TSAN = BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread'

# A sanitizer's report must not pass for one of groupx's own exit statuses.
SANITIZED = GROUPX_SANITIZED=1 ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1 \
            TSAN_OPTIONS=exitcode=99:halt_on_error=1:atexit_sleep_ms=0

$(BUILD)/tests/unit/%_test: $(BUILD)/tests/unit/%_test.o $(BUILD)/libgroupx.a
	$(call step,link) $(LINK) -o $@ $^ $(LIBRARIES) -lcmocka

test: needs-test
	@$(MAKE) run-suites

test-asan: needs-test
	@$(SANITIZED) $(MAKE) $(ASAN) run-suites

test-tsan: needs-test
	@$(SANITIZED) GROUPX_SANITIZED=thread $(MAKE) $(TSAN) run-suites

run-suites: $(if $(filter %.bats,$(SUITES)),$(BUILD)/groupx) $(filter $(UNIT_TESTS),$(SUITES))
	@$(RUN_TESTS) $(SUITES)

test-interop test-cluster: test-%: needs-test
	@$(MAKE) all
	GROUPX_BUILD=$(abspath $(BUILD)) tests/$*/run

.PHONY: test test-asan test-tsan run-suites test-interop test-cluster
