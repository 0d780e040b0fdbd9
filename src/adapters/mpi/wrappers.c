/* libucsprof-mpi.so: expands the table in functions.h into a wrapper for each symbol by which a
 * program can call those functions.
 *
 * A Fortran binding may or may not call the C function, so both levels are wrapped. */
#include "adapters/mpi/handlers.h"
#include "adapters/mpi/repeated_calls.h"

/* With 32-bit words, an MPI_Offset or an MPI_Count would take two. */
static_assert(sizeof(word_t) == sizeof(int64_t));

ADAPTER_INLINE bool is_ready(const binding_t *binding)
{
    return __builtin_expect(__atomic_load_n(binding->next, __ATOMIC_ACQUIRE) != nullptr &&
                                __atomic_load_n(&call_is_started, __ATOMIC_ACQUIRE) &&
                                call_is_recordable(),
                            1);
}

/* MAP(macro, context, a, b) is `macro(context, a), macro(context, b)`, for up to 16 arguments. */
#define EXPAND(...)   EXPAND_4(EXPAND_4(EXPAND_4(EXPAND_4(__VA_ARGS__))))
#define EXPAND_4(...) EXPAND_1(EXPAND_1(EXPAND_1(EXPAND_1(__VA_ARGS__))))
#define EXPAND_1(...) __VA_ARGS__
#define PARENTHESES   ()
#define MAP_AGAIN()   MAP_STEP
#define MAP_STEP(macro, context, first, ...) \
    macro(context, first) __VA_OPT__(, MAP_AGAIN PARENTHESES(macro, context, __VA_ARGS__))
#define MAP(macro, context, ...) EXPAND(MAP_STEP(macro, context, __VA_ARGS__))

#define DECLARE(type, name) type name
#define ONE(unused, name)   1
#define COUNT(...)          sizeof((char[]){MAP(ONE, , __VA_ARGS__)})

/* In a struct with a byte for each parameter, an offset is a position. */
#define SET_POSITION(layout, parameter) .parameter = offsetof(struct layout, parameter)

#define CALLEE(text, site_kind) \
    {.name = (text), .domain = UCSPROF_MESSAGE_DOMAIN, .kind = (site_kind), .id = __COUNTER__ + 1}

