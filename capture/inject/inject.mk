# The library that fails allocations, which preload.c embeds in the program. It runs inside the
# test, so it takes none of CFLAGS: no sanitizer, and always the optimization that makes tail calls.
PRELOAD_LIBRARY := $(BUILD)/librefail-inject.so
PRELOAD_SOURCES := $(sort $(wildcard capture/inject/*.preload.c)) capture/inject/ledger.c \
	capture/stacks/call_path.c
PRELOAD_HEADERS := capture/inject/ledger.h capture/inject/preloaded.h capture/stacks/call_path.h \
	base/macros.h

$(PRELOAD_LIBRARY): $(PRELOAD_SOURCES) $(PRELOAD_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=gnu17 $(WARNINGS) -O2 -fPIC -fvisibility=hidden -fno-builtin-malloc \
		-fno-builtin-calloc -fno-builtin-realloc -shared -static-libgcc -s -Wl,-z,now,-z,defs \
		-o $@ $(PRELOAD_SOURCES)

$(BUILD)/obj/capture/inject/preload.o: $(PRELOAD_LIBRARY)
$(BUILD)/obj/capture/inject/preload.o: private ALL_CFLAGS += -Wa,-I,$(BUILD) -fno-lto
