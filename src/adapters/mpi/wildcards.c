/* Blocking receives do not call this file, so they cost nothing more. They show as gaps in the post
 * orders and in a channel's sequence numbers. */
#include "adapters/mpi/wildcards.h"

bool wildcards_are_used;

static uint64_t latest_post_order;          /* of a non-blocking receive */
static uint64_t latest_blocking_post_order; /* the latest that this file has not seen */

/* Every receive up to `post_order` has been posted. */
static void note_blocking_posts(uint64_t post_order)
{
    if (post_order > latest_post_order) {
        latest_blocking_post_order = latest_post_order = post_order;
    }
}

/* Returns true if a receive that was posted after `receive` may have a lower sequence number. */
static bool update_channel(const ucsprof_message_t *receive)
{
    channel_t *channel = channels_get(receive->communicator, receive->peer, receive->tag);

    if (channel == nullptr) {
        return false;
    }
    if (receive->sequence != channel->noted_sequence + 1 &&
        latest_blocking_post_order > channel->max_post_order) {
        channel->max_post_order = latest_blocking_post_order;
    }
    channel->noted_sequence = receive->sequence;
    if (channel->max_post_order > receive->post_order) {
        return true;
    }
    channel->max_post_order = receive->post_order;
    return false;
}

void wildcards_note_post_slow(const ucsprof_message_t *receive)
{
    state_lock();
    __atomic_store_n(&wildcards_are_used, true, __ATOMIC_RELAXED);
    note_blocking_posts(receive->post_order - 1);
    if (receive->post_order > latest_post_order) {
        latest_post_order = receive->post_order;
    }
    if (receive->sequence != 0) {
        update_channel(receive);
    }
    state_unlock();
}

void wildcards_note_completion(const ucsprof_message_t *receive, uint64_t post_count)
{
    static ucsprof_site_t site = {.name = "(MPI receive reordered)",
                                  .domain = UCSPROF_MESSAGE_DOMAIN,
                                  .kind = UCS_PROFILE_TYPE_SAMPLE};
    bool is_reordered;

    state_lock();
    note_blocking_posts(post_count);
    is_reordered = update_channel(receive);
    state_unlock();
    if (is_reordered) {
        /* The tools know this site's name, and print a note. */
        ucsprof_record(&site, 0, 0);
    }
}
