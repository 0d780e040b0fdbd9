/* The files of UCX's profiler, as 64-bit writers lay them out. Nothing in them is padded. */
#ifndef UCSPROF_READER_INPUT_UCX_LAYOUT_H
#define UCSPROF_READER_INPUT_UCX_LAYOUT_H

#include <stdint.h>

enum {
    UCX_MODE_ACCUM = 1,
    UCX_MODE_LOG = 2
};

/* What formats 2 and 3 say about the process. */
typedef struct [[gnu::packed]] {
    char library[1024];
    char command[1024];
    char host[64];
    uint32_t pid;
    uint32_t mode;
} ucx_process_t;

/* UCX 1.2 to 1.6. */
typedef struct [[gnu::packed]] {
    char command[1024];
    char host[40];
    uint32_t pid;
    uint32_t mode;
    uint32_t locations;
    uint64_t records;
    uint64_t ticks_per_second;
} ucx_header_unversioned_t;

/* UCX 1.7 to 1.15. The locations follow, then the threads. */
typedef struct [[gnu::packed]] {
    uint32_t version;
    ucx_process_t process;
    uint32_t locations;
    uint32_t threads;
    uint64_t ticks_per_second;
} ucx_header_2_t;

typedef struct [[gnu::packed]] {
    uint64_t offset;
    uint64_t size;
} ucx_block_t;

/* From UCX 1.16. */
typedef struct [[gnu::packed]] {
    uint32_t version;
    uint32_t features;
    ucx_process_t process;
    ucx_block_t environment;
    ucx_block_t locations;
    ucx_block_t threads;
    uint64_t ticks_per_second;
} ucx_header_3_t;

typedef struct [[gnu::packed]] {
    char file[64];
    char function[64];
    char name[32];
    uint32_t line;
    uint8_t type;
} ucx_location_t;

/* Followed by a total for each location, then the events. */
typedef struct [[gnu::packed]] {
    uint32_t tid;
    uint64_t start;
    uint64_t end;
    uint64_t events;
} ucx_thread_t;

typedef struct [[gnu::packed]] {
    uint64_t ticks;
    uint64_t count;
} ucx_total_t;

typedef struct [[gnu::packed]] {
    uint64_t time;
    uint64_t param64;
    uint32_t param32;
    uint32_t location;
} ucx_event_t;

static_assert(sizeof(ucx_header_unversioned_t) == 1092, "UCX's layout");
static_assert(sizeof(ucx_header_2_t) == 2140, "UCX's layout");
static_assert(sizeof(ucx_header_3_t) == 2184, "UCX's layout");
static_assert(sizeof(ucx_location_t) == 165, "UCX's layout");

#endif