#define DESCRIPTION(Name, handler_name, variant_value, ...)                       \
    struct layout_##Name {                                                        \
        char none, __VA_ARGS__;                                                   \
    };                                                                            \
    static const function_t function_##Name = {                                   \
        .scope = CALLEE("MPI_" #Name, UCS_PROFILE_TYPE_SCOPE),                    \
        .request = CALLEE("MPI_" #Name " request", UCS_PROFILE_TYPE_REQUEST_NEW), \
        .handler = handle_##handler_name,                                         \
        .variant = (variant_value),                                               \
        .parameters = {MAP(SET_POSITION, layout_##Name, __VA_ARGS__)}};

#define ARGUMENTS(...)                                                              \
    (word_t[1 + (COUNT(__VA_ARGS__) <= SHORT_ARGUMENT_COUNT ? SHORT_ARGUMENT_COUNT  \
                                                            : MAX_ARGUMENT_COUNT)]) \
    {                                                                               \
        0, __VA_ARGS__                                                              \
    }

#define BINDING(symbol_name, Name, language_value, flags_value, error_value, ...)         \
    static void *next_##symbol_name;                                                      \
    static const binding_t binding_##symbol_name = {.next = &next_##symbol_name,          \
                                                    .function = &function_##Name,         \
                                                    .symbol = #symbol_name,               \
                                                    .language = (language_value),         \
                                                    .flags = (flags_value),               \
                                                    .argument_count = COUNT(__VA_ARGS__), \
                                                    .error_position = (error_value)};     \
    ADAPTER_EXPORT int symbol_name(MAP(DECLARE, word_t, __VA_ARGS__));

#define WRAPPER(symbol, Name, language, flags, error_position, ...)     \
    BINDING(symbol, Name, language, flags, error_position, __VA_ARGS__) \
    int symbol(MAP(DECLARE, word_t, __VA_ARGS__))                       \
    {                                                                   \
        return call_dispatch(&binding_##symbol, ARGUMENTS(__VA_ARGS__), \
                             __builtin_return_address(0));              \
    }

/* The compiler specializes the inline handler for the binding. Only the second function has a
 * frame in a repeated call, and it needs few registers. */
#define HOT_WRAPPER(symbol, Name, handler, direction, ...)                                     \
    BINDING(symbol, Name, LANGUAGE_C, 0, 0, __VA_ARGS__)                                       \
    [[gnu::noinline]] static int record_##symbol(MAP(DECLARE, word_t, __VA_ARGS__),            \
                                                 void *return_address)                         \
    {                                                                                          \
        CALL_DECLARE(call, &binding_##symbol, ARGUMENTS(__VA_ARGS__), return_address);         \
        int result;                                                                            \
                                                                                               \
        if (!is_ready(&binding_##symbol)) {                                                    \
            return call_dispatch(&binding_##symbol, ARGUMENTS(__VA_ARGS__), return_address);   \
        }                                                                                      \
        result = CALL_RUN(handle_##handler##_inline(&call));                                   \
        if (result == MPI_SUCCESS) {                                                           \
            cache_call(&call, direction);                                                      \
        }                                                                                      \
        return result;                                                                         \
    }                                                                                          \
    int symbol(MAP(DECLARE, word_t, __VA_ARGS__))                                              \
    {                                                                                          \
        CALL_DECLARE(call, &binding_##symbol, ARGUMENTS(__VA_ARGS__),                          \
                     __builtin_return_address(0));                                             \
        channel_t *channel = try_open_repeated(&call, direction);                              \
                                                                                               \
        return channel != nullptr ? CALL_RUN(repeat_##handler(&call, channel))                 \
                                  : record_##symbol(__VA_ARGS__, __builtin_return_address(0)); \
    }

#define C_BINDING(Name, ...) WRAPPER(MPI_##Name, Name, LANGUAGE_C, 0, 0, __VA_ARGS__)

/* The parameters end with ierror. After it, Fortran passes the length of a string, if any. */
#define FORTRAN_WRAPPER(symbol, Name, language, flags, ...) \
    WRAPPER(symbol, Name, language, flags, COUNT(__VA_ARGS__), __VA_ARGS__, string_length)

#define FORTRAN_BINDINGS(Name, name, ...)                                  \
    FORTRAN_WRAPPER(mpi_##name##_, Name, LANGUAGE_FORTRAN, 0, __VA_ARGS__) \
    FORTRAN_WRAPPER(mpi_##name##_f08_, Name, LANGUAGE_F08, 0, __VA_ARGS__)

#define FUNCTION(Name, name, handler, variant, ...)  \
    DESCRIPTION(Name, handler, variant, __VA_ARGS__) \
    C_BINDING(Name, __VA_ARGS__)                     \
    FORTRAN_BINDINGS(Name, name, __VA_ARGS__, error)

/* All but the plain C one. */
#define OTHER_DATA_BINDINGS(Name, name, ...)                                                   \
    WRAPPER(MPI_##Name##_c, Name, LANGUAGE_C, BINDING_LARGE_COUNTS, 0, __VA_ARGS__)            \
    FORTRAN_BINDINGS(Name, name, __VA_ARGS__, error)                                           \
    FORTRAN_WRAPPER(mpi_##name##_f08ts_, Name, LANGUAGE_F08, BINDING_DESCRIPTORS, __VA_ARGS__, \
                    error)                                                                     \
    FORTRAN_WRAPPER(mpi_##name##_f08ts_large_, Name, LANGUAGE_F08,                             \
                    BINDING_DESCRIPTORS | BINDING_LARGE_COUNTS, __VA_ARGS__, error)

#define DATA_FUNCTION(Name, name, handler, variant, ...) \
    DESCRIPTION(Name, handler, variant, __VA_ARGS__)     \
    C_BINDING(Name, __VA_ARGS__)                         \
    OTHER_DATA_BINDINGS(Name, name, __VA_ARGS__)

#define HOT_FUNCTION(Name, name, handler, direction, ...)          \
    DESCRIPTION(Name, handler, 0, __VA_ARGS__)                     \
    HOT_WRAPPER(MPI_##Name, Name, handler, direction, __VA_ARGS__) \
    OTHER_DATA_BINDINGS(Name, name, __VA_ARGS__)

#define COLLECTIVE(Name, name, variant, ...)                                        \
    DATA_FUNCTION(Name, name, collective, variant, __VA_ARGS__)                     \
    DATA_FUNCTION(I##name, i##name, collective, variant, __VA_ARGS__, new_request)  \
    DATA_FUNCTION(Name##_init, name##_init, collective, variant, __VA_ARGS__, info, \
                  persistent_request)

#define FILE_ACCESS(name, ...)                                          \
    DATA_FUNCTION(File_##name, file_##name, io, 0, __VA_ARGS__, status) \
    DATA_FUNCTION(File_i##name, file_i##name, io, 0, __VA_ARGS__, new_request)

#include "adapters/mpi/functions.h"
