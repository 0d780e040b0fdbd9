/* Implements <ucsprof/message.h>. Counts and bytes are exact under every clock. The waiting that a
 * call adds is what it adds to its site's total, so under PROFILE_CLOCK=fast it is an estimate, and
 * only timed calls log their messages. */
#include "runtime/record/steps.h"
#include "runtime/record/untimed.h"
#include "runtime/stack/interval.h"
#include "runtime/stack/stack.h"
#include "runtime/stack/token.h"

#include <sys/param.h>

/* A communication call that is ending. Times are in ticks. */
typedef struct {
    const ucsprof_message_t *messages;
    size_t count;
    uint32_t site;
    uint64_t poll_time; /* of the failed polls that precede it */
} call_t;

/* --- Totals --- */

enum {
    IS_COUNTED = 1, /* it adds to the count and the bytes of its totals */
    IS_AWAITED = 2  /* it depends on a peer; a call's other messages then get none of its time */
};

static const struct {
    uint8_t traffic_kind; /* or 0 */
    uint8_t flags;
} message_kinds[] = {
    [UCSPROF_MESSAGE_SEND] = {UCSPROF_TRAFFIC_OF_SENDS, IS_COUNTED},
    [UCSPROF_MESSAGE_SEND_COMPLETE] = {UCSPROF_TRAFFIC_OF_SENDS, 0},
    [UCSPROF_MESSAGE_RECEIVE] = {UCSPROF_TRAFFIC_OF_RECEIVES, IS_COUNTED | IS_AWAITED},
    [UCSPROF_MESSAGE_PROBE] = {UCSPROF_TRAFFIC_OF_RECEIVES, IS_AWAITED},
    [UCSPROF_MESSAGE_PUT] = {UCSPROF_TRAFFIC_OF_PUTS, IS_COUNTED},
    [UCSPROF_MESSAGE_GET] = {UCSPROF_TRAFFIC_OF_GETS, IS_COUNTED},
    [UCSPROF_MESSAGE_COLLECTIVE] = {UCSPROF_TRAFFIC_OF_COLLECTIVES, IS_COUNTED | IS_AWAITED},
};

/* Returns 0 if `message` has no totals. */
UCSPROF_HOT uint64_t get_traffic_key(const ucsprof_message_t *message)
{
    if (message->kind == UCSPROF_MESSAGE_COLLECTIVE) {
        return ucsprof_make_traffic_key(UCSPROF_TRAFFIC_OF_COLLECTIVES, message->communicator);
    }
    return message->kind < UCSPROF_MESSAGE_COLLECTIVE && message->peer >= 0 &&
                   message_kinds[message->kind].traffic_kind != 0
               ? ucsprof_make_traffic_key(message_kinds[message->kind].traffic_kind,
                                          (uint32_t)message->peer)
               : 0;
}

/* `message` has totals. */
UCSPROF_HOT void count_message(ucsprof_traffic_t *traffic, const ucsprof_message_t *message)
{
    if (message_kinds[message->kind].flags & IS_COUNTED) {
        traffic->count++;
        traffic->bytes += message->bytes + message->received_bytes;
    }
}

/* A non-blocking operation's bytes count in the call that starts it, if they are known by then. */
UCSPROF_HOT uint64_t get_volume(const ucsprof_message_t *message)
{
    constexpr unsigned KINDS = 1U << UCSPROF_MESSAGE_SEND | 1U << UCSPROF_MESSAGE_RECEIVE |
                               1U << UCSPROF_MESSAGE_PUT | 1U << UCSPROF_MESSAGE_GET |
                               1U << UCSPROF_MESSAGE_COLLECTIVE_START;
    bool has_volume = message->kind < UCSPROF_MESSAGE_COLLECTIVE
                          ? KINDS >> message->kind & 1
                          : message->kind == UCSPROF_MESSAGE_COLLECTIVE && message->request == 0;

    return has_volume ? message->bytes + message->received_bytes : 0;
}

static uint64_t get_call_volume(const call_t *call)
{
    uint64_t volume = 0;

    for (size_t i = 0; i < call->count; i++) {
        volume += get_volume(&call->messages[i]);
    }
    return volume;
}

/* True for what a poll can have been waiting for. */
UCSPROF_HOT bool ends_polling(const ucsprof_message_t *message)
{
    constexpr unsigned KINDS = 1U << UCSPROF_MESSAGE_SEND_COMPLETE | 1U << UCSPROF_MESSAGE_RECEIVE |
                               1U << UCSPROF_MESSAGE_CANCEL | 1U << UCSPROF_MESSAGE_COLLECTIVE;

    return message->kind == UCSPROF_MESSAGE_PROBE ||
           (message->request != 0 && message->kind <= UCSPROF_MESSAGE_COLLECTIVE &&
            KINDS >> message->kind & 1);
}

