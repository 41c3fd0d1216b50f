# `make coverage [TESTS=tests/x.bats]` runs the tests on a build that counts the lines it reaches.

TESTS ?= tests
COVERAGE := $(abspath $(BUILD))/coverage

.PHONY: coverage

# Writing the counters disturbs the tests that watch refail's own system calls, so failures pass.
coverage: $(BUILD)/obj/tests/lib/dump-counters.o
	scripts/install-packages build demo test coverage
	$(MAKE) BUILD=$(BUILD)/coverage CFLAGS='-O0 -g --coverage' LDFLAGS='-Wl,--wrap=_exit $<' all unit
	find $(COVERAGE) -name '*.gcda' -delete
	-for test in $(UNIT_TESTS:$(BUILD)/%=$(COVERAGE)/%); do $$test >/dev/null; done
	-REFAIL=$(COVERAGE)/refail bats --jobs "$$(nproc)" --no-parallelize-within-files $(TESTS)
	mkdir -p $(COVERAGE)/html
	gcovr --exclude 'tests/' --print-summary --html-details $(COVERAGE)/html/index.html $(COVERAGE)/obj
