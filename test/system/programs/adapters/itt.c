/* Usage: itt CASE
 * Known ITT calls, through Intel's own header and stub. */
#include "adapters/common.h"

#define INTEL_ITTNOTIFY_API_PRIVATE /* for overlapped tasks with timestamps */
#include <ittnotify.h>
#include <pthread.h>

#define NAME(text) __itt_string_handle_create(text)

static __itt_domain *domain;

static void run_task(const __itt_domain *task_domain, __itt_string_handle *name, int microseconds)
{
    __itt_task_begin(task_domain, __itt_null, __itt_null, name);
    if (microseconds > 0) {
        usleep(microseconds);
    }
    __itt_task_end(task_domain);
}

CASE(tasks)
{
    /* Made by the stub, before the first task loads the collector. */
    __itt_string_handle *early = NAME("inner");
    uint64_t start = now_ns();
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("outer"));
    for (int i = 0; i < 100; i++) {
        run_task(domain, i % 2 ? early : NAME("inner"), 0);
    }
    run_task(__itt_domain_create("disk"), NAME("read"), 20000);
    __itt_task_begin_fn(domain, __itt_null, __itt_null, (void *)usleep);
    __itt_task_end(domain);
    __itt_task_end(domain);
    printf("%llu\n", (unsigned long long)(now_ns() - start));

    __itt_marker(domain, __itt_null, NAME("global"), __itt_scope_global);
    __itt_marker(domain, __itt_null, NAME("process"), __itt_scope_track_group);
    __itt_marker(domain, __itt_null, NAME("thread"), __itt_scope_track);
    __itt_marker(domain, __itt_null, NAME("lasting"), __itt_scope_task);
}

static void read_microsecond_clock(__itt_clock_info *info, void *base)
{
    *info = (__itt_clock_info){.clock_freq = 1'000'000, .clock_base = *(uint64_t *)base};
}

