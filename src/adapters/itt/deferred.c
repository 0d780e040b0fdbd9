/* Lists of deferred arguments: one for each task, and a shared one for posts between threads. */
#include "adapters/itt/deferred.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

constexpr size_t MAX_LIST_LENGTH = 1024; /* a longer list loses its oldest entry */
constexpr size_t MAX_DATA_SIZE = 4096;   /* the library reads no more of an argument */

typedef struct deferred_argument {
    struct deferred_argument *next;
    instance_key_t key; /* of a post */
    uint64_t serial;    /* of a post */
    ucsprof_site_t *site;
    itt_value_t value;
    alignas(uint64_t) char data[];
} argument_t;

uint64_t deferred_post_count;
static deferred_list_t posts; /* guarded by lock 0 */

/* Counts one argument that is never recorded. The tools know this name, and print a note. */
static void count_discarded(void)
{
    ucsprof_record(ucsprof_site(UCS_PROFILE_TYPE_SAMPLE, "(ITT metadata discarded)", nullptr, 0,
                                nullptr, nullptr),
                   0, 0);
}

static void append_argument(deferred_list_t *list, argument_t *argument)
{
    argument->next = nullptr;
    *(list->count++ == 0 ? &list->first : &list->last->next) = argument;
    list->last = argument;
}

static argument_t *pop_argument(deferred_list_t *list)
{
    argument_t *argument = list->first;
    list->first = argument->next;
    list->count--;
    return argument;
}

static void free_argument(argument_t *argument)
{
    int saved_errno = adapter_enter_internal();
    free(argument);
    adapter_exit_internal(saved_errno);
}

/* Returns nullptr if there is no memory. */
static argument_t *add_argument(deferred_list_t *list, ucsprof_site_t *site, itt_value_t value)
{
    size_t size = MIN(MIN(value.count, MAX_DATA_SIZE) * value.element_size, MAX_DATA_SIZE);
    int saved_errno = adapter_enter_internal();
    argument_t *argument = malloc(sizeof(*argument) + size);
    adapter_exit_internal(saved_errno);
    if (argument == nullptr) {
        count_discarded();
        return nullptr;
    }
    *argument = (argument_t){.site = site, .value = value};
    if (value.data != nullptr) {
        argument->value.data = memcpy(argument->data, value.data, size);
    }
    if (list->count == MAX_LIST_LENGTH) {
        free_argument(pop_argument(list));
        count_discarded();
    }
    append_argument(list, argument);
    return argument;
}

void deferred_list_add(deferred_list_t *list, ucsprof_site_t *site, itt_value_t value)
{
    add_argument(list, site, value);
}

void deferred_list_record(deferred_list_t *list)
{
    while (list->count > 0) {
        argument_t *argument = pop_argument(list);
        itt_record_value(argument->site, argument->value);
        free_argument(argument);
    }
}

void deferred_post(const instance_key_t *key, ucsprof_site_t *site, itt_value_t value)
{
    itt_lock(0);
    argument_t *argument = add_argument(&posts, site, value);
    if (argument != nullptr) {
        argument->key = *key;
        argument->serial = __atomic_fetch_add(&deferred_post_count, 1, __ATOMIC_RELAXED);
    }
    itt_unlock(0);
}

void deferred_record_posted(const instance_key_t *key, uint64_t first_serial)
{
    deferred_list_t matches = {};
    itt_lock(0);
    for (size_t remaining = posts.count; remaining > 0; remaining--) {
        argument_t *argument = pop_argument(&posts);
        bool is_match =
            argument->serial >= first_serial && instance_keys_are_equal(&argument->key, key);
        append_argument(is_match ? &matches : &posts, argument);
    }
    itt_unlock(0);
    deferred_list_record(&matches);
}

/* The posts are the parent's to count. */
static void forget_posts(void)
{
    posts = (deferred_list_t){};
}

[[gnu::constructor]] static void register_fork_handler(void)
{
    pthread_atfork(nullptr, nullptr, forget_posts);
}

/* The posts that remain at exit named no task, or one that never ended. */
[[gnu::destructor]] static void count_unclaimed_posts(void)
{
    for (size_t count = __atomic_load_n(&posts.count, __ATOMIC_RELAXED); count > 0; count--) {
        count_discarded();
    }
}
