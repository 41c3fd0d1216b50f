# The man page, shell completion, installation and the Debian package.

BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/refail
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions

GENERATOR_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard packaging/generate/*.c))
GENERATED := $(BUILD)/share/refail.man $(BUILD)/share/refail.bash $(BUILD)/share/refail.zsh
MANUAL := $(wildcard README.md) $(sort $(shell find docs -type f))

.PHONY: install uninstall deb

all: $(GENERATED)

$(BUILD)/generate: $(GENERATOR_OBJECTS) $(BUILD)/librefail.a
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(GENERATED): $(BUILD)/share/refail.%: packaging/refail.%.in $(BUILD)/generate
	@mkdir -p $(@D)
	$(BUILD)/generate $* $< >$@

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
deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb/root PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $(BUILD)/deb/root/usr/bin/refail $(OBJECTS) \
		$(patsubst %.a,,$(LIBS)) $(LINKED:%=-l%)
	CC='$(CC)' packaging/build-deb $(VERSION) $(BUILD) $(ALL_CPPFLAGS)

-include $(GENERATOR_OBJECTS:.o=.d)
