/* Submits spans at their end: for tasks and markers that have timestamps in a clock of the program,
 * and for events, which need not end. */
#include "adapters/itt/bindings.h"
#include "adapters/itt/control.h"
#include "adapters/itt/instances.h"
#include "adapters/itt/tasks.h"

#include <stdlib.h>
#include <string.h>

constexpr int MAX_EVENT_COUNT = 65536;

typedef struct clock_domain {
    itt_clock_domain_t handle; /* first, so that the address is a valid handle */
    uint64_t base_ns;          /* when the clock read handle.info.base */
    struct clock_domain *next;
} clock_domain_t;

/* Each is guarded by lock 0, and only grows. */
static clock_domain_t *clock_domains;
static itt_string_t *event_names[MAX_EVENT_COUNT]; /* by the event's id, less 1 */
static int event_count;

static void synchronize_clock(clock_domain_t *clock)
{
    itt_clock_info_t info = {};
    clock->handle.read_info(&info, clock->handle.data);
    uint64_t now_ns = ucsprof_now();
    itt_lock(0);
    clock->handle.info = info;
    clock->base_ns = now_ns;
    itt_unlock(0);
}

static void *create_clock_domain(void (*read_info)(itt_clock_info_t *, void *), void *data)
{
    int saved_errno = adapter_enter_internal();
    clock_domain_t *clock = read_info == nullptr ? nullptr : calloc(1, sizeof(*clock));
    adapter_exit_internal(saved_errno);
    if (clock != nullptr) {
        clock->handle = (itt_clock_domain_t){.read_info = read_info, .data = data};
        synchronize_clock(clock);
        itt_lock(0);
        clock->next = clock_domains;
        clock_domains = clock;
        itt_unlock(0);
    }
    return clock;
}

static void reset_clock_domains(void)
{
    itt_lock(0);
    clock_domain_t *first = clock_domains;
    itt_unlock(0);
    for (clock_domain_t *clock = first; clock != nullptr; clock = clock->next) {
        synchronize_clock(clock);
    }
}

/* Without a `clock`, `timestamp` is from __itt_get_timestamp(), or 0 for the current time. */
static uint64_t convert_timestamp(const clock_domain_t *clock, uint64_t timestamp)
{
    if (clock == nullptr || timestamp == ITT_TIME_NOW) {
        return timestamp == 0 || timestamp == ITT_TIME_NOW ? ucsprof_now() : timestamp;
    }
    itt_lock(0);
    itt_clock_info_t info = clock->handle.info;
    uint64_t base_ns = clock->base_ns;
    itt_unlock(0);
    uint64_t frequency = info.frequency ?: 1'000'000'000;
    uint64_t ticks = timestamp < info.base ? info.base - timestamp : timestamp - info.base;
    /* The remainder is exact for any frequency up to 18 GHz. */
    uint64_t ns = ticks / frequency * 1'000'000'000 + ticks % frequency * 1'000'000'000 / frequency;
    return timestamp < info.base ? base_ns - (ns < base_ns ? ns : base_ns) : base_ns + ns;
}

static void begin_instance(instance_key_t key, instance_kind_t kind, ucsprof_site_t *site,
                           uint64_t begin_ns)
{
    instance_table_t *table = instance_table_lock(&key);
    instance_t **link = kind == INSTANCE_EVENT ? instance_find(table, &key, kind) : nullptr;
    instance_t *instance = link != nullptr ? *link : instance_add(table, &key, kind);
    if (instance != nullptr) {
        instance->site = site;
        instance->begin_ns = begin_ns;
    }
    instance_table_unlock(table);
}

static void end_instance(instance_key_t key, instance_kind_t kind, uint64_t end_ns)
{
    instance_table_t *table = instance_table_lock(&key);
    instance_t **link = instance_find(table, &key, kind);
    if (link != nullptr) {
        ucsprof_span_submit((*link)->site, (*link)->begin_ns, end_ns, 0);
        instance_remove(table, link);
    }
    instance_table_unlock(table);
}

/* A null `id` gives the thread a stack of instances. */
static void begin_overlapped_task(itt_domain_t *domain, const clock_domain_t *clock,
                                  uint64_t timestamp, itt_id_t id, itt_id_t, itt_string_t *name)
{
    if (itt_is_collecting()) {
        begin_instance(instance_make_key(INSTANCE_TIMESTAMPED, domain, &id), INSTANCE_TIMESTAMPED,
                       itt_get_site(UCS_PROFILE_TYPE_SPAN, domain, name),
                       convert_timestamp(clock, timestamp));
    }
}

