/* A load for each macro and plain function of ucsprof, in C and C++. */
#include "load.h"

#include <stdio.h>

#ifdef __cplusplus
#include <string>
#endif

#define NAMES 16

UCS_PROFILE_DOMAIN("bench");

static const double numbers[4] = {1, 2, 3, 4};

static inline long identity(long value)
{
    KEEP(value);
    return value;
}

static UCS_PROFILE_FUNC(long, timed, (value), long value)
{
    return value;
}

static UCS_PROFILE_FUNC_VOID(timed_void, (value), long value)
{
    KEEP(value);
}

static UCS_PROFILE_FUNC_ALWAYS(long, always, (value), long value)
{
    return value;
}

static UCS_PROFILE_FUNC_VOID_ALWAYS(always_void, (value), long value)
{
    KEEP(value);
}

SIMPLE_LOAD(code, UCS_PROFILE_CODE ("code", KEEP(i)))
SIMPLE_LOAD(code_block, UCS_PROFILE_CODE ("code_block") { KEEP(i); })
SIMPLE_LOAD(begin_end, UCS_PROFILE_SCOPE_BEGIN(); UCS_PROFILE_SCOPE_END("begin_end"))
SIMPLE_LOAD(func, KEEP(timed(i)))
SIMPLE_LOAD(func_void, timed_void(i))
SIMPLE_LOAD(call, KEEP(UCS_PROFILE_CALL(identity, i)))
SIMPLE_LOAD(call_void, UCS_PROFILE_CALL_VOID(identity, i))
SIMPLE_LOAD(named_call, KEEP(UCS_PROFILE_NAMED_CALL("named_call", identity, i)))
SIMPLE_LOAD(named_call_void, UCS_PROFILE_NAMED_CALL_VOID("named_call_void", identity, i))
SIMPLE_LOAD(scope, UCS_PROFILE_SCOPE("scope"))
SIMPLE_LOAD(function, UCS_PROFILE_FUNCTION())
SIMPLE_LOAD(sample, UCS_PROFILE_SAMPLE("sample"))
SIMPLE_LOAD(record, UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, "record", i, (uintptr_t)numbers))
SIMPLE_LOAD(phase, UCS_PROFILE_SCOPE("phase"); UCS_PROFILE_PHASE("a"); UCS_PROFILE_PHASE("b"))
SIMPLE_LOAD(volume, UCS_PROFILE_SCOPE("volume"); UCS_PROFILE_VOLUME(4096))
SIMPLE_LOAD(arg_int, UCS_PROFILE_SCOPE("arg_int"); UCS_PROFILE_ARG("key", i))
SIMPLE_LOAD(arg_string, UCS_PROFILE_SCOPE("arg_string"); UCS_PROFILE_ARG("key", "sixteen letters."))
SIMPLE_LOAD(arg_unsigned, UCS_PROFILE_SCOPE("arg_unsigned"); UCS_PROFILE_ARG("key", (size_t)i))
SIMPLE_LOAD(arg_double, UCS_PROFILE_SCOPE("arg_double"); UCS_PROFILE_ARG("key", (double)i / 8))
SIMPLE_LOAD(arg_pointer, UCS_PROFILE_SCOPE("arg_pointer"); UCS_PROFILE_ARG("key", &numbers[i & 3]))
SIMPLE_LOAD(allocation, UCS_PROFILE_SCOPE("allocation"); ucsprof_allocation(4096))
SIMPLE_LOAD(blob, UCS_PROFILE_SCOPE("blob"); UCS_PROFILE_BLOB("key", numbers, sizeof(numbers)))
SIMPLE_LOAD(array, UCS_PROFILE_SCOPE("array"); UCS_PROFILE_ARRAY("key", numbers, 4))
SIMPLE_LOAD(counter_int, UCS_PROFILE_COUNTER("counter_int", i))
SIMPLE_LOAD(counter_double, UCS_PROFILE_COUNTER("counter_double", (double)i / 8))
SIMPLE_LOAD(marker, UCS_PROFILE_MARKER("marker", UCS_PROFILE_REACH_THREAD))
SIMPLE_LOAD(lasting, UCS_PROFILE_MARKER("lasting", UCS_PROFILE_REACH_LASTING))
SIMPLE_LOAD(frame, UCS_PROFILE_FRAME("frame"))

LOAD(always)
{
    EACH_OPERATION (i) {
        UCS_PROFILE_CODE_ALWAYS ("code", KEEP(i))
            ;
        KEEP(always(i));
        always_void(i);
        KEEP(UCS_PROFILE_CALL_ALWAYS(identity, i));
        UCS_PROFILE_CALL_VOID_ALWAYS(identity, i);
        KEEP(UCS_PROFILE_NAMED_CALL_ALWAYS("named_call", identity, i));
        UCS_PROFILE_NAMED_CALL_VOID_ALWAYS("named_call_void", identity, i);
        UCS_PROFILE_SAMPLE_ALWAYS("sample");
    }
}

LOAD(request)
{
    EACH_OPERATION (i) {
        UCS_PROFILE_REQUEST_NEW(&count, "request", 4096);
        UCS_PROFILE_REQUEST_EVENT(&count, "posted", 0);
        UCS_PROFILE_REQUEST_EVENT_ALWAYS(&count, "sent", 0);
        UCS_PROFILE_REQUEST_EVENT_CHECK_STATUS(&count, "acknowledged", 0, i);
        UCS_PROFILE_REQUEST_FREE(&count);
    }
}

