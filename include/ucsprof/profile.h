/* The ucsprof macros. Run the program with PROFILE_MODE=log,accum and read its file with
 * profile_dump.
 *
 * Each statement macro is one statement. Arguments are evaluated at most once, and not at all
 * while profiling is off, except for the code or call that is timed. A name is a string literal or
 * any run-time string. -DUCS_PROFILE_DISABLE compiles out all but the _ALWAYS macros. A site of an
 * _OFF macro records nothing until a filter names it. */
#ifndef UCSPROF_PROFILE_H
#define UCSPROF_PROFILE_H

#include <ucsprof/api.h>
#include <ucsprof/macro_function.h>
#include <ucsprof/macro_records.h>
#ifdef __cplusplus
#include <ucsprof/span.hpp>
#include <ucsprof/track.hpp>
#endif

#pragma GCC system_header

#ifdef UCS_PROFILE_DISABLE
#define UCSPROF_OPTIONAL_SCOPE_         UCSPROF_UNTIMED_
#define UCSPROF_OPTIONAL_CALL_          UCSPROF_UNTIMED_CALL_
#define UCSPROF_OPTIONAL_FUNC_          UCSPROF_UNTIMED_FUNC_
#define UCSPROF_OPTIONAL_SITE_          UCSPROF_AT_NO_SITE_
#define UCSPROF_OPTIONAL_VOLUME_(bytes) UCSPROF_IF_(0, (void)(bytes))
#define UCSPROF_IF_ENABLED_(statement)  UCSPROF_IF_(0, statement)
#else
#define UCSPROF_OPTIONAL_SCOPE_  UCSPROF_TIMED_
#define UCSPROF_OPTIONAL_CALL_   UCSPROF_TIMED_CALL_
#define UCSPROF_OPTIONAL_FUNC_   UCSPROF_TIMED_FUNC_
#define UCSPROF_OPTIONAL_SITE_   UCSPROF_AT_SITE_
#define UCSPROF_OPTIONAL_VOLUME_ UCSPROF_VOLUME_
#define UCSPROF_IF_ENABLED_(statement) \
    UCSPROF_IF_(__builtin_expect(ucsprof_is_enabled_at_run_time_(), 0), statement)
#endif

/* --- Scopes. All but the BEGIN and END pair close on return, goto, break and exceptions. --- */

/* From here to the end of the enclosing block. */
#define UCS_PROFILE_SCOPE(name) UCSPROF_SCOPE_(UCSPROF_OPTIONAL_SCOPE_, 0, name)
#define UCS_PROFILE_SCOPE_OFF(name) \
    UCSPROF_SCOPE_(UCSPROF_OPTIONAL_SCOPE_, UCSPROF_SITE_DEFAULT_OFF, name)

/* The same, named after the function: in C++ with its namespace and class. */
#define UCS_PROFILE_FUNCTION() \
    UCSPROF_SCOPE_(UCSPROF_OPTIONAL_SCOPE_, UCSPROF_FUNCTION_FLAGS_, UCSPROF_NO_NAME_)
#define UCS_PROFILE_FUNCTION_OFF()                                                              \
    UCSPROF_SCOPE_(UCSPROF_OPTIONAL_SCOPE_, UCSPROF_FUNCTION_FLAGS_ | UCSPROF_SITE_DEFAULT_OFF, \
                   UCSPROF_NO_NAME_)

/* UCS_PROFILE_CODE(name) { ... } is a one-pass loop: break and continue leave the block.
 * In UCS_PROFILE_CODE(name, code) they reach the enclosing loop. */
#define UCS_PROFILE_CODE(...) UCSPROF_CODE_(UCSPROF_OPTIONAL_SCOPE_, 0, __VA_ARGS__)
#define UCS_PROFILE_CODE_OFF(...) \
    UCSPROF_CODE_(UCSPROF_OPTIONAL_SCOPE_, UCSPROF_SITE_DEFAULT_OFF, __VA_ARGS__)
#define UCS_PROFILE_CODE_ALWAYS(...) UCSPROF_CODE_(UCSPROF_TIMED_, 0, __VA_ARGS__)

/* Defines a timed function: UCS_PROFILE_FUNC(int, add, (a, b), int a, int b) { return a + b; } */
#define UCS_PROFILE_FUNC(type, name, ...)                                     \
    UCSPROF_OPTIONAL_FUNC_(type, return, name, UCSPROF_FIRST_(__VA_ARGS__, ), \
                           UCSPROF_PARAMETERS_(__VA_ARGS__))
#define UCS_PROFILE_FUNC_VOID(name, ...)                                \
    UCSPROF_OPTIONAL_FUNC_(void, , name, UCSPROF_FIRST_(__VA_ARGS__, ), \
                           UCSPROF_PARAMETERS_(__VA_ARGS__))
