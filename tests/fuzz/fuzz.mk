# `make fuzzers` builds a libFuzzer program in build/fuzz/targets/ for each tests/fuzz/*.c.
# With SHORT=1 they are unoptimized and in build/fuzz/short/targets/: a short round spends most of
# its time on compiling.

FUZZ_CC ?= clang
FUZZ_BUILD := $(BUILD)/fuzz$(if $(SHORT),/short)
# The depth of the stack varies from run to run, and would make a seeded round vary too.
FUZZ_CFLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth \
	$(if $(SHORT),-fno-sanitize-coverage=trace-cmp,-O1 -g)
FUZZ_TARGETS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))

.PHONY: fuzzers

fuzzers:
	$(MAKE) BUILD=$(FUZZ_BUILD) CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_TARGETS:%=$(FUZZ_BUILD)/targets/%)

$(BUILD)/targets/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/obj/tests/fuzz/lib/fuzz.o $(BUILD)/librefail.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

-include $(wildcard $(BUILD)/obj/tests/fuzz/*.d $(BUILD)/obj/tests/fuzz/lib/*.d)
