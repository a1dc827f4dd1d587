# Included by the top-level Makefile.
#
# make install     install under $(DESTDIR)$(PREFIX)
# make uninstall   remove what that installed
# make deb         build a Debian package in $(BUILD)

PREFIX ?= /usr/local
MAINTAINER ?= The linesman authors <linesman@linesman.invalid>
# Under /usr, Debian's zsh looks only in a directory of its own.
ZSH_FUNCTIONS ?= share/zsh/$(if $(and $(filter /usr,$(PREFIX)),$(wildcard /etc/debian_version)),vendor-completions,site-functions)

# The shell does not expand the ~ in PREFIX=~/.local for every user, nor inside quotes.
INSTALL_PREFIX = $(if $(filter ~/%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))
INSTALL_ROOT = $(DESTDIR)$(INSTALL_PREFIX)
MANUALS := man1/linesman.1 man5/linesman.ini.5 man7/linesman-agent.7

# Each is SOURCE:DESTINATION. The command finds the agent and the INI files from its own place.
INSTALLED_DATA = $(BUILD)/libagent.so:lib/linesman/libagent.so \
    $(foreach file,$(wildcard conf/*.ini),$(file):share/linesman/$(notdir $(file))) \
    $(foreach file,README.md LICENSE $(shell find docs -type f),$(file):share/doc/linesman/$(file)) \
    packaging/completions/linesman.bash:share/bash-completion/completions/linesman \
    packaging/completions/_linesman:$(ZSH_FUNCTIONS)/_linesman

# A bare LD_PRELOAD=libagent.so is looked for in lib/ itself. The name is common enough that it may
# be another's, which is then left alone.
AGENT_LINK = $(INSTALL_ROOT)/lib/libagent.so
IS_OUR_LINK = [ "$$(readlink "$(AGENT_LINK)")" = linesman/libagent.so ]
# The loader knows /usr/local/lib only through its cache.
REFRESH_LOADER = if [ -z "$(DESTDIR)" ] && [ "$$(id -u)" = 0 ] && \
    grep -qsxF "$(INSTALL_PREFIX:/=)/lib" /etc/ld.so.conf /etc/ld.so.conf.d/*; then /sbin/ldconfig; fi

.PHONY: install uninstall deb
install: all
	@echo "INSTALL $(INSTALL_ROOT)"
	$(Q)install -D -m 755 $(BUILD)/linesman "$(INSTALL_ROOT)/bin/linesman"
	$(Q)set -e; for pair in $(INSTALLED_DATA); do \
	    install -D -m 644 "$${pair%%:*}" "$(INSTALL_ROOT)/$${pair#*:}"; done
	$(Q)ln -sfn ../../linesman "$(INSTALL_ROOT)/share/doc/linesman/conf"
	$(Q)set -e; for page in $(MANUALS); do \
	    text=$$(packaging/make-manual "$${page#*/}" $(BUILD)/linesman "$(INSTALL_PREFIX)"); \
	    printf '%s\n' "$$text" | install -D -m 644 /dev/stdin "$(INSTALL_ROOT)/share/man/$$page"; done
	$(Q)$(IS_OUR_LINK) || ln -sT linesman/libagent.so "$(AGENT_LINK)" || \
	    echo "LD_PRELOAD will need the agent's full path, which linesman doctor prints." >&2
	$(Q)$(REFRESH_LOADER)

uninstall:
	@echo "UNINSTALL $(INSTALL_ROOT)"
	$(Q)set -e; for pair in bin/linesman share/doc/linesman/conf $(MANUALS:%=share/man/%) $(INSTALLED_DATA); do \
	    rm -f "$(INSTALL_ROOT)/$${pair#*:}"; done
	$(Q)if $(IS_OUR_LINK); then rm "$(AGENT_LINK)"; fi
	$(Q)set -e; for own in lib/linesman share/linesman share/doc/linesman; do \
	    [ ! -d "$(INSTALL_ROOT)/$$own" ] || find "$(INSTALL_ROOT)/$$own" -type d -empty -delete; done
	$(Q)$(REFRESH_LOADER)

deb: all
	$(Q)rm -rf $(BUILD)/deb
	$(Q)$(MAKE) --no-print-directory install PREFIX=/usr DESTDIR=$(abspath $(BUILD))/deb/debian/linesman
	$(Q)packaging/make-deb $(BUILD) "$(MAINTAINER)"

SCRIPTS += packaging/make-manual packaging/make-deb packaging/completions/linesman.bash
