# `make check`: pytest collects the system tests and the unit tests. TESTFLAGS are its arguments.

PHONY += test-programs
test-programs: all
	$(MAKE) $(AM_MAKEFLAGS) all $(check_PROGRAMS)

check-local: $(check_PROGRAMS)
	$(srcdir)/test/run . $(TESTFLAGS)

clean-local:
	rm -rf test/cache
