# `make bench` runs every group of test/bench/rows_*.py, or those named in BENCHFLAGS.

PHONY += bench
bench: all
	$(srcdir)/test/bench/run . $(BENCHFLAGS)
