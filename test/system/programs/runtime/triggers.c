/* Slow calls for PROFILE_TRIGGER. */
#include "cases.h"

static void *record_on_other_thread(void *unused)
{
    record_scopes("other_thread", 5);
    return unused;
}

/* parse_argument(0) slow calls or requests, of 30 ms each. */
CASE(stall)
{
    join_thread(start_thread(record_on_other_thread, 0));
    UCS_PROFILE_CODE ("other", spin(30 * MS))
        ;
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        if (argument_is(1, "request")) {
            UCS_PROFILE_REQUEST_NEW(&cases, "call", 0);
            spin(30 * MS);
            UCS_PROFILE_REQUEST_FREE(&cases);
        } else {
            record_call(30 * MS);
        }
    }
    await_test();
}

CASE(every_call_stalls)
{
    OUTER("wall", REPEAT(2000, record_call(200 * US)));
}

/* Records continuously, because a long interval between records would itself select the slow path.
 */
static void busy_call(uint64_t ns)
{
    UCS_PROFILE_SCOPE("call");

    for (uint64_t start = now_ns(); now_ns() - start < ns;) {
        UCS_PROFILE_SCOPE("step");
    }
}

/* Five long calls, and then shorter ones until the file arguments[0] exists. */
CASE(shorter_calls)
{
    REPEAT(5, busy_call(60 * MS));
    for (int left = 1000; left > 0 && access(arguments[0], F_OK) != 0; left--) {
        busy_call(6 * MS);
    }
}
