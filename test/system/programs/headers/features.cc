/* Span arguments, sites that are off by default, ucsprof_reset_name() and the track guard. */
#include "runtime/cases.h"

#include <string>
#include <thread>

CASE(span_arguments)
{
    ucsprof_span_t first;
    UCS_PROFILE_SCOPE("scope");

    UCS_PROFILE_SPAN_START(&first, "first", 0);
    auto second = UCS_PROFILE_SPAN("second");
    UCS_PROFILE_SPAN_ARG(&first, "size", -5);
    UCS_PROFILE_SPAN_ARG(&second, "ratio", 0.5);
    UCS_PROFILE_SPAN_ARG(&second, std::string("path"), std::string("/etc"));
    std::thread([&first] {
        UCS_PROFILE_SPAN_ARG(&first, "peer", "left");
        UCS_PROFILE_SPAN_STOP(&first, 0);
    }).join();
    second.stop();
    UCS_PROFILE_SPAN_ARG(&first, "after the stop", 1);
    UCS_PROFILE_SPAN_ARG(&second, "after the stop", 1);
}

UCS_PROFILE_DOMAIN("net");

static void off_function()
{
    UCS_PROFILE_FUNCTION_OFF();
}

static void hit_sites()
{
    UCS_PROFILE_SCOPE("on");
    UCS_PROFILE_ARG_OFF("off_arg", 1);
    UCS_PROFILE_SAMPLE_OFF("off_sample");
    UCS_PROFILE_COUNTER_OFF("off_counter", 1);
    UCS_PROFILE_CODE_OFF(std::string("off_run_time"))
    {
        off_function();
    }
    ucsprof_record(ucsprof_site_off(UCS_PROFILE_TYPE_SAMPLE, "off_plain", "", 0, "", "net"), 0, 0);
    UCS_PROFILE_SCOPE_OFF("off_scope");
}

CASE(off_by_default)
{
    hit_sites();
}

CASE(switched_on_later)
{
    hit_sites();
    REQUIRE(ucsprof_filter("+off_scope") == 0);
    hit_sites();
    REQUIRE(ucsprof_filter("") == 0);
    hit_sites();
}

CASE(reset_name)
{
    ucsprof_measurement_t measurement = {};

    measurement.size = sizeof(measurement);
    record_call(20 * MS);
    record_scopes("other", 5);
    std::thread([] { record_call(0); }).join();
    REQUIRE(ucsprof_reset_name("call") == 0);
    REQUIRE(ucsprof_measure("call", &measurement) == -ENOENT);
    REQUIRE(ucsprof_reset_name("absent") == -ENOENT);
    OUTER("call", record_call(MS));
    REQUIRE(ucsprof_measure("call", &measurement) == 0 && measurement.count == 1);
}

CASE(track_guard)
{
    ucsprof_track_t *outer = ucsprof_track_create("fibers", "outer");
    ucsprof_track_t *inner = ucsprof_track_create("fibers", "inner");

    UCS_PROFILE_THREAD_NAME("main");
    {
        const ucsprof::track_guard on_outer(outer);
        try {
            const ucsprof::track_guard on_inner(inner);
            REQUIRE(on_inner.error() == 0 && ucsprof_track_current() == inner);
            record_scopes("on inner", 1);
            throw 0;
        } catch (int) {
            record_scopes("on outer", 1);
        }
        std::thread([outer] {
            UCS_PROFILE_THREAD_NAME("worker");
            const ucsprof::track_guard refused(outer);
            REQUIRE(refused.error() == -EBUSY);
            record_scopes("on worker", 1);
        }).join();
    }
    record_scopes("on main", 1);
    REQUIRE(ucsprof_track_destroy(outer) == 0 && ucsprof_track_destroy(inner) == 0);
}
