# Example programs.

noinst_PROGRAMS += contrib/examples/wordcount
contrib_examples_wordcount_LDADD = libucsprof.la
contrib_examples_wordcount_LDFLAGS = $(AM_LDFLAGS) -no-install

noinst_PROGRAMS += contrib/examples/echo_server
contrib_examples_echo_server_LDADD = libucsprof.la
contrib_examples_echo_server_LDFLAGS = $(AM_LDFLAGS) -no-install

if HAVE_MPI
noinst_PROGRAMS += contrib/examples/mpi_heat
endif
contrib_examples_mpi_heat_CPPFLAGS = $(RUNTIME_CPPFLAGS) $(MPI_CFLAGS)
contrib_examples_mpi_heat_LDADD = libucsprof.la $(MPI_LIBS)
contrib_examples_mpi_heat_LDFLAGS = $(AM_LDFLAGS) -no-install
