# make            build/refail, with its man page and shell completion in build/share/
# make unit       the C unit tests, in build/tests/
# make sanitized  both again under ASan and UBSan, in build/sanitized/
# make coverage   the lines that the tests reach, in build/coverage/html/index.html
# make compile_commands.json   for clangd and other tools
# make install    honours PREFIX and DESTDIR, as does make uninstall
# make deb        a Debian package, in build/
# make tarball    the program with all its libraries, to unpack anywhere, in build/
# make dist       the same for glibc 2.28 and later; needs micromamba
# make distcheck  runs that in a root which has only glibc 2.28 and BusyBox

VERSION := 1.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

LAYERS := base capture analyze replay runner
# A *.preload.c file is built into a shared object of its own, not into the program.
SOURCES := $(sort $(shell find $(wildcard $(LAYERS)) -name '*.c' ! -name '*.preload.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*.c))

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wvla -Wundef -Wpointer-arith -Wno-missing-field-initializers $(if $(WERROR),-Werror)
ALL_CPPFLAGS := -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DREFAIL_VERSION='"$(VERSION)"' $(CPPFLAGS)
ALL_CFLAGS := -std=gnu17 $(WARNINGS) $(CFLAGS)
# Only what every recording needs is linked; base/dynlib.h loads the rest on first use. Each shared
# library costs every recorded test a tenth of a millisecond, so these are linked statically where
# the system has their archives, unless SHARED=1.
LINKED := jansson cap nettle
archive_of = $(if $(SHARED),,$(filter /%,$(shell $(CC) -print-file-name=lib$(1).a)))
LIBS := $(foreach name,$(LINKED),$(or $(call archive_of,$(name)),-l$(name))) -Wl,--as-needed -lm -ldl -pthread $(LDLIBS)
# Unoptimized, it compiles in less than half the time, and most tests spend theirs on starting up.
SANITIZE := -O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: all objects unit sanitized clean print-cppflags
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/refail

objects: $(OBJECTS)

unit: $(UNIT_TESTS)

sanitized:
	$(MAKE) BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' all unit

$(BUILD)/refail: $(OBJECTS)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/librefail.a: $(filter-out $(BUILD)/obj/runner/main.o,$(OBJECTS))
	rm -f $@ && $(AR) rcsT $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/librefail.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

compile_commands.json: $(SOURCES) $(wildcard tests/unit/*.c)
	@jq -n --arg directory '$(CURDIR)' --arg flags "$$($(MAKE) -s print-cppflags)" \
		'$$ARGS.positional | map({ $$directory, file: ., arguments: ["cc", ($$flags / "\n")[], "-c", .] })' \
		--args $^ >$@

clean:
	rm -rf $(BUILD)

print-cppflags:
	@printf '%s\n' $(ALL_CPPFLAGS) -std=gnu17

# Rules that belong to one part of the source live beside it.
include $(sort $(shell find $(wildcard $(LAYERS)) packaging tests -name '*.mk'))
-include $(OBJECTS:.o=.d) $(UNIT_TESTS:$(BUILD)/tests/%=$(BUILD)/obj/tests/unit/%.d)