LOAD(span)
{
    EACH_OPERATION (i) {
#ifdef __cplusplus
        auto span = UCS_PROFILE_SPAN("span");
#else
        ucsprof_span_t span;

        UCS_PROFILE_SPAN_START(&span, "span", 0);
        UCS_PROFILE_SPAN_STOP(&span, 0);
#endif
    }
}

LOAD(submit)
{
    uint64_t now = ucsprof_now();

    EACH_OPERATION (i) {
        UCS_PROFILE_SPAN_SUBMIT("submit", now - 1000, now, 0);
    }
}

LOAD(track)
{
    static ucsprof_track_t *tracks[2];

    if (tracks[0] == nullptr) {
        tracks[0] = ucsprof_track_create("bench", "a");
        tracks[1] = ucsprof_track_create("bench", "b");
    }
    EACH_OPERATION (i) {
        ucsprof_track_switch(tracks[i & 1]);
    }
    ucsprof_track_switch(nullptr);
}

LOAD(span_arg)
{
    EACH_OPERATION (i) {
        ucsprof_span_t span;

        UCS_PROFILE_SPAN_START(&span, "span", 0);
        UCS_PROFILE_SPAN_ARG(&span, "index", i);
        UCS_PROFILE_SPAN_ARG(&span, "peer", "sixteen bytes...");
        UCS_PROFILE_SPAN_STOP(&span, 0);
    }
}

/* One site of each macro that is off by default. */
LOAD(default_off)
{
    EACH_OPERATION (i) {
        UCS_PROFILE_FUNCTION_OFF();
        UCS_PROFILE_SCOPE_OFF("scope");
        UCS_PROFILE_CODE_OFF("code", KEEP(i));
        UCS_PROFILE_SAMPLE_OFF("sample");
        UCS_PROFILE_COUNTER_OFF("counter", i);
        UCS_PROFILE_ARG_OFF("argument", i);
        UCS_PROFILE_OFF(UCS_PROFILE_TYPE_MARKER, "marker", 0, 0);
    }
}

/* Scopes under 32-byte names in one buffer each. `distinct` is a power of two. */
static void run_time_names(long count, long distinct)
{
    static __thread char names[NAMES][40];

    /* Only once, because the latency of a load with a `count` of 1 is measured too. */
    for (int i = 0; i < NAMES && names[NAMES - 1][0] == 0; i++) {
        snprintf(names[i], sizeof(names[i]), "a name that is made at run: %04d", i);
    }
    EACH_OPERATION (i) {
        UCS_PROFILE_SCOPE(names[i & (distinct - 1)]);
    }
}

LOAD(one_name)
{
    run_time_names(count, 1);
}

LOAD(many_names)
{
    run_time_names(count, NAMES);
}

LOAD(string_name)
{
#ifdef __cplusplus
    const std::string name = "a name that is made at run: 0000";

    EACH_OPERATION (i) {
        UCS_PROFILE_SCOPE(name);
    }
#else
    load_one_name(count);
#endif
}

LOAD(named_sample)
{
    char name[] = "a name that is made at run: 0000";

    EACH_OPERATION (i) {
        UCS_PROFILE_SAMPLE(name);
    }
}

/* Runs `load` in a hot scope, after a phase, a request and a pair. A filter keeps the sites called
 * "kept", so that those which it disables may have something to end. */
LOAD_LINKAGE void wrap_in_scope(void (*load)(long count), long count)
{
    constexpr long BATCH_SIZE = 2000;

    for (; count > 0; count -= BATCH_SIZE) {
        UCS_PROFILE_SCOPE("kept");
        UCS_PROFILE_CODE ("kept", UCS_PROFILE_PHASE("kept"))
            ;
        UCS_PROFILE_REQUEST_NEW(&load, "kept", 0);
        UCS_PROFILE_REQUEST_FREE(&load);
        UCS_PROFILE_SCOPE_BEGIN();
        UCS_PROFILE_SCOPE_END("kept");
        load(BATCH_SIZE);
    }
}

/* A load whose statements use `site`, which is made at run time. */
#define PLAIN_LOAD(name, kind, ...)                                                              \
    LOAD(name)                                                                                   \
    {                                                                                            \
        ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_##kind, #name, "", 0, "", nullptr); \
                                                                                                 \
        EACH_OPERATION (i) {                                                                     \
            __VA_ARGS__;                                                                         \
        }                                                                                        \
    }

PLAIN_LOAD(plain_scope, SCOPE, ucsprof_scope_t token; ucsprof_scope_begin(site, &token);
           ucsprof_scope_end(&token))
PLAIN_LOAD(plain_open, SCOPE, ucsprof_scope_t token = ucsprof_scope_open(site, &token);
           ucsprof_scope_end(&token))
PLAIN_LOAD(plain_enter, SCOPE, ucsprof_enter(site); ucsprof_leave(site))
PLAIN_LOAD(plain_record, SAMPLE, ucsprof_record(site, 0, 0))
PLAIN_LOAD(plain_int, COUNTER, ucsprof_int(site, i))
PLAIN_LOAD(plain_span, SPAN, ucsprof_span_t span; ucsprof_span_start(site, &span, 0);
           ucsprof_span_stop(&span, 0))
