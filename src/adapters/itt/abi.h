/* The structures that the ITT stub inside a program shares with its collector. */
#ifndef UCSPROF_ADAPTERS_ITT_ABI_H
#define UCSPROF_ADAPTERS_ITT_ABI_H

#include <pthread.h>
#include <stdint.h>

/* In each handle, `object` is a field that ITT leaves to the collector. It starts as nullptr. */
typedef struct itt_object itt_object_t;

typedef struct {
    volatile int enabled;
    const char *name;
    void *wide_name;
    int unused;
    itt_object_t *object;
    void *next;
} itt_domain_t;

typedef struct {
    const char *text;
    void *wide_text;
    int unused;
    itt_object_t *object;
    void *next;
} itt_string_t;

typedef struct {
    const char *name;
    void *wide_name;
    const char *domain;
    void *wide_domain;
    int type;
    itt_object_t *object; /* ITT's `index`; the reserved fields are uninitialized */
    int unused;
    void *reserved;
    void *next;
} itt_counter_t;

typedef struct {
    uint64_t words[3];
} itt_id_t;

static inline bool itt_id_is_null(const itt_id_t *id)
{
    return (id->words[0] | id->words[1] | id->words[2]) == 0;
}

typedef struct {
    uint64_t frequency; /* in Hz */
    uint64_t base;      /* the current timestamp */
} itt_clock_info_t;

typedef struct {
    itt_clock_info_t info;
    void (*read_info)(itt_clock_info_t *info, void *data);
    void *data;
    int unused;
    void *reserved;
    void *next;
} itt_clock_domain_t;

/* __itt_metadata_type */
enum {
    ITT_UNKNOWN,
    ITT_U64,
    ITT_S64,
    ITT_U32,
    ITT_S32,
    ITT_U16,
    ITT_S16,
    ITT_FLOAT,
    ITT_DOUBLE
};

/* __itt_scope */
enum {
    ITT_SCOPE_GLOBAL = 1,
    ITT_SCOPE_PROCESS,
    ITT_SCOPE_THREAD,
    ITT_SCOPE_TASK
};

constexpr int ITT_COLLECTION_HOST = 1; /* a bit of __itt_collection_scope */
constexpr uint64_t ITT_TIME_NOW = UINT64_MAX;
#define ITT_MAGIC "\xED\xAB\xAB\xEC\x0D\xEE\xDA\x30"

typedef void (*itt_function_t)(void);

typedef struct {
    const char *name; /* nullptr after the last entry */
    itt_function_t *slot;
    itt_function_t initial;
    itt_function_t fallback;
    int groups;
} itt_entry_t;

/* One per instrumented module. Further fields follow. */
typedef struct {
    char magic[8];
    unsigned long version[3];
    long state[3];
    pthread_mutex_t mutex;
    void *library;
    void *error_handler;
    void *path;
    itt_entry_t *entries;
} itt_global_t;

#endif
