/* The allocator of the symbol library's namespace. It replaces malloc there, and nowhere else. */
#ifndef UCSPROF_ADAPTERS_SYMBOLS_HEAP_H
#define UCSPROF_ADAPTERS_SYMBOLS_HEAP_H

/* Abandons all memory, in whatever state it is. */
void heap_reset(void);

#endif
