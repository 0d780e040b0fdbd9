/* The inline code for an untimed call under PROFILE_CLOCK=fast. All of it is ABI. Not for direct
 * use. */
#ifndef UCSPROF_UNTIMED_H
#define UCSPROF_UNTIMED_H

#include <ucsprof/abi.h>
#include <ucsprof/internal/compiler.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

/* The copy of UCSPROF_ABI_.offsets in this program or shared library. It saves one of the dependent
 * loads, whose latency is most of an untimed call's cost. */
#if defined(__cplusplus) && __cplusplus >= 201703L
#define UCSPROF_ONE_PER_MODULE_ inline
#else
#define UCSPROF_ONE_PER_MODULE_ __attribute__((weak))
#endif
UCSPROF_ONE_PER_MODULE_ ucsprof_thread_offsets_t ucsprof_module_offsets_
    __attribute__((visibility("hidden")));

#ifdef __cplusplus
}
extern "C++" {
#endif

/* Call it before a record that may be untimed enters the library. */
UCSPROF_INLINE_ void ucsprof_copy_offsets_(void)
{
#ifndef UCSPROF_HAS_TSAN_
    intptr_t offset = UCSPROF_LOAD_(UCSPROF_ABI_.offsets.pointers);

    if (__builtin_expect(offset != 0, 0) &&
        UCSPROF_READ_(intptr_t, ucsprof_module_offsets_.pointers) == 0) {
        __atomic_store_n(&ucsprof_module_offsets_.preemption,
                         UCSPROF_LOAD_(UCSPROF_ABI_.offsets.preemption), __ATOMIC_RELAXED);
        __atomic_store_n(&ucsprof_module_offsets_.pointers, offset, __ATOMIC_RELAXED);
    }
#endif
}

/* Evaluates to the word at `offset` plus the constant `displacement` from the thread pointer. That
 * is read anew each time, because a coroutine can change threads. */
#if defined(__LP64__) && defined(__x86_64__)
#define UCSPROF_THREAD_WORD_ASM_ "mov{q %%fs:%c2(%1), %0| %0, qword ptr fs:[%1+%c2]}" : "=r"
#else
#define UCSPROF_THREAD_WORD_ASM_ "mrs %0, tpidr_el0\n\tadd %0, %0, %1\n\tldr %0, [%0, %2]" : "=&r"
#endif
#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__))
#define UCSPROF_LOAD_THREAD_WORD_(offset, displacement)                                         \
    __extension__({                                                                             \
        uintptr_t word_;                                                                        \
        __asm__ __volatile__(UCSPROF_THREAD_WORD_ASM_(word_) : "r"(offset), "i"(displacement)); \
        word_;                                                                                  \
    })
#else
#define UCSPROF_LOAD_THREAD_WORD_(offset, displacement) 1U
#endif

/* Sets *thread to the calling thread's pointers. Returns 0 unless they let a site with `check` skip
 * the library. */
UCSPROF_INLINE_ int ucsprof_get_thread_(uint64_t check, ucsprof_thread_pointers_t *thread)
{
#if defined(UCSPROF_HAS_TSAN_) || !defined(__LP64__) || \
    !(defined(__x86_64__) || defined(__aarch64__))
    (void)check;
    thread->slot = UCSPROF_NULL_;
    thread->table = UCSPROF_NULL_;
    return 0;
#else
    intptr_t offset = UCSPROF_READ_(intptr_t, ucsprof_module_offsets_.pointers);

    if (offset == 0) {
        return 0;
    }
    thread->slot = (ucsprof_thread_slot_t *)UCSPROF_LOAD_THREAD_WORD_(offset, 0);
    if (__builtin_expect(check >= UCSPROF_READ_(uint64_t, thread->slot->limit), 0)) {
        return 0;
    }
    thread->table = (ucsprof_countdown_table_t *)UCSPROF_LOAD_THREAD_WORD_(offset, 8);
    return 1;
#endif
}

/* Decrements the countdown of `site`. Returns 0 if it had expired, and so the call must be timed.
 */
UCSPROF_INLINE_ int ucsprof_count_down_(ucsprof_countdown_table_t *table, uint64_t site)
{
#if defined(__x86_64__) && defined(__LP64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    /* One instruction, which a signal handler cannot split. */
    int has_expired;

    __asm__ __volatile__("dec{w %c3(%1,%2,8)| word ptr [%1+%2*8+%c3]}"
                         : "=@ccs"(has_expired)
                         : "r"(table), "r"(site),
                           "i"(__builtin_offsetof(ucsprof_countdown_table_t, countdowns)));
    return __builtin_expect(!has_expired, 1);
#else
    typedef int16_t __attribute__((may_alias)) part_t;
    volatile part_t *low = (volatile part_t *)(void *)&table->countdowns[site] +
                           (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 : 0);
    int16_t remaining = (int16_t)(*low - 1);

    *low = remaining;
    return __builtin_expect(remaining >= 0, 1);
#endif
}

/* Returns 0 unless the thread has been preempted since its last call into the library. The library
 * must then see which scopes were open, before one begins or ends. */
UCSPROF_INLINE_ int ucsprof_was_preempted_(void)
{
    return __builtin_expect(
        UCSPROF_LOAD_THREAD_WORD_(UCSPROF_READ_(intptr_t, ucsprof_module_offsets_.preemption), 0) ==
            0,
        0);
}

/* Opens an untimed scope of `site`. Returns 0 if the call must be timed. */
UCSPROF_INLINE_ int ucsprof_push_untimed_(ucsprof_countdown_table_t *table, uint64_t site,
                                          uint32_t entry)
{
    volatile uint32_t *stack = table->stack;
    uint64_t top = UCSPROF_READ_(uint64_t, table->top);

    if (__builtin_expect(top == 0, 0) || ucsprof_was_preempted_() ||
        !ucsprof_count_down_(table, site)) {
        return 0;
    }
    stack[top - 1] = entry;
    *(volatile uint64_t *)&table->top = top - 1;
    /* A signal handler's scope may have overwritten the entry between those two stores. */
    stack[top - 1] = entry;
    return 1;
}

/* Closes the innermost open scope if it is untimed and has `entry`. Otherwise returns 0. */
UCSPROF_INLINE_ int ucsprof_pop_untimed_(ucsprof_countdown_table_t *table, uint32_t entry)
{
    uint64_t top = UCSPROF_READ_(uint64_t, table->top);

    if (__builtin_expect(UCSPROF_READ_(uint32_t, table->stack[top]) != entry, 0) ||
        ucsprof_was_preempted_()) {
        return 0;
    }
    *(volatile uint64_t *)&table->top = top + 1;
    return 1;
}

UCSPROF_INLINE_ uint32_t ucsprof_get_watch_index_(uint64_t address)
{
    return (uint32_t)address * 0x9e3779b1U >> (32 - UCSPROF_WATCH_BITS_);
}

/* Returns 0 if no timed request has `address`. */
UCSPROF_INLINE_ int ucsprof_is_watched_(const ucsprof_thread_slot_t *slot, uint64_t address)
{
    return __builtin_expect(
        UCSPROF_READ_(uint8_t, slot->watched[ucsprof_get_watch_index_(address)]) != 0, 0);
}

#ifdef __cplusplus
}
#endif

#endif
