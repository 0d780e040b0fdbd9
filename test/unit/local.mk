# Unit tests. The directory that holds the code registers its test with one line:
#     if HAVE_CHECK
#     check_PROGRAMS += test/unit/test_NAME
#     endif

if HAVE_CHECK
check_LIBRARIES += test/unit/libmain.a
endif
test_unit_libmain_a_SOURCES = test/unit/main.c test/unit/unit.h

# The default for programs that name no libraries of their own.
LDADD = test/unit/libmain.a libruntime.la $(TOOLS_LINK) $(CHECK_LIBS)