static void take_poll_time(ucsprof_message_state_t *state, call_t *call)
{
    for (size_t i = 0; i < call->count && state->poll_time != 0; i++) {
        if (ends_polling(&call->messages[i])) {
            call->poll_time = state->poll_time;
            state->poll_time = 0;
        }
    }
}

/* Counts the messages, and divides `time` and the call's poll time equally among the awaited ones,
 * or among all if there are none. */
static void count_messages(ucsprof_thread_context_t *context, const call_t *call, uint64_t time)
{
    size_t counts[2] = {}; /* by whether they are awaited */

    if (!context->has_accumulators) {
        return;
    }
    for (size_t i = 0; i < call->count; i++) {
        if (get_traffic_key(&call->messages[i]) != 0) {
            counts[(message_kinds[call->messages[i].kind].flags & IS_AWAITED) != 0]++;
        }
    }
    time += call->poll_time;
    if ((counts[true] ?: counts[false]) > 1) {
        time /= counts[true] ?: counts[false];
    }
    for (const ucsprof_message_t *message = call->messages; message < call->messages + call->count;
         message++) {
        uint64_t key = get_traffic_key(message);
        ucsprof_traffic_t *traffic = key ? ucsprof_traffic_get(&context->items, key) : nullptr;

        if (traffic != nullptr) {
            count_message(traffic, message);
            traffic->wait +=
                counts[true] == 0 || message_kinds[message->kind].flags & IS_AWAITED ? time : 0;
            traffic->member_count = message->member_count;
            traffic->member_index = message->member_index;
        } else if (key != 0) {
            ucsprof_context_count_drop(context);
        }
    }
}

/* --- The log --- */

UCSPROF_HOT void put_record(ucsprof_thread_context_t *context, const ucsprof_record_t *record)
{
    if (LIKELY(ucsprof_context_is_prepared(context, record->time, record->size))) {
        ucsprof_context_put(context, record);
    } else {
        ucsprof_ring_write(&context->ring, record->time, record);
    }
}

/* The context is prepared for a record at `now`. */
static void log_messages(ucsprof_thread_context_t *context, const call_t *call, uint64_t begin,
                         uint64_t now)
{
    for (size_t i = 0; i < call->count && context->ring.log != nullptr; i++) {
        uint8_t data[UCSPROF_MESSAGE_DATA_MAX];
        const uint8_t *end = ucsprof_message_put(data, &call->messages[i], call->poll_time);
        uint64_t duration = now - begin;
        ucsprof_record_t record = {.time = now,
                                   .op = UCSPROF_OP_MESSAGE,
                                   .site = call->site,
                                   .param32 = duration <= UINT32_MAX ? (uint32_t)duration : 0,
                                   .param64 = duration <= UINT32_MAX ? 0 : duration,
                                   .bytes = data,
                                   .size = (uint32_t)(end - data)};

        put_record(context, &record);
    }
}

/* --- Calls that are scopes --- */

UCSPROF_HOT void set_envelope(ucsprof_envelope_t *envelope, uint32_t site, int32_t peer,
                              int32_t tag)
{
    STORE(envelope->peer, peer);
    STORE(envelope->tag, tag);
    RELEASE(envelope->site, site);
}

[[gnu::noinline]] static void set_envelope_slow(uint32_t site, int32_t peer, int32_t tag)
{
    ucsprof_thread_context_t *context = ucsprof_acquire_context(UCSPROF_CALLER_STACK());
    ucsprof_envelope_t *envelope;

    if (context == nullptr) {
        return;
    }
    envelope =
        context->messages.envelope
            ?: ucsprof_items_add(&context->items,
                                 ucsprof_make_key(UCSPROF_ITEM_ENVELOPE, 0, sizeof(*envelope), 0),
                                 sizeof(*envelope), nullptr);
    if (envelope != nullptr) {
        context->messages.envelope = envelope;
        set_envelope(envelope, site, peer, tag);
    }
    ucsprof_release_context(context);
}

[[gnu::noinline]] static ucsprof_scope_t
open_call_slow(ucsprof_site_t *site, ucsprof_scope_t *token, int32_t peer, int32_t tag)
{
    ucsprof_scope_t value = ucsprof_scope_open(site, token);
    const ucsprof_thread_context_t *context = ucsprof_cache_find();
    uint32_t id = ucsprof_token_get_site(value);

    if (id != 0 && context != nullptr && context->messages.envelope != nullptr) {
        set_envelope(context->messages.envelope, id, peer, tag);
    } else if (id != 0) {
        set_envelope_slow(id, peer, tag);
    }
    return value;
}

