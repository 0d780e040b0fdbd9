# `make fuzz` runs each test/fuzz/fuzz_*.c under libFuzzer for FUZZ_SECONDS.

FUZZ_SECONDS = 600

PHONY += fuzz
fuzz:
	MAKEFLAGS= $(srcdir)/test/fuzz/run fuzz-build $(FUZZ_SECONDS)

# Only the build that test/fuzz/run configures has the compiler and flags for this.
test/fuzz/fuzz_%: test/fuzz/fuzz_%.c libtools.a libruntime.la libformat.la
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=link $(COMPILE) -Wno-missing-prototypes \
	    -fsanitize=fuzzer -o $@ $< libruntime.la $(TOOLS_LINK)
