# `make lint` checks everything; `make lint FILES='engine/base/*'` only those files.

FILES = $(shell find cli engine formats spill tests scripts samples .ci -type f | sort)
LINTED := $(wildcard $(FILES))
scripts_in = $(shell grep -lsIE -m1 '^\#!.*\b($(1))$$' /dev/null $(LINTED))
C_FILES = $(filter %.c %.h,$(LINTED))
SHELL_FILES = $(sort $(filter %.bats %.bash,$(LINTED)) $(call scripts_in,bash|sh))
PYTHON_FILES = $(sort $(filter %.py,$(LINTED)) $(call scripts_in,python3))

# The analyzer follows each function's paths for this many steps. Its own default, 225,000, is
# several times slower: `make lint ANALYZER_STEPS=225000 BUILD=build/deep`.
ANALYZER_STEPS = 20000
TIDY = clang-tidy-22 --quiet \
       $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_STEPS))
TIDY_FLAGS_neon = --target=aarch64-linux-gnu -idirafter /usr/aarch64-linux-gnu/include \
                  -idirafter /usr/include
TIDIED = $(patsubst %.c,$(BUILD)/%.tidy,$(filter-out %_kernel.c,$(filter %.c,$(LINTED)))) \
         $(foreach target,$(sort $(TARGETS) neon), \
             $(patsubst %.c,$(BUILD)/%.$(target).tidy,$(filter %_kernel.c,$(LINTED))))

lint: needs-test needs-lint
	@$(MAKE) --keep-going BUILD=$(BUILD)/lint CFLAGS='$(filter-out -g,$(CFLAGS)) -Werror' \
	    lint-format lint-includes lint-shell lint-python lint-c

lint-format:
	@$(if $(C_FILES),clang-format-22 --dry-run --Werror $(C_FILES))

lint-includes:
	@scripts/check-includes

lint-shell:
	@$(if $(SHELL_FILES),shellcheck --external-sources $(SHELL_FILES))

# A folder at a time, since each is a program of its own.
lint-python:
	@$(foreach folder,$(sort $(dir $(PYTHON_FILES))), \
	    mypy --strict --ignore-missing-imports --scripts-are-modules --no-error-summary \
	        --cache-dir $(BUILD)/mypy $(filter $(wildcard $(folder)*),$(PYTHON_FILES)) &&) true

lint-c: $(TIDIED)

# Making the object first gives the compiler's warnings, and a new check when a header changes.
$(BUILD)/%.tidy: %.c $(BUILD)/%.o .clang-tidy
	@$(TIDY) $< -- $(LANGUAGE) $(WARNINGS) 2>/dev/null
	@touch $@

define tidy_kernel_rule
$$(BUILD)/%.$(1).tidy: %.c $$(BUILD)/%.$(if $(filter $(1),$(TARGETS)),$(1),portable).o .clang-tidy
	@$$(TIDY) $$< -- $$(LANGUAGE) $$(WARNINGS) $$(TIDY_FLAGS_$(1)) $$(call kernel_flags,$(1)) 2>/dev/null
	@touch $$@
endef
$(foreach target,$(sort $(TARGETS) neon),$(eval $(call tidy_kernel_rule,$(target))))

.PHONY: lint lint-format lint-includes lint-shell lint-python lint-c