ucsprof_scope_t ucsprof_message_open(ucsprof_site_t *site, ucsprof_scope_t *token, int32_t peer,
                                     int32_t tag)
{
    uint64_t check = ucsprof_site_get_check(site);
    const ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, check);

    if (slot != nullptr && LIKELY(context->messages.envelope != nullptr)) {
        if (LIKELY(ucsprof_push_untimed_(slot->table, check, (uint32_t)check))) {
            set_envelope(context->messages.envelope, (uint32_t)check, peer, tag);
            return check;
        }
        ucsprof_restore_countdown(slot, check);
    }
    return open_call_slow(site, token, peer, tag);
}

/* Counts one message of an untimed call, or none if `message` is nullptr, without calling a
 * function, and pops the call from `shadow_stack`. */
UCSPROF_HOT bool try_close_untimed(ucsprof_thread_context_t *context, uint32_t site,
                                   const ucsprof_message_t *message,
                                   ucsprof_countdown_table_t *shadow_stack)
{
    uint64_t key = message ? get_traffic_key(message) : 0;
    ucsprof_traffic_t *traffic = key ? ucsprof_items_find(&context->items, key) : nullptr;
    ucsprof_accumulator_t *accumulator =
        key || (message && get_volume(message) != 0)
            ? ucsprof_items_find(&context->items, ucsprof_make_site_key(site))
            : nullptr;

    if (UNLIKELY(key != 0 && traffic == nullptr) || !ucsprof_pop_untimed_(shadow_stack, site)) {
        return false;
    }
    if (LIKELY(accumulator != nullptr)) {
        accumulator->amounts.volume += get_volume(message);
    }
    if (traffic != nullptr) {
        count_message(traffic, message);
        if (UNLIKELY(context->messages.poll_time != 0) && ends_polling(message)) {
            traffic->wait += context->messages.poll_time;
            context->messages.poll_time = 0;
        }
    }
    return true;
}

/* Counts the messages of an untimed call that has ended. */
[[gnu::noinline]] static void count_untimed_slow(call_t *call, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    bool is_cached = context != nullptr;
    ucsprof_accumulator_t *accumulator;

    /* Synchronizing the shadow stack would give frames to the enclosing untimed scopes. */
    if (is_cached) {
        ucsprof_context_enter(context, stack_pointer);
    } else if ((context = ucsprof_acquire_context(stack_pointer)) == nullptr) {
        return;
    }
    accumulator = ucsprof_context_get_accumulator(context, ucsprof_make_site_key(call->site));
    if (accumulator != nullptr) {
        accumulator->amounts.volume += get_call_volume(call);
    }
    take_poll_time(&context->messages, call);
    count_messages(context, call, 0);
    if (is_cached) {
        ucsprof_context_exit(context);
    } else {
        ucsprof_release_context(context);
    }
}

/* Ends the top scope, which is that of `call`, at `now`. */
static void end_call(ucsprof_thread_context_t *context, const call_t *call, uint64_t now)
{
    const ucsprof_frame_t *frame = context->stack.top;
    ucsprof_accumulator_t *accumulator = context->has_accumulators ? frame->accumulator : nullptr;
    uint64_t total_before = frame->total_before;
    uint64_t volume = get_call_volume(call);

    if (accumulator != nullptr) {
        accumulator->amounts.volume += volume;
    }
    if (ucsprof_frame_is_logged(frame)) {
        log_messages(context, call, frame->live.begin, now);
        if (volume != 0) {
            put_record(context, &(ucsprof_record_t){
                                    .time = now, .op = UCSPROF_OP_VOLUME, .param64 = volume});
        }
    }
    ucsprof_stack_end(context, now, &(ucsprof_record_t){.op = UCSPROF_OP_END});
    if (accumulator != nullptr) {
        count_messages(context, call, MAX(accumulator->total, total_before) - total_before);
    }
}

