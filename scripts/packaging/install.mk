# make install, make uninstall and make deb. Documentation/install.adoc describes them.

prefix ?= /usr/local
bindir ?= $(prefix)/bin
datadir ?= $(prefix)/share
mandir ?= $(datadir)/man
bashcompdir ?= $(datadir)/bash-completion/completions
zshcompdir ?= $(datadir)/zsh/site-functions
program_name ?= perf

# linux-perf owns the name perf.
deb_name ?= fastperf
deb_dir ?= build

PLACES = DESTDIR='$(DESTDIR)' bindir='$(bindir)' mandir='$(mandir)' bashcompdir='$(bashcompdir)' \
	zshcompdir='$(zshcompdir)' program_name='$(program_name)' VERSION='$(VERSION)'

.PHONY: install uninstall deb

install: $(BUILD)/perf
	@$(PLACES) scripts/packaging/install-files install $<

uninstall:
	@$(PLACES) scripts/packaging/install-files uninstall

deb: $(BUILD)/perf
	@VERSION='$(VERSION)' STRIP='$(CROSS_COMPILE)strip' scripts/packaging/make-deb $< '$(deb_name)' '$(deb_dir)' \
		$(foreach pair,$(SONAMES),$(word 2,$(subst =, ,$(pair))))
