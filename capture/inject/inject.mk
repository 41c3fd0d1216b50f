# The library that fails allocations, which preload.c embeds in the program.
$(BUILD)/librefail-inject.so: $(sort $(wildcard capture/inject/*.preload.c)) \
	capture/inject/call_table.c capture/stacks/call_path.c capture/inject/call_table.h \
	capture/inject/preloaded.h capture/stacks/call_path.h base/macros.h

$(BUILD)/obj/capture/inject/preload.o: $(BUILD)/librefail-inject.so
$(BUILD)/obj/capture/inject/preload.o: private ALL_CFLAGS += $(EMBED_LIBRARY_FLAGS)
