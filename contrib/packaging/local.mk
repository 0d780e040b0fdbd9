# What an installation gains and loses beyond Automake's own rules.

# Libtool's .la files would make every user link all that the libraries do, by absolute paths.
# Libtool needs them to uninstall, so the libraries are then removed by name.
install-exec-hook:
	rm -f '$(DESTDIR)$(libdir)'/libucsprof.la '$(DESTDIR)$(pkglibdir)'/libucsprof-*.la

uninstall-hook:
	rm -f '$(DESTDIR)$(libdir)'/libucsprof.a '$(DESTDIR)$(libdir)'/libucsprof.so* \
	    '$(DESTDIR)$(pkglibdir)'/libucsprof-*.so

grafanadir = $(pkgdatadir)/grafana
grafana_DATA = contrib/grafana/ucsprof.json

# The CMake package. Its paths are relative, so that an installed tree can be moved.

cmakedir = $(libdir)/cmake/ucsprof
nodist_cmake_DATA = ucsprof-config.cmake ucsprof-config-version.cmake
CLEANFILES += $(nodist_cmake_DATA)

ucsprof-%.cmake: contrib/packaging/ucsprof-%.cmake.in Makefile
	$(AM_V_GEN)$(SED) -e 's|[@]VERSION@|$(VERSION)|' -e 's|[@]BSD_LIBS@|$(strip $(BSD_LIBS))|' \
	    -e "s|[@]INCLUDE_FROM_LIB@|$$(realpath -ms --relative-to='$(libdir)' '$(includedir)')|" \
	    $< >$@
