/* Calls <ucsprof/message.h> as a communication library would, with no peer on the other side. */
#include "dispatch.h"

#include <pthread.h>
#include <signal.h>
#include <ucsprof/message.h>
#include <ucsprof/profile.h>
#include <unistd.h>

static ucsprof_site_t *get_site(ucsprof_kind_t kind, const char *name)
{
    return ucsprof_site(kind, name, nullptr, 0, nullptr, UCSPROF_MESSAGE_DOMAIN);
}

static void spin(uint64_t ns)
{
    for (uint64_t end = ns ? ucsprof_now() + ns : 0; ns != 0 && ucsprof_now() < end;) {
    }
}

static void make_call(ucsprof_site_t *site, uint64_t ns, const ucsprof_message_t *messages,
                      size_t count)
{
    ucsprof_scope_t token = ucsprof_message_open(site, &token, messages->peer, messages->tag);

    spin(ns);
    ucsprof_message_close(&token, messages, count);
}

static void send_message(int32_t peer, uint64_t bytes)
{
    make_call(get_site(UCS_PROFILE_TYPE_SCOPE, "send"), 0,
              &(ucsprof_message_t){.kind = UCSPROF_MESSAGE_SEND, .peer = peer, .bytes = bytes}, 1);
}

/* One call of 20 ms completes two receives and a send. */
CASE(wait_all)
{
    const ucsprof_message_t messages[] = {
        {.kind = UCSPROF_MESSAGE_RECEIVE, .peer = 1, .tag = 7, .bytes = 100, .communicator = 0xabc},
        {.kind = UCSPROF_MESSAGE_SEND_COMPLETE, .peer = 3, .bytes = 5},
        {.kind = UCSPROF_MESSAGE_RECEIVE, .peer = 2, .tag = INT32_MAX, .bytes = 1ULL << 40},
    };

    make_call(get_site(UCS_PROFILE_TYPE_SCOPE, "wait"), 20'000'000, messages, 3);
}

/* ROUNDS: one site receives from rank 0 at once, and from rank 1 after 1 us. Another completes two
 * messages a call. */
CASE(hot)
{
    ucsprof_site_t *receive = get_site(UCS_PROFILE_TYPE_SCOPE, "receive");
    ucsprof_site_t *exchange = get_site(UCS_PROFILE_TYPE_SCOPE, "exchange");
    const ucsprof_message_t pair[] = {{.kind = UCSPROF_MESSAGE_SEND, .peer = 2, .bytes = 1},
                                      {.kind = UCSPROF_MESSAGE_RECEIVE, .peer = 2, .bytes = 2}};

    for (uint64_t i = 0; i < parse_argument(0); i++) {
        for (int32_t peer = 0; peer < 2; peer++) {
            make_call(
                receive, 1000 * (uint64_t)peer,
                &(ucsprof_message_t){.kind = UCSPROF_MESSAGE_RECEIVE, .peer = peer, .bytes = 8}, 1);
        }
        make_call(exchange, 0, pair, 2);
    }
}

/* COUNT: that many polls of 1 us fail, and then one receives. */
CASE(poll)
{
    ucsprof_site_t *site = get_site(UCS_PROFILE_TYPE_SCOPE, "test");
    const ucsprof_message_t message = {.kind = UCSPROF_MESSAGE_RECEIVE,
                                       .peer = 4,
                                       .bytes = 64,
                                       .request = ucsprof_message_request(4, 0, 0)};

    UCS_PROFILE_SCOPE("loop");
    for (uint64_t i = 0; i <= parse_argument(0); i++) {
        uint64_t start = ucsprof_poll_start(site);

        spin(1000);
        ucsprof_poll_stop(site, start, &message, i == parse_argument(0));
    }
}

static void *send_once(void *)
{
    send_message(1, 10);
    return nullptr;
}

/* COUNT threads send one message each, one after the other. */
CASE(threads)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        pthread_t thread;

        pthread_create(&thread, nullptr, send_once, nullptr);
        pthread_join(thread, nullptr);
    }
}

CASE(reset_and_pause)
{
    send_message(1, 1);
    send_message(2, 2);
    ucsprof_reset();
    send_message(1, 4);
    ucsprof_pause();
    send_message(1, 8);
    ucsprof_resume();
    send_message(1, 16);
}

/* Dies in a receive, with a request open for each PEER TAG INDEX. */
CASE(killed)
{
    ucsprof_scope_t token;

    send_message(1, 10);
    for (int i = 0; arguments[i] != nullptr; i += 3) {
        ucsprof_record(get_site(UCS_PROFILE_TYPE_REQUEST_NEW, "request"), (uint32_t)i / 3,
                       ucsprof_message_request((int32_t)parse_argument(i),
                                               (int32_t)parse_argument(i + 1),
                                               (uint32_t)parse_argument(i + 2)));
    }
    UCS_PROFILE_SCOPE("outer");
    token = ucsprof_message_open(get_site(UCS_PROFILE_TYPE_SCOPE, "receive"), &token, 0, 9);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    return run_case(argc, argv);
}