static void end_overlapped_task(itt_domain_t *domain, const clock_domain_t *clock,
                                uint64_t timestamp, itt_id_t id)
{
    if (adapter_is_enabled()) {
        end_instance(instance_make_key(INSTANCE_TIMESTAMPED, domain, &id), INSTANCE_TIMESTAMPED,
                     convert_timestamp(clock, timestamp));
    }
}

static void begin_task(itt_domain_t *domain, const clock_domain_t *clock, uint64_t timestamp,
                       itt_id_t, itt_id_t parent, itt_string_t *name)
{
    begin_overlapped_task(domain, clock, timestamp, (itt_id_t){}, parent, name);
}

static void begin_function_task(itt_domain_t *domain, const clock_domain_t *clock,
                                uint64_t timestamp, itt_id_t id, itt_id_t parent, void *function)
{
    char buffer[ITT_FUNCTION_NAME_SIZE];
    begin_task(domain, clock, timestamp, id, parent,
               &(itt_string_t){.text = itt_get_function_name(function, buffer)});
}

static void end_task(itt_domain_t *domain, const clock_domain_t *clock, uint64_t timestamp)
{
    end_overlapped_task(domain, clock, timestamp, (itt_id_t){});
}

static void add_marker(itt_domain_t *domain, const clock_domain_t *clock, uint64_t timestamp,
                       itt_id_t, itt_string_t *name, int)
{
    if (itt_is_collecting()) {
        uint64_t time_ns = convert_timestamp(clock, timestamp);
        ucsprof_span_submit(itt_get_site(UCS_PROFILE_TYPE_SPAN, domain, name), time_ns, time_ns, 0);
    }
}

/* Returns the event's id, or 0. A program may create one event many times. */
static int create_event(const char *name, int length)
{
    int saved_errno = adapter_enter_internal();
    char *text = name == nullptr ? nullptr : strndup(name, length > 0 ? (size_t)length : SIZE_MAX);
    itt_object_t *object = text ? itt_intern_object(ITT_OBJECT_STRING, text, nullptr) : nullptr;
    free(text);
    adapter_exit_internal(saved_errno);
    if (object == nullptr) {
        return 0;
    }
    itt_lock(0);
    if (object->event_id == 0 && event_count < MAX_EVENT_COUNT) {
        __atomic_store_n(&event_names[event_count], &object->handle.string, __ATOMIC_RELEASE);
        object->event_id = ++event_count;
    }
    int id = object->event_id;
    itt_unlock(0);
    return id;
}

static instance_key_t make_event_key(int id)
{
    return (instance_key_t){.id.words[0] = (uint64_t)id, .thread = get_thread_id()};
}

static int start_event(int id)
{
    itt_string_t *name = id > 0 && id <= MAX_EVENT_COUNT
                             ? __atomic_load_n(&event_names[id - 1], __ATOMIC_ACQUIRE)
                             : nullptr;
    if (name != nullptr && itt_is_collecting()) {
        ucsprof_record(itt_get_site(UCS_PROFILE_TYPE_SAMPLE, nullptr, name), 0, 0);
        begin_instance(make_event_key(id), INSTANCE_EVENT,
                       itt_get_site(UCS_PROFILE_TYPE_SPAN, nullptr, name), ucsprof_now());
    }
    return 0;
}

static int end_event(int id)
{
    if (adapter_is_enabled()) {
        end_instance(make_event_key(id), INSTANCE_EVENT, ucsprof_now());
    }
    return 0;
}

const itt_binding_t itt_timestamp_bindings[] = {
    ITT_BIND(clock_domain_create, create_clock_domain),
    ITT_BIND(clock_domain_reset, reset_clock_domains),
    ITT_BIND(task_begin_ex, begin_task),
    ITT_BIND(task_begin_fn_ex, begin_function_task),
    ITT_BIND(task_end_ex, end_task),
    ITT_BIND(task_begin_overlapped_ex, begin_overlapped_task),
    ITT_BIND(task_end_overlapped_ex, end_overlapped_task),
    ITT_BIND(marker_ex, add_marker),
    ITT_BIND(event_create, create_event),
    ITT_BIND(event_start, start_event),
    ITT_BIND(event_end, end_event),
    {nullptr, nullptr},
};
