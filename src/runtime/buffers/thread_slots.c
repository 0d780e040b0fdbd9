/* Allocates thread slots, and counts the timed requests by address. */
#include "runtime/buffers/thread_slots.h"

#include "runtime/base/atomics.h"
#include "runtime/base/memory.h"
#include "runtime/state/lock.h"

#include <ucsprof/untimed.h>

/* Further threads time every call. */
constexpr unsigned MAX_SLOTS = 8192;

/* A thread writes its slot at each timed call, so each has a cache line. */
typedef struct slot {
    alignas(64) ucsprof_thread_slot_t public;
    struct slot *next_free;
    ucsprof_tick_t tick;
} slot_t;

static_assert(sizeof(slot_t) == 64);

/* A child inherits the thread-local pointers into this, so it is wiped on fork and stays mapped. */
static struct {
    slot_t *free_list;
    /* A count that has reached UINT8_MAX stays there. */
    alignas(64) uint8_t watched[1U << UCSPROF_WATCH_BITS_];
    slot_t slots[MAX_SLOTS];
} *shared;

/* Not wiped: after _Fork(), which runs no handler, the calling thread still points to its slot. */
static uint32_t used_count;

static ucsprof_thread_slot_t empty_slot;
[[gnu::used]] static thread_local ucsprof_thread_pointers_t
    own_pointers __asm__("ucsprof_own_pointers") = {.slot = &empty_slot};

/* The initial-exec model can make dlopen() fail. A TLS descriptor instead gets the library static
 * storage while glibc has some to spare. This code is never run: its relocation is the request. On
 * AArch64, descriptors are the default. */
#if defined(__x86_64__) && defined(__LP64__)
__asm__(".pushsection .text\n"
        "leaq ucsprof_own_pointers@tlsdesc(%rip), %rax\n"
        "call *ucsprof_own_pointers@tlscall(%rax)\n"
        ".popsection");
#endif

bool ucsprof_slots_open(void)
{
    if (shared == nullptr) {
        shared = ucsprof_map_private(sizeof(*shared), MADV_WIPEONFORK);
    }
    return shared != nullptr;
}

void ucsprof_slots_wipe(void)
{
    if (shared != nullptr) {
        (void)madvise(shared, sizeof(*shared), MADV_DONTNEED);
        own_pointers.slot = &empty_slot;
        used_count = 0;
    }
}

ucsprof_thread_slot_t *ucsprof_slot_attach(void)
{
    ucsprof_signal_guard_t guard;
    slot_t *slot = nullptr;

    ucsprof_lock(&guard);
    if (shared->free_list != nullptr) {
        slot = shared->free_list;
        shared->free_list = slot->next_free;
    } else if (used_count < MAX_SLOTS) {
        slot = &shared->slots[used_count];
        slot->public.watched = shared->watched;
        RELEASE(used_count, used_count + 1);
    }
    own_pointers.slot = slot ? &slot->public : &empty_slot;
    ucsprof_unlock(&guard);
    return slot ? &slot->public : nullptr;
}

void ucsprof_slot_detach(ucsprof_thread_slot_t *slot)
{
    ucsprof_signal_guard_t guard;

    if (slot != nullptr) {
        own_pointers.slot = &empty_slot;
        STORE(slot->limit, 0);
        ucsprof_lock(&guard);
        ((slot_t *)slot)->next_free = shared->free_list;
        shared->free_list = (slot_t *)slot;
        ucsprof_unlock(&guard);
    }
}

void ucsprof_slot_set_table(ucsprof_thread_slot_t *slot, ucsprof_countdown_table_t *table)
{
    slot->table = own_pointers.table = table;
}

void ucsprof_slots_invalidate(const ucsprof_tick_t *tick)
{
    for (uint32_t count = ACQUIRE(used_count); count > 0; count--) {
        slot_t *slot = &shared->slots[count - 1];

        if (LOAD(slot->public.limit) == 0) {
            continue;
        }
        if (tick != nullptr) {
            STORE(slot->tick.interval, tick->interval);
            STORE(slot->tick.is_trusted, tick->is_trusted);
            RELEASE(slot->tick.time, tick->time);
        }
        STORE(slot->public.limit, 0);
    }
}

ucsprof_tick_t ucsprof_slot_get_tick(const ucsprof_thread_slot_t *slot)
{
    ucsprof_tick_t tick = {};

    if (slot != nullptr) {
        tick.time = ACQUIRE(((const slot_t *)slot)->tick.time);
        tick.interval = LOAD(((const slot_t *)slot)->tick.interval);
        tick.is_trusted = LOAD(((const slot_t *)slot)->tick.is_trusted);
    }
    return tick;
}

intptr_t ucsprof_slots_get_pointer_offset(void)
{
    return (intptr_t)&own_pointers - (intptr_t)__builtin_thread_pointer();
}

static void add_to_watch_count(uint64_t address, int change)
{
    uint8_t *count = &shared->watched[ucsprof_get_watch_index_(address)];
    uint8_t old_count = LOAD(*count);

    while (old_count != UINT8_MAX &&
           !COMPARE_EXCHANGE(*count, &old_count, (uint8_t)(old_count + change))) {
    }
}

void ucsprof_slots_watch(uint64_t address)
{
    add_to_watch_count(address, 1);
}

void ucsprof_slots_unwatch(uint64_t address)
{
    add_to_watch_count(address, -1);
}
