# The man page, shell completion, installation, the Debian package and the tarball.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/refail
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions

GENERATOR_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard packaging/generate/*.c))
GENERATED := $(BUILD)/share/refail.man $(BUILD)/share/refail.bash $(BUILD)/share/refail.zsh
SHARED_LIBS = $(patsubst %.a,,$(LIBS)) $(LINKED:%=-l%)
MANUAL := $(wildcard README.md) $(sort $(shell find docs -type f))

.PHONY: install uninstall deb tarball dist distcheck

all: $(GENERATED)

$(BUILD)/generate: $(GENERATOR_OBJECTS) $(BUILD)/librefail.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

# RUN_BUILT goes before a program that the build has made, such as qemu-aarch64 in a cross-build.
$(GENERATED): $(BUILD)/share/refail.%: packaging/refail.%.in $(BUILD)/generate
	@mkdir -p $(@D)
	$(RUN_BUILT) $(BUILD)/generate $* $< >$@

$(BUILD)/on-demand: $(BUILD)/generate
	$(RUN_BUILT) $< libraries >$@

install: all
	install -D -m 755 $(BUILD)/refail '$(DESTDIR)$(BINDIR)/refail'
	install -D -m 755 scripts/repro '$(DESTDIR)$(BINDIR)/refail-repro'
	install -D -m 644 $(BUILD)/share/refail.man '$(DESTDIR)$(MANDIR)/man1/refail.1'
	ln -sf refail.1 '$(DESTDIR)$(MANDIR)/man1/refail-repro.1'
	install -D -m 644 $(BUILD)/share/refail.bash '$(DESTDIR)$(BASHDIR)/refail'
	install -D -m 644 $(BUILD)/share/refail.zsh '$(DESTDIR)$(ZSHDIR)/_refail'
	install -D -m 644 scripts/refail.cmake '$(DESTDIR)$(DATADIR)/refail/refail.cmake'
	for page in $(MANUAL); do install -D -m 644 $$page '$(DESTDIR)$(DOCDIR)'/$$page || exit; done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/refail' '$(DESTDIR)$(MANDIR)/man1/refail.1' \
		'$(DESTDIR)$(BINDIR)/refail-repro' '$(DESTDIR)$(MANDIR)/man1/refail-repro.1' \
		'$(DESTDIR)$(BASHDIR)/refail' '$(DESTDIR)$(ZSHDIR)/_refail' \
		'$(DESTDIR)$(DATADIR)/refail/refail.cmake' '$(DESTDIR)$(DOCDIR)/README.md'
	rm -rf '$(DESTDIR)$(DOCDIR)/docs'
	rmdir '$(DESTDIR)$(DOCDIR)' '$(DESTDIR)$(DATADIR)/refail' 2>/dev/null || true

# Linked anew against the shared libraries, so that their security updates reach it.
deb: all $(BUILD)/on-demand
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $(BUILD)/deb/root/usr/bin/refail $(OBJECTS) $(SHARED_LIBS)
	CC='$(CC)' packaging/build-deb $(VERSION) $(BUILD)

TARBALL = refail-$(VERSION)-linux-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
TARBALL_ROOT = $(BUILD)/tarball/$(TARBALL)
LIBIBERTY ?= $(shell $(CC) -print-file-name=libiberty.a)

# Every library is a file of its own, which the LGPL wants the user to be able to replace. They are
# found through DT_RPATH, not DT_RUNPATH: that also serves the libraries' own needs, and it outranks
# the LD_LIBRARY_PATH that a simulator's setup script points at old copies.
tarball: all $(BUILD)/on-demand
	rm -rf $(BUILD)/tarball
	$(MAKE) install DESTDIR=$(TARBALL_ROOT) PREFIX=
	mkdir -p $(TARBALL_ROOT)/lib/refail
	$(CC) -shared -Wl,-z,defs,-soname,libiberty.so,-u,cplus_demangle_v3,-u,rust_demangle \
		-o $(TARBALL_ROOT)/lib/refail/libiberty.so $(LIBIBERTY)
	$(CC) $(ALL_CFLAGS) -L$(TARBALL_ROOT)/lib/refail $(LDFLAGS) -o $(TARBALL_ROOT)/bin/refail \
		-Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib/refail' $(OBJECTS) $(SHARED_LIBS)
	CC='$(CC)' LDFLAGS='$(LDFLAGS)' LIBIBERTY='$(LIBIBERTY)' packaging/build-tarball $(TARBALL) $(BUILD)

dist:
	+packaging/build-dist $(BUILD)

distcheck: dist
	packaging/check-dist $(BUILD)/refail-$(VERSION)-linux-x86_64.tar.gz $(BUILD)/dist/compiler/*/sysroot

-include $(GENERATOR_OBJECTS:.o=.d)
