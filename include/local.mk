# The installed headers. Programs include profile.h or api.h; macro_*.h have the macros' expansions.

pkginclude_HEADERS += \
	include/ucsprof/abi.h \
	include/ucsprof/api.h \
	include/ucsprof/fast_path.h \
	include/ucsprof/macro_call.hpp \
	include/ucsprof/macro_function.h \
	include/ucsprof/macro_names.h \
	include/ucsprof/macro_records.h \
	include/ucsprof/macro_scope.h \
	include/ucsprof/macro_site.h \
	include/ucsprof/macro_usdt.h \
	include/ucsprof/macro_values.h \
	include/ucsprof/inline.h \
	include/ucsprof/message.h \
	include/ucsprof/profile.h \
	include/ucsprof/span.hpp \
	include/ucsprof/track.hpp \
	include/ucsprof/untimed.h

internalincludedir = $(pkgincludedir)/internal
internalinclude_HEADERS = \
	include/ucsprof/internal/compiler.h \
	include/ucsprof/internal/domain.h \
	include/ucsprof/internal/domain_digits.h
