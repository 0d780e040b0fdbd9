libruntime_la_SOURCES += \
	src/runtime/record/amounts.c \
	src/runtime/record/api.c \
	src/runtime/record/cost.c \
	src/runtime/record/cost.h \
	src/runtime/record/data.c \
	src/runtime/record/filtered.h \
	src/runtime/record/instant.c \
	src/runtime/record/instant.h \
	src/runtime/record/message.c \
	src/runtime/record/path.c \
	src/runtime/record/path.h \
	src/runtime/record/request.c \
	src/runtime/record/request.h \
	src/runtime/record/request_slow.c \
	src/runtime/record/request_totals.c \
	src/runtime/record/request_totals.h \
	src/runtime/record/scope_data.h \
	src/runtime/record/scope_exact.c \
	src/runtime/record/scope_sampled.c \
	src/runtime/record/scope_slow.c \
	src/runtime/record/scope_slow.h \
	src/runtime/record/site_word.c \
	src/runtime/record/site_word.h \
	src/runtime/record/span.c \
	src/runtime/record/steps.h \
	src/runtime/record/untimed.h \
	src/runtime/record/variant.h
