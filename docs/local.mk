# The manual, installed with its directory structure so that its links work.

dist_man_MANS += docs/ucsprof.3

# The tools' man pages are generated. The tarball contains them, so it builds without lowdown.
TOOL_MAN_PAGES = docs/profile_ctl.1 docs/profile_dump.1
EXTRA_DIST += $(TOOL_MAN_PAGES)
MAINTAINERCLEANFILES = $(TOOL_MAN_PAGES)
if INSTALL_TOOL_MAN_PAGES
man_MANS = $(TOOL_MAN_PAGES)
endif

docs/%.1: docs/%.md contrib/make-man-page configure.ac
	@$(MKDIR_P) $(@D)
	$(AM_V_GEN)LOWDOWN='$(LOWDOWN)' $(srcdir)/contrib/make-man-page $< $(VERSION) >$@.tmp
	@mv $@.tmp $@

MANUAL = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.png)
nobase_doc_DATA = README.md CHANGELOG.md LICENSE $(MANUAL:$(srcdir)/%=%)