/* The clock is read first, so that recording the messages is not part of the call. */
[[gnu::noinline]] static void close_call_slow(ucsprof_scope_t *token, call_t *call,
                                              uintptr_t stack_pointer)
{
    uint64_t reading = ucsprof_read_ticks();
    ucsprof_thread_context_t *context =
        call->site != 0 && ucsprof_is_open() ? ucsprof_acquire_context(stack_pointer) : nullptr;
    bool is_top = context != nullptr && context->stack.top->live.site == call->site;

    if (context != nullptr) {
        if (context->messages.envelope != nullptr) {
            STORE(context->messages.envelope->site, 0);
        }
        take_poll_time(&context->messages, call);
        if (is_top) {
            end_call(context, call,
                     ucsprof_context_prepare(context,
                                             ucsprof_sampler_get_end_time(context, reading), 0));
        } else {
            count_messages(context, call, 0); /* it ends out of order */
        }
        ucsprof_release_context(context);
    }
    if (!is_top) {
        ucsprof_scope_end(token);
    }
}

void ucsprof_message_close(ucsprof_scope_t *token, const ucsprof_message_t *messages, size_t count)
{
    ucsprof_scope_t value = *token;
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, value);
    uint32_t site = ucsprof_token_get_site(value);

    if (value == 0) {
        return;
    }
    if (slot != nullptr && LIKELY(context->messages.envelope != nullptr)) {
        STORE(context->messages.envelope->site, 0);
        if (LIKELY(count <= 1)) {
            ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
            if (ucsprof_exit_fast(
                    context,
                    try_close_untimed(context, site, count ? messages : nullptr, slot->table))) {
                return;
            }
        } else if (ucsprof_pop_untimed_(slot->table, site)) {
            count_untimed_slow(&(call_t){messages, count, site, 0}, UCSPROF_CALLER_STACK());
            return;
        }
    }
    close_call_slow(token, &(call_t){messages, count, site, 0}, UCSPROF_CALLER_STACK());
}

/* The contents of a ucsprof_expectation_t. Whatever frees items takes the slow path first, which
 * marks the call's shadow stack entry. So while that is unmarked, these pointers are valid. */
typedef struct [[gnu::may_alias]] {
    const ucsprof_thread_slot_t *slot;
    ucsprof_thread_context_t *context;
    ucsprof_traffic_t *traffic;
    ucsprof_accumulator_t *accumulator;
    uint32_t site;
} expectation_t;

static_assert(sizeof(expectation_t) <= sizeof(ucsprof_expectation_t));

void ucsprof_message_expect(ucsprof_expectation_t *expectation, ucsprof_scope_t token, int32_t peer)
{
    static const ucsprof_thread_slot_t invalid_slot;
    expectation_t *result = (expectation_t *)expectation;
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    const ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, token);

    result->slot = &invalid_slot;
    if (slot != nullptr && slot->envelope != nullptr && token != 0 && peer >= 0) {
        ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
        result->context = context;
        result->traffic = ucsprof_items_find(
            &context->items, ucsprof_make_traffic_key(UCSPROF_TRAFFIC_OF_RECEIVES, (uint32_t)peer));
        result->accumulator =
            ucsprof_items_find(&context->items, ucsprof_make_site_key((uint32_t)token));
        result->site = (uint32_t)token;
        if (result->traffic != nullptr && result->accumulator != nullptr) {
            result->slot = slot;
        }
        ucsprof_context_exit(context);
    }
}

int ucsprof_message_close_expected(const ucsprof_expectation_t *expectation, uint64_t bytes)
{
    const expectation_t *expected = (const expectation_t *)expectation;
    const ucsprof_thread_slot_t *slot = expected->slot;
    ucsprof_thread_context_t *context;
    bool is_untimed;

    /* In a forked child, the slot is zeroed and the context is unmapped. */
    if (UNLIKELY(LOAD(slot->limit) == 0)) {
        return false;
    }
    context = expected->context;
    ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
    is_untimed = ucsprof_pop_untimed_(slot->table, expected->site);
    if (LIKELY(is_untimed)) {
        STORE(slot->envelope->site, 0);
        expected->traffic->count++;
        expected->traffic->bytes += bytes;
        expected->accumulator->amounts.volume += bytes;
    }
    ucsprof_context_exit(context);
    return is_untimed;
}

/* The early sample stands for the calls since the previous one, as any other does. */
void ucsprof_message_select(ucsprof_site_t *site)
{
    uint64_t check = ucsprof_site_get_check(site);
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (context != nullptr && check != 0 && check < context->countdowns.limit) {
        ucsprof_context_enter(context, UCSPROF_CALLER_STACK());
        STORE(context->countdowns.table->countdowns[check],
              ucsprof_make_countdown(
                  ucsprof_countdowns_get_used(&context->countdowns, (uint32_t)check), 0));
        ucsprof_context_exit(context);
    }
}

uint64_t ucsprof_message_request(int32_t peer, int32_t tag, uint32_t index)
{
    return ucsprof_request_id_make(peer, tag, index);
}

