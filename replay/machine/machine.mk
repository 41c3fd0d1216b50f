# The library that moves the clock, which watcher.c embeds in the program.
$(BUILD)/librefail-clock.so: replay/machine/clock.preload.c replay/machine/clock_offset.h

$(BUILD)/obj/replay/machine/watcher.o: $(BUILD)/librefail-clock.so
$(BUILD)/obj/replay/machine/watcher.o: private ALL_CFLAGS += $(EMBED_LIBRARY_FLAGS)
