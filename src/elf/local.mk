# Reads ELF files and DWARF with libdw, for the adapters and the tools.

ELF_SOURCES = \
	src/elf/demangle.c \
	src/elf/demangle.h \
	src/elf/file.c \
	src/elf/file.h \
	src/elf/lines.c \
	src/elf/lines.h \
	src/elf/names.c \
	src/elf/names.h
