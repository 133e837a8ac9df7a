# make install, make uninstall: PREFIX (default /usr/local) and DESTDIR.
# make deb: build/weft_VERSION_ARCHITECTURE.deb

PREFIX ?= /usr/local
INSTALL ?= install
# weft and libweft.so find each other by relative paths, so bin and lib are not separate settings.
INSTALL_ROOT = $(DESTDIR)$(PREFIX)

# The loader finds a bare LD_PRELOAD=libweft.so under /usr/local through its cache.
REFRESH_LOADER = $(if $(DESTDIR),:,[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig || :)

.PHONY: install uninstall deb
install: all
	$(call say,INST,"$(INSTALL_ROOT)")
	$(Q)$(INSTALL) -D -m 755 -t "$(INSTALL_ROOT)/bin" $(BUILD)/weft
	$(Q)$(INSTALL) -D -m 644 -t "$(INSTALL_ROOT)/lib" $(BUILD)/libweft.so
	$(Q)$(INSTALL) -D -m 644 -t "$(INSTALL_ROOT)/include" include/weft.h
	$(Q)umask 022 && scripts/man-pages $(BUILD)/weft "$(INSTALL_ROOT)/share/man/man1"
	$(Q)for page in $(wildcard README.md docs/*.* docs/*/*.*); do \
		$(INSTALL) -D -m 644 $$page "$(INSTALL_ROOT)/share/doc/weft/$$page" || exit; done
	$(Q)$(INSTALL) -D -m 644 scripts/completion.bash \
		"$(INSTALL_ROOT)/share/bash-completion/completions/weft"
	$(Q)$(INSTALL) -D -m 644 scripts/weft.pc.in "$(INSTALL_ROOT)/lib/pkgconfig/weft.pc"
	$(Q)sed -i 's|@VERSION@|$(VERSION)|; s|@PREFIX@|$(PREFIX)|' "$(INSTALL_ROOT)/lib/pkgconfig/weft.pc"
	$(Q)$(REFRESH_LOADER)

INSTALLED_PAGES := $(patsubst collector/cli/%.c,weft-%.1,$(CLI_SOURCES)) weft.1

uninstall:
	$(call say,RM,"$(INSTALL_ROOT)")
	$(Q)for file in bin/weft lib/libweft.so lib/pkgconfig/weft.pc include/weft.h \
		share/bash-completion/completions/weft $(INSTALLED_PAGES:%=share/man/man1/%); do \
		rm -f "$(INSTALL_ROOT)/$$file" || exit; done
	$(Q)rm -rf "$(INSTALL_ROOT)/share/doc/weft"
	$(Q)$(REFRESH_LOADER)

deb: all
	$(Q)rm -rf $(BUILD)/deb
	$(Q)+umask 022 && $(MAKE) -s install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/weft
	$(Q)scripts/pack-deb $(BUILD)/deb $(VERSION) $(BUILD)