CASE(timestamps)
{
    uint64_t base = 1'000'000;
    __itt_clock_domain *clock = __itt_clock_domain_create(read_microsecond_clock, &base);
    __itt_id id = __itt_id_make(&base, 1);
    __itt_event event = __itt_event_create("event, cut here", 5);

    usleep(10'000);
    __itt_task_begin_ex(domain, clock, base + 1000, __itt_null, __itt_null, NAME("outer"));
    __itt_task_begin_overlapped_ex(domain, clock, base + 2000, id, __itt_null, NAME("overlapped"));
    __itt_task_begin_fn_ex(domain, clock, base + 3000, __itt_null, __itt_null, (void *)usleep);
    __itt_task_end_ex(domain, clock, base + 4000);
    __itt_task_end_ex(domain, clock, base + 5000);
    __itt_task_end_overlapped_ex(domain, clock, base + 9000, id);
    __itt_marker_ex(domain, clock, base + 9500, __itt_null, NAME("marker"), __itt_scope_track);
    __itt_counter_set_value_ex(__itt_counter_create("level", "main"), clock, base, &base);
    __itt_event_start(event);
    __itt_event_start(event);
    usleep(2000);
    __itt_event_end(event);
}

static void *end_on_other_thread(void *unused)
{
    __itt_task_end_overlapped(domain, __itt_id_make(&domain, 2));
    return unused;
}

CASE(spans)
{
    pthread_t thread;
    uint64_t start = now_ns();
    __itt_task_begin_overlapped(domain, __itt_id_make(&domain, 1), __itt_null, NAME("first"));
    usleep(10000);
    __itt_task_begin_overlapped(domain, __itt_id_make(&domain, 2), __itt_null, NAME("second"));
    __itt_task_end_overlapped(domain, __itt_id_make(&domain, 1));
    uint64_t middle = now_ns();
    __itt_task_end_overlapped(domain, __itt_id_make(&domain, 3));
    usleep(30000);
    CHECK(pthread_create(&thread, nullptr, end_on_other_thread, nullptr) == 0);
    pthread_join(thread, nullptr);
    printf("%llu %llu\n", (unsigned long long)(middle - start),
           (unsigned long long)(now_ns() - start));

    __itt_region_begin(domain, __itt_null, __itt_null, NAME("outer region"));
    __itt_region_begin(domain, __itt_null, __itt_null, NAME("inner region"));
    __itt_region_end(domain, __itt_null);
    usleep(10000);
    __itt_region_end(domain, __itt_null);
    __itt_region_begin(domain, __itt_id_make(&domain, 1), __itt_null, NAME("never ended"));

    __itt_domain *frames = __itt_domain_create("frames");
    for (int i = 0; i < 3; i++) {
        __itt_frame_begin_v3(frames, nullptr);
        usleep(1000);
        __itt_frame_end_v3(frames, nullptr);
    }
    __itt_domain *submitted = __itt_domain_create("submitted");
    __itt_timestamp time = __itt_get_timestamp();
    __itt_frame_submit_v3(submitted, nullptr, time - 7'000'000, time - 2'000'000);
}

/* Both threads' ids start alike, so they share a table. It grows while the regions are open. */
static void *begin_many_spans(void *is_second)
{
    uint64_t first = is_second != nullptr ? 1 : 0;
    __itt_string_handle *name = NAME("one of many");
    __itt_id region = __itt_id_make(&domain, 100000 + first);
    __itt_region_begin(domain, region, __itt_null, NAME("outer region"));
    __itt_region_begin(domain, region, __itt_null, NAME("inner region"));
    for (uint64_t i = first; i < 20000; i += 2) {
        __itt_task_begin_overlapped(domain, __itt_id_make(&domain, i), __itt_null, name);
    }
    for (uint64_t i = first; i < 19990; i += 2) {
        __itt_task_end_overlapped(domain, __itt_id_make(&domain, i));
    }
    __itt_region_end(domain, region);
    return is_second;
}

CASE(many_spans)
{
    pthread_t thread;
    run_task(domain, NAME("loads the collector"), 0);
    CHECK(pthread_create(&thread, nullptr, begin_many_spans, &domain) == 0);
    begin_many_spans(nullptr);
    pthread_join(thread, nullptr);
}

static void add_metadata(void)
{
    __itt_id id = __itt_id_make(&domain, 1);
    int16_t small = -7;
    uint32_t list[] = {4, 5, 6};
    double ratio = 0.25;
    __itt_task_begin(domain, id, __itt_null, NAME("task"));
    __itt_metadata_add(domain, __itt_null, NAME("small"), __itt_metadata_s16, 1, &small);
    __itt_metadata_add(domain, id, NAME("list"), __itt_metadata_u32, 3, list);
    __itt_metadata_add(domain, id, NAME("ratio"), __itt_metadata_double, 1, &ratio);
    /* As SEAPI passes a pointer. Reading from it would crash. */
    __itt_metadata_add(domain, id, NAME("pointer"), __itt_metadata_unknown, 1, (void *)0x10);
    __itt_metadata_add(domain, id, NAME("empty"), __itt_metadata_u32, 0, list);
    __itt_metadata_str_add(domain, id, NAME("terminated"), "abcdef", 0);
    __itt_metadata_str_add(domain, id, NAME("part"), "abcdef", 3);
    __itt_task_end(domain);
    for (int i = 1; i <= 4; i++) {
        double value = i * 1.5;
        __itt_metadata_add(domain, __itt_null, NAME("seapi"), __itt_metadata_double, 1, &value);
    }
}

CASE(values)
{
    __itt_counter early = __itt_counter_create_typed("early", "net", __itt_metadata_s32);
    add_metadata();
    int32_t negative = -5;
    __itt_counter_set_value(early, &negative);

    __itt_counter queue = __itt_counter_create("queue", "net");
    __itt_counter_inc_delta(queue, 10);
    __itt_counter_inc(__itt_counter_create("queue", "net"));
    __itt_counter_dec_delta(queue, 4);
    __itt_counter_dec(queue);
    __itt_counter_destroy(queue);

    float level = 2.5F;
    __itt_counter_set_value(__itt_counter_create_typed("level", nullptr, __itt_metadata_float),
                            &level);
    __itt_counter_inc_delta_v3(domain, NAME("named"), 3);
    __itt_counter_dec_v3(domain, NAME("named"));
}

CASE(tracks)
{
    __itt_thread_set_name("conductor");
    __itt_track_group *gpu = __itt_track_group_create(NAME("gpu"), __itt_track_group_type_normal);
    __itt_track *queue = __itt_track_create(gpu, NAME("queue 0"), __itt_track_type_normal);
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("on thread"));
    for (int i = 0; i < 2; i++) {
        __itt_set_track(queue);
        run_task(domain, NAME("on track"), 0);
        __itt_set_track(nullptr);
    }
    __itt_task_end(domain);
}

