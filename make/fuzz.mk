# `make test-fuzz` runs every target briefly and the same way each time. For a long run:
#     make test-fuzz FUZZ_SECONDS=600 [FUZZERS=csv]

FUZZERS = $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_LENGTH = $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=20000)
FUZZ_CFLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

test-fuzz: needs-fuzz
	@$(MAKE) CC=clang-22 BUILD=$(BUILD)/fuzz CFLAGS='$(FUZZ_CFLAGS)' CPPFLAGS=-DMEMORY_ALL_MALLOC \
	    $(FUZZERS:%=fuzz-%)

$(BUILD)/tests/fuzz/%_fuzz: $(BUILD)/tests/fuzz/%_fuzz.o $(BUILD)/libgroupx.a
	$(call step,link) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

# Long runs keep what they learn in the corpus folder. An input that fails is saved beside it.
fuzz-%: $(BUILD)/tests/fuzz/%_fuzz
	@$(if $(FUZZ_SECONDS),,rm -rf $<.short;) mkdir -p $<.short $<.long
	@$< $(FUZZ_LENGTH) -timeout=20 -artifact_prefix=$<- $<.$(if $(FUZZ_SECONDS),long,short) \
	    $(wildcard tests/fuzz/seeds/$*) 2>$<.log || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(tail -n 1 $<.log)"

.PHONY: test-fuzz
