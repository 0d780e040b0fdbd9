/* Open addressing, at most half full. A channel is never removed. */
#include "adapters/mpi/channels.h"

#include "adapters/mpi/call_cache.h"

constexpr size_t MIN_SLOT_COUNT = 256;
/* A program may use a new tag for every message. This bounds the table at 12 MiB. */
constexpr size_t MAX_CHANNEL_COUNT = 1 << 17;

/* No communicator has this id. */
constexpr uint64_t FREE_SLOT = UINT64_MAX;

channel_t *channels_latest;

static channel_t *slots;
static size_t slot_count;
static size_t channel_count;

/* Returns the channel's slot, or else the free slot for it. */
static channel_t *find_slot(uint64_t communicator, int32_t peer, int32_t tag)
{
    for (size_t i = state_hash(communicator, (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag);;
         i++) {
        channel_t *slot = &slots[i & (slot_count - 1)];

        if ((slot->communicator == communicator && slot->peer == peer && slot->tag == tag) ||
            slot->communicator == FREE_SLOT) {
            return slot;
        }
    }
}

static void grow_table(void)
{
    channel_t *old_slots = slots;
    size_t old_count = slot_count;
    size_t new_count = old_count ? 2 * old_count : MIN_SLOT_COUNT;
    channel_t *new_slots = state_allocate(new_count, sizeof(*new_slots));

    if (new_slots == nullptr) {
        return;
    }
    for (size_t i = 0; i < new_count; i++) {
        new_slots[i].communicator = FREE_SLOT;
    }
    slots = new_slots;
    slot_count = new_count;
    for (const channel_t *old = old_slots; old_count > 0; old++, old_count--) {
        if (old->communicator != FREE_SLOT) {
            *find_slot(old->communicator, old->peer, old->tag) = *old;
        }
    }
    state_free(old_slots);
    call_cache_clear();
}

static channel_t *find_or_create(uint64_t communicator, int32_t peer, int32_t tag)
{
    /* A channel that was once refused must not start counting later. */
    static bool is_full;
    channel_t *slot;

    if (!is_full && channel_count == slot_count / 2) {
        if (channel_count < MAX_CHANNEL_COUNT) {
            grow_table();
        }
        is_full = channel_count == slot_count / 2;
    }
    slot = slots ? find_slot(communicator, peer, tag) : nullptr;
    if (slot == nullptr || slot->communicator != FREE_SLOT) {
        return slot;
    }
    if (is_full) {
        return nullptr;
    }
    channel_count++;
    *slot = (channel_t){.communicator = communicator, .peer = peer, .tag = tag};
    return slot;
}

channel_t *channels_get(uint64_t communicator, int32_t peer, int32_t tag)
{
    return channels_latest = find_or_create(communicator, peer, tag);
}

bool channels_is_selected(const ucsprof_message_t *message)
{
    bool is_collective = message->kind == UCSPROF_MESSAGE_COLLECTIVE ||
                         message->kind == UCSPROF_MESSAGE_COLLECTIVE_START;
    const uint64_t *count;

    if (!ucsprof_is_sampling()) {
        return false;
    }
    if (message->sequence != 0) {
        return ucsprof_message_is_selected(message->sequence);
    }
    count = is_collective || (message->peer >= 0 && message->tag >= 0) ? channels_get_count(message)
                                                                       : nullptr;
    return count != nullptr && ucsprof_message_is_selected(*count + 1);
}
