# A library for EMBED_LIBRARY; its own *.mk lists its sources and headers. It runs inside the test,
# so it takes none of CFLAGS: no sanitizer, and always the optimization that makes tail calls.
$(BUILD)/librefail-%.so:
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) -std=gnu17 $(WARNINGS) -O2 -fPIC -fvisibility=hidden -fno-builtin-malloc \
		-fno-builtin-calloc -fno-builtin-realloc -shared -static-libgcc -s -Wl,-z,now,-z,defs \
		-o $@ $(filter %.c,$^) -Wl,--as-needed -ldl -lrt -lpthread

# For the object that embeds one.
EMBED_LIBRARY_FLAGS = -Wa,-I,$(BUILD) -fno-lto
