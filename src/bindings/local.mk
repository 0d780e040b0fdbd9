# The Fortran and Python modules. Both are installed as source.

pkginclude_HEADERS += src/bindings/ucsprof.f90

pymoduledir = $(PYTHON_DIRECTORY)
dist_pymodule_DATA = src/bindings/ucsprof.py

# Lets the module find the library without a search path, also if the installation is moved.
install-data-hook:
	directory=$$(realpath -ms --relative-to="$(pymoduledir)" "$(libdir)") && \
	sed -i "s|^_LIBRARY_DIRECTORY = .*|_LIBRARY_DIRECTORY = \"$$directory\"|" \
	    "$(DESTDIR)$(pymoduledir)/ucsprof.py"
