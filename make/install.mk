# Installing and releasing. The version is the newest heading of the change log.

PREFIX ?= /usr/local
VERSION = $(shell sed -n '/^\#\# /{s/^\#\# \([0-9.]*\).*/\1/p;q}' CHANGELOG.md)

# Each entry is SOURCE:PLACE, with the place under PREFIX.
INSTALLED = $(BUILD)/groupx:bin/groupx \
            $(foreach page,$(wildcard man/*.[1-9]), \
                $(page):share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page))) \
            $(BUILD)/completion.bash:share/bash-completion/completions/groupx \
            $(BUILD)/completion.zsh:share/zsh/site-functions/_groupx
source_of = $(word 1,$(subst :, ,$(1)))
place_of = "$(DESTDIR)$(PREFIX)/$(word 2,$(subst :, ,$(1)))"

define install_entry
install -D -m $(if $(findstring :bin/,$(1)),755,644) $(call source_of,$(1)) $(call place_of,$(1))

endef

$(BUILD)/completion.%: $(BUILD)/groupx
	$(call step,write) $< --completion $* >$@

install: $(foreach entry,$(INSTALLED),$(call source_of,$(entry)))
	$(foreach entry,$(INSTALLED),$(call install_entry,$(entry)))

uninstall:
	rm -f $(foreach entry,$(INSTALLED),$(call place_of,$(entry)))

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=groupx-$(VERSION)/ -o $(BUILD)/groupx-$(VERSION).tar.gz HEAD

deb: needs-package
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent install DESTDIR=$(BUILD)/deb PREFIX=/usr
	@packaging/make-deb $(VERSION) $(BUILD)/deb $(BUILD)

test-install: needs-test needs-package
	@scripts/run-tests tests/install/install.bats

.PHONY: install uninstall dist deb test-install
