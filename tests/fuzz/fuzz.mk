# `make fuzzers` builds a libFuzzer program in build/fuzz/targets/ for each tests/fuzz/*.c.

FUZZ_CC ?= clang
# The depth of the stack varies from run to run, and would make a seeded round vary too.
FUZZ_CFLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzzers

fuzzers:
	$(MAKE) BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(BUILD)/fuzz/targets/%)

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/lib/fuzz.o $(BUILD)/librefail.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(wildcard $(BUILD)/obj/tests/fuzz/*.d $(BUILD)/obj/tests/fuzz/lib/*.d)
