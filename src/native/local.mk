# Unwinds the native stacks of stalls, and names their addresses.

libtools_a_SOURCES += \
	src/native/symbolizer.c \
	src/native/symbolizer.h

if HAVE_LIBDW
libtools_a_SOURCES += \
	$(ELF_SOURCES) \
	src/native/frame_pointer.c \
	src/native/frame_pointer.h \
	src/native/module_file.c \
	src/native/module_file.h \
	src/native/source_frames.c \
	src/native/source_frames.h \
	src/native/unwinder.c \
	src/native/unwinder.h
endif
