/* With -DUCS_PROFILE_USDT, the macros also fire USDT probes of the provider `ucsprof`, whether or
 * not profiling is on. <ucsprof/profile.h> includes this then. Not for direct use. */
#ifndef UCSPROF_MACRO_USDT_H
#define UCSPROF_MACRO_USDT_H

#include <sys/sdt.h>
#include <ucsprof/fast_path.h>

#pragma GCC system_header

/* Tracers increment this while they are attached. While it is 0 and profiling is off, no argument
 * is evaluated. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak, used, visibility("hidden"),
               section(".probes"))) volatile unsigned short ucsprof_semaphore_;
#ifdef __cplusplus
}
#endif

#define UCSPROF_TRACED_() __builtin_expect(ucsprof_semaphore_ != 0, 0)
#define UCSPROF_PROBED_   UCSPROF_FUNCTION_

UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ uint64_t ucsprof_is_probed_(void)
{
    return UCSPROF_IS_COMPILE_TIME_() ? 0 : ucsprof_is_enabled_() | ucsprof_semaphore_;
}

/* _SDT_HAS_SEMAPHORES would apply to the program's own probes too, so ours is set only here. */
#pragma push_macro("_SDT_SEMAPHORE")
#pragma push_macro("_SDT_NOTE_SEMAPHORE_USE")
#undef _SDT_SEMAPHORE
#undef _SDT_NOTE_SEMAPHORE_USE
#define _SDT_SEMAPHORE(provider, name) _SDT_ASM_1(_SDT_ASM_ADDR ucsprof_semaphore_)
#define _SDT_NOTE_SEMAPHORE_USE(provider, name)

/* Arguments go in registers: tracers cannot parse the address of a field of a static site. */
#pragma push_macro("STAP_SDT_ARG_CONSTRAINT")
#undef STAP_SDT_ARG_CONSTRAINT
#define STAP_SDT_ARG_CONSTRAINT r

UCSPROF_PROBED_ const char *ucsprof_get_probe_name_(const ucsprof_site_t *site)
{
    return site->name && !(site->flags & UCSPROF_SITE_SIGNATURE) ? site->name : site->function;
}

/* A scope's end needs its name again, so a run-time name gets a permanent site. */
UCSPROF_INLINE_ ucsprof_site_t *ucsprof_probed_named_(ucsprof_site_t *location, ucsprof_kind_t kind,
                                                      const char *name)
{
    if (!UCSPROF_TRACED_()) {
        return ucsprof_site_named(location, kind, name);
    }
    return (location->flags & UCSPROF_SITE_DEFAULT_OFF ? ucsprof_site_off : ucsprof_site)(
        kind, name, location->file, location->line, location->function, location->domain);
}

UCSPROF_PROBED_ void ucsprof_probe_begin_(const ucsprof_site_t *site)
{
    STAP_PROBE3(ucsprof, scope_begin, ucsprof_get_probe_name_(site), site->file, site->line);
}

UCSPROF_PROBED_ void ucsprof_probe_end_(const ucsprof_site_t *site)
{
    STAP_PROBE3(ucsprof, scope_end, ucsprof_get_probe_name_(site), site->file, site->line);
}

UCSPROF_INLINE_ ucsprof_scope_t ucsprof_open_probed_scope_(ucsprof_site_t *site,
                                                           ucsprof_scope_t *token,
                                                           ucsprof_scope_t *probed)
{
    if (UCSPROF_TRACED_()) {
        *probed = (uintptr_t)site;
        ucsprof_probe_begin_(site);
    }
    return ucsprof_scope_open(site, token);
}

/* *probed is the address of the site if scope_begin fired, else 0. */
UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ void ucsprof_close_probe_(const ucsprof_scope_t *probed)
{
    if (__builtin_expect(*probed != 0, 0)) {
        ucsprof_probe_end_((const ucsprof_site_t *)(uintptr_t)*probed);
    }
}

