# Installation, the tarball and the Debian package; doc/install.md describes them.

.PHONY: install uninstall dist deb

PREFIX       ?= /usr/local
BINDIR       ?= $(PREFIX)/bin
LIBDIR       ?= $(PREFIX)/lib
INCLUDEDIR   ?= $(PREFIX)/include
DATADIR      ?= $(PREFIX)/share
MANDIR       ?= $(DATADIR)/man
DOCDIR       ?= $(DATADIR)/doc/perfsift
PKGCONFIGDIR ?= $(LIBDIR)/pkgconfig
BASHCOMPDIR  ?= $(DATADIR)/bash-completion/completions

# The build to install. The tests name the sanitized one.
FROM     := $(BUILD)
PROGRAMS := perfsift perfsift-record
PAGES    := $(wildcard doc/*.md doc/*.png)

CONTRIBUTING_PAGES := $(wildcard doc/contributing/*.md)
FLEET_FILES        := $(wildcard tools/fleet/*.py tools/fleet/*.sql)

# Dates in what is made are those of the last commit, or in a tarball of its files.
SOURCE_DATE_EPOCH ?= $(shell [ -e .git ] && git log -1 --format=%ct 2>/dev/null || stat -c %Y Makefile)
DATED = SOURCE_DATE_EPOCH=$(SOURCE_DATE_EPOCH)

all: $(BUILD)/manual/perfsift.1

# The pages are made by running the programs, so a cross build needs NATIVE, a folder with ones that run here.
%/manual/perfsift.1: $(addprefix %/,$(PROGRAMS)) $(wildcard tools/package/* doc/man/*) $(PAGES)
	$(call say,MAN,$(@D)) $(DATED) tools/package/make-manual $(or $(NATIVE),$*) $(@D)

# `install -d` would reset the mode of a folder that is there, such as a private ~/.local/bin.
folder     = umask 022 && mkdir -p '$(DESTDIR)$1'
# $(call put,MODE,FOLDER,FILES), and likewise for the output of a command.
put        = $(call folder,$2) && install -m $1 $3 '$(DESTDIR)$2'
put_output = $(call folder,$1) && $3 >'$(DESTDIR)$1'/$2 && chmod 644 '$(DESTDIR)$1'/$2
SPACE     := $() $()
for_pc     = $(subst $(SPACE),\$(SPACE),$1)
# A folder in terms of pkg-config's prefix, so that the installed tree can be moved.
in_prefix  = $(call for_pc,$(subst ^,,$(subst ^$(PREFIX)/,$${prefix}/,^$1)))
# The loader finds a library in /usr/local/lib only through its cache.
REFRESH_LOADER = $(if $(DESTDIR),,@[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig)

install: $(addprefix $(FROM)/,$(PROGRAMS) $(LIBRARY) manual/perfsift.1) ## install; takes PREFIX and DESTDIR
	$(call say,PUT,'$(DESTDIR)$(BINDIR)') $(call put,755,$(BINDIR),$(addprefix $(FROM)/,$(PROGRAMS)))
	$(call say,PUT,'$(DESTDIR)$(LIBDIR)') $(call put,644,$(LIBDIR),$(FROM)/$(LIBRARY)) && \
		ln -sf $(LIBRARY) '$(DESTDIR)$(LIBDIR)/$(SONAME)' && ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libperfsift.so'
	$(call say,PUT,'$(DESTDIR)$(INCLUDEDIR)') $(call put,644,$(INCLUDEDIR),export/lib/perfsift.h)
	$(call say,PUT,'$(DESTDIR)$(PKGCONFIGDIR)') $(call put_output,$(PKGCONFIGDIR),perfsift.pc, \
		printf '%s=%s\n' prefix '$(call for_pc,$(PREFIX))' libdir '$(call in_prefix,$(LIBDIR))' \
		includedir '$(call in_prefix,$(INCLUDEDIR))' version $(VERSION) | cat - export/lib/perfsift.pc.in)
	$(call say,PUT,'$(DESTDIR)$(MANDIR)') for page in $(FROM)/manual/*.[13]; do \
		$(call put_output,$(MANDIR)/man'$${page##*.}',$${page##*/},sed 's|@DOC@|$(DOCDIR)|' $$page) || exit; done
	$(call say,PUT,'$(DESTDIR)$(BASHCOMPDIR)') $(call put_output,$(BASHCOMPDIR),perfsift,cat $(FROM)/manual/completion.bash) && \
		ln -sf perfsift '$(DESTDIR)$(BASHCOMPDIR)/perfsift-record'
	$(call say,PUT,'$(DESTDIR)$(DOCDIR)') $(call put,644,$(DOCDIR),README.md LICENSE export/lib/example.c) && \
		$(call put,644,$(DOCDIR)/doc,$(PAGES)) && $(call put,644,$(DOCDIR)/doc/contributing,$(CONTRIBUTING_PAGES)) && \
		$(call put,644,$(DOCDIR)/tools/fleet,$(FLEET_FILES))
	$(REFRESH_LOADER)

# $(call remove,FOLDER,FILES), where the files may be patterns.
remove = rm -f $(addprefix '$(DESTDIR)$1'/,$2)

uninstall: ## remove what install put in place; takes the same variables
	@$(call remove,$(BINDIR),$(PROGRAMS))
	@$(call remove,$(LIBDIR),$(LIBRARY) $(SONAME) libperfsift.so)
	@$(call remove,$(INCLUDEDIR),perfsift.h)
	@$(call remove,$(PKGCONFIGDIR),perfsift.pc)
	@$(call remove,$(MANDIR),man1/perfsift.1 man1/perfsift-*.1 man3/libperfsift.3)
	@$(call remove,$(BASHCOMPDIR),$(PROGRAMS))
	@$(call remove,$(DOCDIR),README.md LICENSE example.c $(PAGES) $(CONTRIBUTING_PAGES) $(FLEET_FILES))
	@rmdir $(addprefix '$(DESTDIR)$(DOCDIR)'/,doc/contributing doc tools/fleet tools) '$(DESTDIR)$(DOCDIR)' 2>/dev/null || true
	$(REFRESH_LOADER)

TARBALL := $(BUILD)/perfsift-$(VERSION).tar.gz
SHIPPED := $(filter-out . .. .git build $(BUILD) perf.data%,$(wildcard * .*))

dist: ## make build/perfsift-VERSION.tar.gz of the sources
	@mkdir -p $(BUILD)
	@{ [ -e .git ] && git ls-files -z 2>/dev/null || find $(SHIPPED) ! -type d -print0; } >$(TARBALL).list
	$(call say,TAR,$(TARBALL)) LC_ALL=C sort -z $(TARBALL).list | tar --null -T - -I 'gzip -n' -cf $(TARBALL) \
		--transform 's|^|perfsift-$(VERSION)/|S' --owner=0 --group=0 --numeric-owner --mode=go-w,a+rX \
		--mtime=@$(SOURCE_DATE_EPOCH)
	@rm $(TARBALL).list

deb: $(addprefix $(FROM)/,$(PROGRAMS) $(LIBRARY) manual/perfsift.1) ## make build/perfsift_VERSION_ARCH.deb
	@rm -rf $(FROM)/deb
	@$(MAKE) -s install DESTDIR=$(FROM)/deb PREFIX=/usr LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH) V=1
	@$(DATED) tools/package/make-deb $(FROM)/deb $(VERSION) $(FROM)
	@rm -rf $(FROM)/deb

check: $(if $(filter %/test_install.sh,$(CLI_TESTS)),$(SAN)/$(LIBRARY) $(SAN)/manual/perfsift.1)
