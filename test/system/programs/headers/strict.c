/* Every macro, in code that by itself gives no warning as C or C++, however strict the options. */
#include <ucsprof/profile.h>

UCS_PROFILE_DOMAIN("strict");

void use_scopes(const char *name, int value);
void use_records(const char *name, const void *request, int status, unsigned size);
void use_data(const char *name, const short *numbers, size_t count, double ratio,
              const int *address);
void use_spans(const char *name, uint64_t position);
int get_zero(void);
void do_nothing(void);
int negate(int value);
void clear(int *value);

UCS_PROFILE_FUNC(int, negate, (value), int value)
{
    return -value;
}

UCS_PROFILE_FUNC_VOID(clear, (value), int *value)
{
    *value = __func__[0];
}

static UCS_PROFILE_FUNC_ALWAYS(int, get_one, ())
{
    return get_zero() + 1;
}

static UCS_PROFILE_FUNC_VOID_ALWAYS(wait_once, (), void)
{
    do_nothing();
}

int twice(int value);
inline int twice(int value)
{
    UCS_PROFILE_FUNCTION();
    UCS_PROFILE_SAMPLE("sample");
    UCS_PROFILE_ARG("value", value);
    UCS_PROFILE_VOLUME(value);
    return 2 * UCS_PROFILE_CALL(negate, value);
}

void use_scopes(const char *name, int value)
{
    // clang-format off
    UCS_PROFILE_FUNCTION(); UCS_PROFILE_FUNCTION_OFF();
    // clang-format on
    UCS_PROFILE_SCOPE("scope");
    UCS_PROFILE_SCOPE(name);
    UCS_PROFILE_SCOPE_OFF("off");
    int sum = UCS_PROFILE_CALL(negate, UCS_PROFILE_CALL(get_zero));

    UCS_PROFILE_CODE ("outer") {
        UCS_PROFILE_CODE_OFF(name)
        {
            sum += UCS_PROFILE_NAMED_CALL(name, twice, value++);
        }
    }
    UCS_PROFILE_CODE ("code", UCS_PROFILE_SCOPE("inner"); clear(&sum))
        ;
    UCS_PROFILE_CODE_ALWAYS ("always") {
        UCS_PROFILE_CALL(negate, UCS_PROFILE_CALL_ALWAYS(get_one));
        UCS_PROFILE_NAMED_CALL_ALWAYS("named", negate, sum);
    }
    UCS_PROFILE_CALL(do_nothing);
    UCS_PROFILE_CALL_VOID(do_nothing);
    UCS_PROFILE_NAMED_CALL_VOID("named", clear, &sum);
    UCS_PROFILE_CALL_VOID_ALWAYS(wait_once);
    UCS_PROFILE_NAMED_CALL_VOID_ALWAYS(name, do_nothing);
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_PHASE("phase");
    UCS_PROFILE_SCOPE_END(name);
}

void use_records(const char *name, const void *request, int status, unsigned size)
{
    UCS_PROFILE(status > 0 ? UCS_PROFILE_TYPE_SAMPLE : UCS_PROFILE_TYPE_PHASE, "any", size, status);
    UCS_PROFILE_OFF(UCS_PROFILE_TYPE_FRAME, "off", 0, 0);
    UCS_PROFILE_SAMPLE(name);
    UCS_PROFILE_SAMPLE_OFF("off");
    UCS_PROFILE_SAMPLE_ALWAYS("always");
    UCS_PROFILE_MARKER("marker", UCS_PROFILE_REACH_THREAD);
    UCS_PROFILE_FRAME("frame");
    UCS_PROFILE_REQUEST_NEW(request, "new", size);
    UCS_PROFILE_REQUEST_EVENT(request, name, status);
    UCS_PROFILE_REQUEST_EVENT_ALWAYS(request, "always", 0);
    UCS_PROFILE_REQUEST_EVENT_CHECK_STATUS(request, "checked", 0, status);
    UCS_PROFILE_REQUEST_FREE(request);
    UCS_PROFILE_THREAD_NAME(name);
    UCS_PROFILE_COLOR("frame", 0xff0000);
    UCS_PROFILE_EVENT_TYPE(name, size);
    UCS_PROFILE_LABEL("frame", status, name);
}

void use_data(const char *name, const short *numbers, size_t count, double ratio,
              const int *address)
{
    UCS_PROFILE_VOLUME(count);
    UCS_PROFILE_ARG("count", count);
    UCS_PROFILE_ARG(name, numbers[0]);
    UCS_PROFILE_ARG("ratio", ratio);
    UCS_PROFILE_ARG("float", 0.5F);
    UCS_PROFILE_ARG("name", name);
    UCS_PROFILE_ARG("literal", "text");
    UCS_PROFILE_ARG_OFF("address", address);
    UCS_PROFILE_ARRAY("numbers", numbers, count);
    UCS_PROFILE_ARRAY("ratios", &ratio, 1);
    UCS_PROFILE_BLOB("bytes", numbers, count);
    UCS_PROFILE_COUNTER("counter", count);
    UCS_PROFILE_COUNTER_OFF(name, ratio);
}

void use_spans(const char *name, uint64_t position)
{
    ucsprof_span_t span;

    UCS_PROFILE_SPAN_START(&span, "span", position);
    UCS_PROFILE_SPAN_ARG(&span, "name", name);
    UCS_PROFILE_SPAN_STOP(&span, position);
    UCS_PROFILE_SPAN_SUBMIT(name, position, position + 1, 0);
#ifdef __cplusplus
    auto movable = UCS_PROFILE_SPAN("movable");
    const ucsprof::track_guard guard(nullptr);

    UCS_PROFILE_SPAN_ARG(&movable, name, position);
    movable = UCS_PROFILE_SPAN(name, position);
#endif
}
