/* ASSERT(), for invariants. It is active in sanitizer builds and with -DUCSPROF_ASSERTIONS=1. Other
 * builds do not evaluate the condition, because the runtime must never abort a host. */
#ifndef UCSPROF_RUNTIME_BASE_ASSERTION_H
#define UCSPROF_RUNTIME_BASE_ASSERTION_H

#include "runtime/base/warn.h"

#include <stdlib.h>

#ifndef UCSPROF_ASSERTIONS
#define UCSPROF_ASSERTIONS 0
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#undef UCSPROF_ASSERTIONS
#define UCSPROF_ASSERTIONS 1
#endif
#endif

#define ASSERT(condition)                                                                \
    do {                                                                                 \
        if (UCSPROF_ASSERTIONS && !(condition)) {                                        \
            ucsprof_warn("%s:%d: assertion failed: %s", __FILE__, __LINE__, #condition); \
            abort();                                                                     \
        }                                                                                \
    } while (0)

#endif