CASE(paused)
{
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("around"));
    __itt_pause();
    run_task(domain, NAME("paused"), 0);
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("paused"));
    __itt_resume();
    __itt_task_end(domain);
    run_task(domain, NAME("resumed"), 0);
    __itt_task_end(domain);
}

static pthread_barrier_t barrier;

/* Begins a region with the id of the main thread's, and leaves it open. */
static void *begin_shared_region(void *unused)
{
    __itt_region_begin(domain, __itt_id_make(domain, 1), __itt_null, NAME("second"));
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

/* Two threads use one id at overlapping times, as SEAPI's ITT_SCOPE_REGION does. */
CASE(shared_region_id)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, nullptr, 2);
    __itt_region_begin(domain, __itt_id_make(domain, 1), __itt_null, NAME("first"));
    CHECK(pthread_create(&thread, nullptr, begin_shared_region, nullptr) == 0);
    pthread_barrier_wait(&barrier);
    __itt_region_end(domain, __itt_id_make(domain, 1));
    pthread_barrier_wait(&barrier);
    pthread_join(thread, nullptr);
}

static void add_text(uint64_t id, const char *name)
{
    __itt_metadata_str_add(domain, __itt_id_make(domain, id), NAME(name), "text", 0);
}

static void *add_from_thread(void *unused)
{
    add_text(1, "outer from thread");
    add_text(3, "region from thread");
    return unused;
}

/* Each argument's name begins with that of its task or region. */
CASE(metadata_by_id)
{
    pthread_t thread;
    int64_t number = 7;
    add_text(1, "none: before the begin");
    __itt_task_begin(domain, __itt_id_make(domain, 1), __itt_null, NAME("outer"));
    __itt_region_begin(domain, __itt_id_make(domain, 3), __itt_null, NAME("region"));
    __itt_task_begin_overlapped(domain, __itt_id_make(domain, 4), __itt_null, NAME("overlapped"));
    __itt_task_begin(domain, __itt_id_make(domain, 2), __itt_null, NAME("middle"));
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("inner"));
    add_text(1, "outer text");
    add_text(2, "middle text");
    add_text(3, "region text");
    add_text(5, "none: unknown id");
    __itt_metadata_add(domain, __itt_id_make(domain, 4), NAME("overlapped number"),
                       __itt_metadata_s64, 1, &number);
    __itt_metadata_str_add(domain, __itt_null, NAME("inner text"), "text", 0);
    CHECK(pthread_create(&thread, nullptr, add_from_thread, nullptr) == 0);
    pthread_join(thread, nullptr);
    __itt_task_end(domain);
    __itt_task_end(domain);
    __itt_task_end_overlapped(domain, __itt_id_make(domain, 4));
    __itt_region_end(domain, __itt_id_make(domain, 3));
    __itt_task_end(domain);
}

/* 1,030 items wait for the outer task, and 3 name a task that is nested too deeply. */
CASE(metadata_limits)
{
    for (uint64_t id = 1; id <= 65; id++) {
        __itt_task_begin(domain, __itt_id_make(domain, id), __itt_null, NAME("task"));
    }
    for (int i = 0; i < 1033; i++) {
        add_text(i < 1030 ? 1 : 65, "item");
    }
    for (int i = 0; i < 65; i++) {
        __itt_task_end(domain);
    }
}

CASE(scoped_pause)
{
    __itt_pause_scoped(__itt_collection_scope_offload);
    run_task(domain, NAME("offload paused"), 0);
    __itt_pause_scoped(__itt_collection_scope_host);
    __itt_resume_scoped(__itt_collection_scope_offload);
    run_task(domain, NAME("host paused"), 0);
    __itt_resume_scoped(__itt_collection_scope_all);
    run_task(domain, NAME("resumed"), 0);
}

CASE(detached)
{
    __itt_task_begin(domain, __itt_null, __itt_null, NAME("around"));
    __itt_detach();
    __itt_resume();
    __itt_resume_scoped(__itt_collection_scope_all);
    run_task(domain, NAME("detached"), 0);
    __itt_marker(domain, __itt_null, NAME("detached"), __itt_scope_track);
    __itt_task_end(domain);
}

int main(int argc, char **argv)
{
    domain = __itt_domain_create("net");
    return run_case(argc, argv);
}
