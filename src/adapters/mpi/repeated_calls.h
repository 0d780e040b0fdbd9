/* PROFILE_CLOCK=fast: an untimed MPI_Send or MPI_Recv that repeats an earlier call.
 *
 * The time from one message's arrival to the next one's departure adds to a program's latency. So
 * these calls take from a cache what the handlers would look up, a send is counted after the
 * library's call, and a receive is prepared before it. The cache is unused under
 * MPI_THREAD_MULTIPLE, and only recorded calls change it, so an entry is stable during a call. */
#ifndef UCSPROF_ADAPTERS_MPI_REPEATED_CALLS_H
#define UCSPROF_ADAPTERS_MPI_REPEATED_CALLS_H

#include "adapters/mpi/call_cache.h"
#include "adapters/mpi/point_to_point.h"

#pragma GCC visibility push(hidden)

/* `direction` is that of the function, whose parameters are those of MPI_Send or MPI_Recv. */
ADAPTER_INLINE call_key_t get_call_key(const call_t *call, direction_t direction)
{
    bool is_receive = direction == DIRECTION_IN;

    return (call_key_t){
        call->return_address, call->arguments[POSITION(call, comm)],
        call_get_int(call, is_receive ? POSITION(call, source) : POSITION(call, destination)),
        call_get_int(call, is_receive ? POSITION(call, receive_tag) : POSITION(call, tag))};
}

/* Caches a `call` that its handler has recorded, unless it has a wildcard or no peer. */
ADAPTER_INLINE void cache_call(const call_t *call, direction_t direction)
{
    call_key_t key = get_call_key(call, direction);
    communicator_t *communicator;
    int32_t peer;

    if (!ucsprof_is_sampling() || state_is_shared || key.tag < 0) {
        return;
    }
    communicator = call_acquire_communicator(call);
    peer = communicator_translate(communicator, key.rank);
    if (peer >= 0) {
        channel_t *channel = channels_get(communicator->id, peer, key.tag);

        if (channel != nullptr) {
            *call_cache_get_entry(direction, key) =
                (cached_call_t){key, call_get_site(call), channel};
        }
    }
    communicator_release(communicator);
}

/* Opens the scope of `call` if that is cached and untimed. Returns its channel, or else nullptr. */
ADAPTER_INLINE channel_t *try_open_repeated(call_t *call, direction_t direction)
{
    call_key_t key = get_call_key(call, direction);
    const cached_call_t *entry = call_cache_get_entry(direction, key);
    channel_t *channel = entry->channel;

    if (__builtin_expect(entry->key.return_address != key.return_address ||
                             entry->key.comm != key.comm || entry->key.rank != key.rank ||
                             entry->key.tag != key.tag || call_is_nested() ||
                             ucsprof_message_is_selected(channel->counts[direction] + 1),
                         0)) {
        return nullptr;
    }
    *call->token = ucsprof_message_try_open(entry->site, channel->peer, key.tag);
    return __builtin_expect(*call->token != 0, 1) ? channel : nullptr;
}

ADAPTER_INLINE ucsprof_message_t make_channel_message(const channel_t *channel,
                                                      ucsprof_message_kind_t kind)
{
    return (ucsprof_message_t){.kind = kind,
                               .peer = channel->peer,
                               .tag = channel->tag,
                               .communicator = channel->communicator};
}

/* These two finish a call that try_open_repeated() has opened. */

ADAPTER_INLINE int repeat_send(call_t *call, channel_t *channel)
{
    int result = call_invoke(call);
    ucsprof_message_t message = make_channel_message(channel, UCSPROF_MESSAGE_SEND);

    if (result == MPI_SUCCESS) {
        message.bytes = get_bytes(call);
        message.sequence = ++channel->counts[DIRECTION_OUT];
    }
    call_close(call, &message, result == MPI_SUCCESS);
    return result;
}

ADAPTER_INLINE int repeat_receive(call_t *call, channel_t *channel)
{
    ucsprof_message_t message = make_channel_message(channel, UCSPROF_MESSAGE_RECEIVE);
    const void *status = call_require_status(call);
    ucsprof_expectation_t expectation;
    int result;

    message.post_order = operations_count_post();
    ucsprof_message_expect(&expectation, *call->token, message.peer);
    result = call_invoke(call);
    if (__builtin_expect(!has_received(result), 0)) {
        call_close(call, nullptr, 0);
        return result;
    }
    message.bytes = abi_read_status(status).bytes;
    message.sequence = ++channel->counts[DIRECTION_IN];
    if (__builtin_expect(!ucsprof_message_close_expected(&expectation, message.bytes), 0)) {
        call_close(call, &message, 1);
    }
    return result;
}

#pragma GCC visibility pop

#endif