#define UCS_PROFILE_FUNC_ALWAYS(type, name, ...)                           \
    UCSPROF_TIMED_FUNC_(type, return, name, UCSPROF_FIRST_(__VA_ARGS__, ), \
                        UCSPROF_PARAMETERS_(__VA_ARGS__))
#define UCS_PROFILE_FUNC_VOID_ALWAYS(name, ...)                      \
    UCSPROF_TIMED_FUNC_(void, , name, UCSPROF_FIRST_(__VA_ARGS__, ), \
                        UCSPROF_PARAMETERS_(__VA_ARGS__))

/* A timed call: an expression with the call's result. */
#define UCS_PROFILE_NAMED_CALL(name, function, ...) \
    UCSPROF_OPTIONAL_CALL_(name, function(__VA_ARGS__))
#define UCS_PROFILE_CALL(function, ...) UCSPROF_OPTIONAL_CALL_(#function, function(__VA_ARGS__))
#define UCS_PROFILE_NAMED_CALL_VOID(name, function, ...) \
    UCSPROF_BLOCK_(UCSPROF_OPTIONAL_SCOPE_, 0, name, function(__VA_ARGS__))
#define UCS_PROFILE_CALL_VOID(function, ...) \
    UCSPROF_BLOCK_(UCSPROF_OPTIONAL_SCOPE_, 0, #function, function(__VA_ARGS__))
#define UCS_PROFILE_NAMED_CALL_ALWAYS(name, function, ...) \
    UCSPROF_TIMED_CALL_(name, function(__VA_ARGS__))
#define UCS_PROFILE_CALL_ALWAYS(function, ...) UCSPROF_TIMED_CALL_(#function, function(__VA_ARGS__))
#define UCS_PROFILE_NAMED_CALL_VOID_ALWAYS(name, function, ...) \
    UCSPROF_BLOCK_(UCSPROF_TIMED_, 0, name, function(__VA_ARGS__))
#define UCS_PROFILE_CALL_VOID_ALWAYS(function, ...) \
    UCSPROF_BLOCK_(UCSPROF_TIMED_, 0, #function, function(__VA_ARGS__))

/* A scope named by its end. The two may be in different functions. */
#define UCS_PROFILE_SCOPE_BEGIN()   UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_BEGIN, "", 0, 0)
#define UCS_PROFILE_SCOPE_END(name) UCS_PROFILE(UCS_PROFILE_TYPE_SCOPE_END, name, 0, 0)

/* Ends the open scope's current phase and starts the next. */
#define UCS_PROFILE_PHASE(name) UCS_PROFILE(UCS_PROFILE_TYPE_PHASE, name, 0, 0)

/* --- Instants --- */

/* One record. `type` is a UCS_PROFILE_TYPE_ constant. */
#define UCS_PROFILE(type, name, param32, param64) \
    UCSPROF_RECORD_(UCSPROF_OPTIONAL_SITE_, type, 0, name, param32, param64)
#define UCS_PROFILE_OFF(type, name, param32, param64) \
    UCSPROF_RECORD_(UCSPROF_OPTIONAL_SITE_, type, UCSPROF_SITE_DEFAULT_OFF, name, param32, param64)

#define UCS_PROFILE_SAMPLE(name)     UCS_PROFILE(UCS_PROFILE_TYPE_SAMPLE, name, 0, 0)
#define UCS_PROFILE_SAMPLE_OFF(name) UCS_PROFILE_OFF(UCS_PROFILE_TYPE_SAMPLE, name, 0, 0)
#define UCS_PROFILE_SAMPLE_ALWAYS(name) \
    UCSPROF_RECORD_(UCSPROF_AT_SITE_, UCS_PROFILE_TYPE_SAMPLE, 0, name, 0, 0)

/* `reach` is a UCS_PROFILE_REACH_ constant. */
#define UCS_PROFILE_MARKER(name, reach) UCS_PROFILE(UCS_PROFILE_TYPE_MARKER, name, reach, 0)

/* Ends this thread's frame called `name` and starts the next. */
#define UCS_PROFILE_FRAME(name) UCS_PROFILE(UCS_PROFILE_TYPE_FRAME, name, 0, 0)

/* --- Requests. `request` is a pointer; its stages may happen on any thread. --- */

#define UCS_PROFILE_REQUEST_NEW(request, name, param32) \
    UCS_PROFILE(UCS_PROFILE_TYPE_REQUEST_NEW, name, param32, (uintptr_t)(request))
#define UCS_PROFILE_REQUEST_EVENT(request, name, param32) \
    UCS_PROFILE(UCS_PROFILE_TYPE_REQUEST_EVENT, name, param32, (uintptr_t)(request))
#define UCS_PROFILE_REQUEST_EVENT_ALWAYS(request, name, param32)                        \
    UCSPROF_RECORD_(UCSPROF_AT_SITE_, UCS_PROFILE_TYPE_REQUEST_EVENT, 0, name, param32, \
                    (uintptr_t)(request))
#define UCS_PROFILE_REQUEST_EVENT_CHECK_STATUS(request, name, param32, status) \
    UCSPROF_IF_((int64_t)(status) >= 0, UCS_PROFILE_REQUEST_EVENT(request, name, param32))
#define UCS_PROFILE_REQUEST_FREE(request) \
    UCS_PROFILE(UCS_PROFILE_TYPE_REQUEST_FREE, "free", 0, (uintptr_t)(request))

/* --- Data --- */

#define UCSPROF_DATA_(kind, flags, name, value) \
    UCSPROF_OPTIONAL_SITE_(ucsprof_put_data_, UCS_PROFILE_TYPE_##kind, flags, name, value)

/* These are attached to the open scope. An ARG is an integer, a double, a string or a pointer. */
#define UCS_PROFILE_VOLUME(bytes)   UCSPROF_OPTIONAL_VOLUME_(bytes)
#define UCS_PROFILE_ARG(key, value) UCSPROF_DATA_(ARG, 0, key, UCSPROF_VALUE_(value))
#define UCS_PROFILE_ARG_OFF(key, value) \
    UCSPROF_DATA_(ARG, UCSPROF_SITE_DEFAULT_OFF, key, UCSPROF_VALUE_(value))
#define UCS_PROFILE_ARRAY(key, numbers, count) \
    UCSPROF_DATA_(ARG, 0, key, UCSPROF_ARRAY_(numbers, count))
#define UCS_PROFILE_BLOB(key, pointer, size) \
    UCSPROF_DATA_(ARG, 0, key, ucsprof_from_array_(UCSPROF_BYTES, pointer, size))

/* A point of a series of integers or doubles. */
#define UCS_PROFILE_COUNTER(name, value) UCSPROF_DATA_(COUNTER, 0, name, UCSPROF_VALUE_(value))
#define UCS_PROFILE_COUNTER_OFF(name, value) \
    UCSPROF_DATA_(COUNTER, UCSPROF_SITE_DEFAULT_OFF, name, UCSPROF_VALUE_(value))

/* --- Spans: regions that may overlap, and end on another thread --- */

/* `span` points to a ucsprof_span_t. The volume is the stop position minus the start position. */
#define UCS_PROFILE_SPAN_START(span, name, position) \
    UCSPROF_SPAN_START_(UCSPROF_OPTIONAL_SITE_, span, name, position)
#define UCS_PROFILE_SPAN_STOP(span, position) \
    UCSPROF_IF_ENABLED_(ucsprof_span_stop_(span, (uint64_t)(position)))

/* As UCS_PROFILE_ARG, for a span that is open. In C++, `span` may also point to a ucsprof::span. */
#define UCS_PROFILE_SPAN_ARG(span, key, value)                                  \
    UCSPROF_OPTIONAL_SITE_(ucsprof_put_span_arg_, UCS_PROFILE_TYPE_ARG, 0, key, \
                           ucsprof_get_span_(span), UCSPROF_VALUE_(value))

/* A span that has already ended, in CLOCK_MONOTONIC nanoseconds. */
#define UCS_PROFILE_SPAN_SUBMIT(name, begin_ns, end_ns, volume)                                \
    UCSPROF_OPTIONAL_SITE_(ucsprof_put_span_submit_, UCS_PROFILE_TYPE_SPAN, 0, name, begin_ns, \
                           end_ns, volume)

/* --- Domains, thread names and viewer settings --- */

/* At file scope: puts the sites that follow in a domain, for PROFILE_FILTER. */
#define UCS_PROFILE_DOMAIN(name) UCSPROF_SET_DOMAIN_(name)

#define UCS_PROFILE_THREAD_NAME(name) \
    UCSPROF_IF_ENABLED_(ucsprof_set_thread_name_(UCSPROF_NAME_(name)))

#define UCSPROF_DESCRIBE_(what, name, value, text)                                             \
    UCSPROF_IF_ENABLED_(ucsprof_describe_(UCS_PROFILE_TYPE_##what, UCSPROF_NAME_(name), value, \
                                          UCSPROF_NAME_(text)))

/* For viewers: the color (0xRRGGBB) and the Paraver event type of the sites called `name`, and a
 * label for one of their values. */
#define UCS_PROFILE_COLOR(name, rgb)         UCSPROF_DESCRIBE_(COLOR, name, rgb, "")
#define UCS_PROFILE_EVENT_TYPE(name, type)   UCSPROF_DESCRIBE_(EVENT_TYPE, name, type, "")
#define UCS_PROFILE_LABEL(name, value, text) UCSPROF_DESCRIBE_(LABEL, name, value, text)

#endif
