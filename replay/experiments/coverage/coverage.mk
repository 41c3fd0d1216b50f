# The library that saves the counters of a test that crashes, which counters.c embeds.
$(BUILD)/librefail-coverage.so: $(sort $(wildcard replay/experiments/coverage/preload/*.[ch]))

$(BUILD)/obj/replay/experiments/coverage/counters.o: $(BUILD)/librefail-coverage.so
$(BUILD)/obj/replay/experiments/coverage/counters.o: private ALL_CFLAGS += $(EMBED_LIBRARY_FLAGS)
