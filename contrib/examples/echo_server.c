/* An echo server over socket pairs, with rare injected stalls. docs/finding-a-stall.md finds them.
 *
 * Each client thread sends messages of several sizes to a server thread of its own, and waits for
 * each echo. Every message is a request, whose stages happen on both threads.
 *
 * Usage: echo_server [MESSAGES_PER_CLIENT] */
#include <ucsprof/profile.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#define CLIENTS     2
#define PAYLOAD_MAX 4096

/* One injected stall: the journal is flushed by the thread that happens to fill it. */
#define JOURNAL_ENTRIES 1024
#define FLUSH_NS        30'000'000

/* The other: the thread that happens to fill the shared index sorts it, and holds its mutex. */
#define INDEX_KEYS 16384
#ifndef REBUILD_INTERVAL
#define REBUILD_INTERVAL 6000
#endif

typedef struct {
    const void *request; /* lets the server name the client's request */
    uint32_t size;
    uint32_t checksum;
    unsigned char payload[PAYLOAD_MAX];
} message_t;

typedef struct {
    int number;
    int sockets[2];
    long messages;
    pthread_t client;
    pthread_t server;
} connection_t;

static pthread_mutex_t index_mutex = PTHREAD_MUTEX_INITIALIZER;
static uint32_t index_keys[INDEX_KEYS];
static long lookup_count;

static void check(int succeeded, const char *operation)
{
    if (!succeeded) {
        fprintf(stderr, "echo_server: cannot %s\n", operation);
        exit(EXIT_FAILURE);
    }
}

static void name_thread(const char *role, const connection_t *connection)
{
    char name[32];

    snprintf(name, sizeof(name), "%s %d", role, connection->number);
    UCS_PROFILE_THREAD_NAME(name);
}

static uint32_t checksum(const message_t *message)
{
    UCS_PROFILE_FUNCTION();
    uint32_t sum = 0;

    UCS_PROFILE_VOLUME(message->size);
    for (uint32_t i = 0; i < message->size; i++) {
        sum = sum * 31 + message->payload[i];
    }
    return sum;
}

/* An insertion sort, which takes quadratic time. It has no profiling macro. */
static void sort_keys(uint32_t *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t key = keys[i];
        size_t position = i;

        for (; position > 0 && keys[position - 1] > key; position--) {
            keys[position] = keys[position - 1];
        }
        keys[position] = key;
    }
}

static void rebuild_index(void)
{
    UCS_PROFILE_FUNCTION();

    for (uint32_t i = 0; i < INDEX_KEYS; i++) {
        index_keys[i] = (index_keys[i] + i) * 2654435761U;
    }
    sort_keys(index_keys, INDEX_KEYS);
}

static void lookup(uint32_t key)
{
    UCS_PROFILE_FUNCTION();

    pthread_mutex_lock(&index_mutex);
    index_keys[key % INDEX_KEYS] = key;
    if (++lookup_count % REBUILD_INTERVAL == 0) {
        rebuild_index();
    }
    pthread_mutex_unlock(&index_mutex);
}

static void send_message(int socket, const message_t *message)
{
    size_t size = offsetof(message_t, payload) + message->size;

    check(UCS_PROFILE_CALL(send, socket, message, size, 0) == (ssize_t)size, "send");
}

static void flush_journal(int entries)
{
    UCS_PROFILE_FUNCTION();

    UCS_PROFILE_ARG("entries", entries);
    nanosleep(&(struct timespec){.tv_nsec = FLUSH_NS}, nullptr);
}

static void write_journal(int *entries)
{
    UCS_PROFILE_FUNCTION();

    if (++*entries == JOURNAL_ENTRIES) {
        flush_journal(*entries);
        *entries = 0;
    }
}

static void handle(int socket, message_t *message, int *journal_entries)
{
    UCS_PROFILE_FUNCTION();

    UCS_PROFILE_REQUEST_EVENT(message->request, "received", 0);
    message->checksum = checksum(message);
    UCS_PROFILE_REQUEST_EVENT(message->request, "checked", 0);
    lookup(message->checksum);
    UCS_PROFILE_REQUEST_EVENT(message->request, "indexed", 0);
    write_journal(journal_entries);
    UCS_PROFILE_REQUEST_EVENT(message->request, "journaled", 0);
    send_message(socket, message);
}

static void *serve(void *argument)
{
    const connection_t *connection = argument;
    int socket = connection->sockets[1];
    int journal_entries = 0;
    message_t message;

    name_thread("server", connection);
    while (recv(socket, &message, sizeof(message), 0) > 0) {
        handle(socket, &message, &journal_entries);
    }
    return nullptr;
}

static void *run_client(void *argument)
{
    const connection_t *connection = argument;
    int socket = connection->sockets[0];
    message_t message = {.request = &message};
    message_t echo;

    name_thread("client", connection);
    for (long i = 0; i < connection->messages; i++) {
        message.size = PAYLOAD_MAX >> (i % 3 * 4);
        memset(message.payload, (int)i, message.size);
        UCS_PROFILE_REQUEST_NEW(&message, "echo", message.size);
        send_message(socket, &message);
        check(UCS_PROFILE_CALL(recv, socket, &echo, sizeof(echo), 0) > 0, "receive");
        UCS_PROFILE_REQUEST_FREE(&message);
        check(memcmp(echo.payload, message.payload, message.size) == 0, "find the message echoed");
    }
    close(socket);
    return nullptr;
}

int main(int argc, char **argv)
{
    long messages = argc > 1 ? strtol(argv[1], nullptr, 10) : 10000;
    connection_t connections[CLIENTS];

    check(messages > 0, "take that as a number of messages");
    for (int i = 0; i < CLIENTS; i++) {
        connection_t *connection = &connections[i];

        *connection = (connection_t){.number = i + 1, .messages = messages};
        check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, connection->sockets) == 0, "make sockets");
        check(pthread_create(&connection->server, nullptr, serve, connection) == 0,
              "start a thread");
        check(pthread_create(&connection->client, nullptr, run_client, connection) == 0,
              "start a thread");
    }
    for (int i = 0; i < CLIENTS; i++) {
        pthread_join(connections[i].client, nullptr);
        pthread_join(connections[i].server, nullptr);
        close(connections[i].sockets[1]);
    }
    printf("%d clients had %ld messages echoed each\n", CLIENTS, messages);
    return 0;
}
