/* Lists an object file's code in the section ucsprof_code_ranges. The build includes this in each
 * source file of the runtime, so that unwind.c can tell the runtime's stack frames from the host's
 * even when both are linked into one module. */
#ifndef UCSPROF_RUNTIME_BASE_CODE_RANGES_H
#define UCSPROF_RUNTIME_BASE_CODE_RANGES_H

/* The compiler emits this before any function, and subsection 1 follows all of its code. */
#define UCSPROF_LIST_SECTION(name)                                  \
    __asm__(".pushsection " name ", \"ax\", %progbits\n"            \
            "1:\n.subsection 1\n2:\n.subsection 0\n.popsection\n"   \
            ".pushsection ucsprof_code_ranges, \"aR\", %progbits\n" \
            ".balign 4\n.long 1b - ., 2b - .\n.popsection")

UCSPROF_LIST_SECTION(".text");
#ifdef __clang__
UCSPROF_LIST_SECTION(".text.unlikely.");
#else
UCSPROF_LIST_SECTION(".text.unlikely");
#endif

#endif