UCSPROF_PROBED_ void ucsprof_probed_record_(ucsprof_site_t *site, uint32_t param32,
                                            uint64_t param64)
{
    ucsprof_record(site, param32, param64);
    if (site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN) {
        ucsprof_probe_begin_(site);
    } else if (site->kind == UCS_PROFILE_TYPE_SCOPE_END) {
        ucsprof_probe_end_(site);
    } else if (site->kind == UCS_PROFILE_TYPE_MARKER) {
        STAP_PROBE2(ucsprof, marker, site->name, param32);
    } else {
        STAP_PROBE4(ucsprof, record, site->name, site->kind, param32, param64);
    }
}

UCSPROF_PROBED_ void ucsprof_probe_int_(const ucsprof_site_t *site, int64_t value)
{
    if (site->kind == UCS_PROFILE_TYPE_COUNTER) {
        STAP_PROBE2(ucsprof, counter_int, site->name, value);
    } else {
        STAP_PROBE2(ucsprof, arg_int, site->name, value);
    }
}

UCSPROF_PROBED_ void ucsprof_probed_int_(ucsprof_site_t *site, int64_t value)
{
    ucsprof_int(site, value);
    ucsprof_probe_int_(site, value);
}

UCSPROF_PROBED_ void ucsprof_probed_uint_(ucsprof_site_t *site, uint64_t value)
{
    ucsprof_uint(site, value);
    ucsprof_probe_int_(site, UCSPROF_CAST_(int64_t, value));
}

UCSPROF_PROBED_ void ucsprof_probed_pointer_(ucsprof_site_t *site, const volatile void *value)
{
    ucsprof_pointer(site, value);
    ucsprof_probe_int_(site, (intptr_t)value);
}

/* Tracers cannot read floating-point registers, so they get the bits. */
UCSPROF_PROBED_ void ucsprof_probed_double_(ucsprof_site_t *site, double value)
{
    uint64_t bits;
    __builtin_memcpy(&bits, &value, sizeof(bits));
    ucsprof_double(site, value);
    if (site->kind == UCS_PROFILE_TYPE_COUNTER) {
        STAP_PROBE2(ucsprof, counter_double, site->name, bits);
    } else {
        STAP_PROBE2(ucsprof, arg_double, site->name, bits);
    }
}

UCSPROF_PROBED_ void ucsprof_probe_array_(const ucsprof_site_t *site, uint32_t type,
                                          const void *data, size_t count)
{
    if (type == UCSPROF_STRING) {
        STAP_PROBE3(ucsprof, arg_string, site->name, data, count);
    } else {
        STAP_PROBE4(ucsprof, arg_array, site->name, data, count, type);
    }
}

UCSPROF_PROBED_ void ucsprof_probed_array_(ucsprof_site_t *site, ucsprof_type_t type,
                                           const void *data, size_t count)
{
    ucsprof_array(site, type, data, count);
    ucsprof_probe_array_(site, type, data, count);
}

UCSPROF_PROBED_ void ucsprof_probed_string_(ucsprof_site_t *site, const char *value)
{
    ucsprof_string(site, value);
    if (UCSPROF_TRACED_()) {
        ucsprof_probe_array_(site, UCSPROF_STRING, value, value ? __builtin_strlen(value) : 0);
    }
}

#pragma pop_macro("STAP_SDT_ARG_CONSTRAINT")
#pragma pop_macro("_SDT_NOTE_SEMAPHORE_USE")
#pragma pop_macro("_SDT_SEMAPHORE")

/* From here on, the macros reach the library through the functions above. */
#define ucsprof_site_named ucsprof_probed_named_
#define ucsprof_record     ucsprof_probed_record_
#define ucsprof_int        ucsprof_probed_int_
#define ucsprof_uint       ucsprof_probed_uint_
#define ucsprof_pointer    ucsprof_probed_pointer_
#define ucsprof_double     ucsprof_probed_double_
#define ucsprof_array      ucsprof_probed_array_
#define ucsprof_string     ucsprof_probed_string_

#endif