/* --- Polls --- */

/* The `start` of a poll is one of these, or else the time at which it began. */
enum {
    POLL_DISABLED,
    POLL_UNTIMED
};

uint64_t ucsprof_poll_start(ucsprof_site_t *site)
{
    uint64_t check = ucsprof_site_get_check(site);
    uint64_t state;

    if (ucsprof_try_count_untimed(ucsprof_find_slot(ucsprof_cache_find(), check), check)) {
        return POLL_UNTIMED;
    }
    if (!ucsprof_check_is_plain(check) || check == 0) {
        state = ucsprof_check_is_disabled(check) ? 0 : ucsprof_refresh_scope_site(nullptr, site);
        if (state == 0 || state & UCSPROF_STATE_DISABLED || ucsprof_is_paused()) {
            return POLL_DISABLED;
        }
    }
    return MAX(ucsprof_read_ticks(), POLL_UNTIMED + 1);
}

/* Makes a poll that has added `time` to its site's total a child of the open scope. */
static void count_in_tree(ucsprof_thread_context_t *context, uint32_t site, uint64_t time,
                          uint32_t weight)
{
    ucsprof_frame_t *top = context->stack.top;
    ucsprof_node_t *node = ucsprof_call_tree_get_child(
        &context->tree, top->node, site, top->depth + 1 - context->stack.placeholder_count);
    ucsprof_sampler_t *sampler =
        context->is_sampled ? ucsprof_sampler_find(context, site) : nullptr;

    if (node == nullptr || node == top->node) {
        return;
    }
    node->count += weight;
    node->total += time;
    node->self += time;
    top->children += time;
    ucsprof_node_link(node, top->node);
    /* A node under an unnamed scope is temporary. */
    if (sampler != nullptr && context->stack.innermost_unnamed == nullptr) {
        ucsprof_sampler_set_target(sampler, sampler->estimated, node);
    }
}

static void record_poll(ucsprof_thread_context_t *context, call_t *call, uint64_t state,
                        uint64_t start, uint64_t end)
{
    ucsprof_accumulator_t *accumulator =
        ucsprof_context_get_accumulator(context, ucsprof_make_site_key(call->site));
    uint32_t weight = ucsprof_sampler_take_call(
        context, accumulator ? ucsprof_get_site_sampler(context, state) : nullptr, accumulator);
    uint64_t now = ucsprof_context_prepare(context, MAX(end, context->live.last), 0);
    uint64_t begin = now - MIN(end - MIN(start, end), now - context->live.start);
    uint64_t volume = get_call_volume(call);
    uint64_t time = weight != 0 ? now - begin : 0;

    /* With a weight of 0, the countdown has counted it, although the slot was invalid. */
    if (weight != 0) {
        uint64_t total_before = accumulator ? accumulator->total : 0;

        ucsprof_interval_add(context, accumulator, call->site, begin, now, weight);
        if (accumulator != nullptr) {
            time = accumulator->total - total_before;
            count_in_tree(context, call->site, time, weight);
        }
    }
    if (call->count == 0) {
        context->messages.poll_time += time;
        return;
    }
    if (accumulator != nullptr) {
        accumulator->amounts.volume += volume;
    }
    take_poll_time(&context->messages, call);
    count_messages(context, call, time);
    log_messages(context, call, begin, now);
    ucsprof_ring_write(&context->ring, now,
                       &(ucsprof_record_t){.op = UCSPROF_OP_SPAN,
                                           .site = call->site,
                                           .bytes = &(ucsprof_span_data_t){begin, now, volume},
                                           .size = sizeof(ucsprof_span_data_t)});
}

void ucsprof_poll_stop(ucsprof_site_t *site, uint64_t start, const ucsprof_message_t *messages,
                       size_t count)
{
    uint64_t state = LOAD(site->state);
    call_t call = {messages, count, UCSPROF_STATE_ID(state), 0};
    ucsprof_thread_context_t *context;
    uint64_t end;

    if (start <= POLL_UNTIMED) {
        if (start == POLL_UNTIMED && count > 0) {
            count_untimed_slow(&call, UCSPROF_CALLER_STACK());
        }
        return;
    }
    end = ucsprof_read_ticks();
    if (ucsprof_is_open() &&
        (context = ucsprof_acquire_context(UCSPROF_CALLER_STACK())) != nullptr) {
        if (!ucsprof_is_suppressed(context, state)) {
            record_poll(context, &call, state, start, end);
        }
        ucsprof_release_context(context);
    }
}
