/* The hand-packed Perfetto encoder and the protobuf-c encoder must decode to the same message. */
#include "export/perfetto/fast_encoder.h"
#include "unit.h"

constexpr int EVENT_COUNT = 20000;

/* Its number of significant bits is uniform, so that varints of every length occur. */
static uint64_t draw_number(GRand *rng)
{
    uint64_t bits = (uint64_t)g_rand_int(rng) << 32 | g_rand_int(rng);

    return g_rand_boolean(rng) ? UINT64_MAX : bits >> g_rand_int_range(rng, 0, 64);
}

/* Decodes one packet, and returns it as protobuf-c encodes it, which orders the fields. */
static GBytes *normalize_packet(const char *bytes, const char *end)
{
    Pft__Trace *trace = pft__trace__unpack(nullptr, (size_t)(end - bytes), (const uint8_t *)bytes);
    uint8_t packed[256];
    size_t size;

    ck_assert(trace != nullptr && trace->packet != nullptr && trace->packet->event != nullptr);
    /* perfetto.proto must declare every field that is written. */
    ck_assert(trace->packet->base.n_unknown_fields == 0 &&
              trace->packet->event->base.n_unknown_fields == 0);
    size = pft__trace__pack(trace, packed);
    pft__trace__free_unpacked(trace, nullptr);
    return g_bytes_new(packed, size);
}

static void assert_encoders_agree(const trace_event_t *event)
{
    static buffer_t general;
    char fast[256];
    bool failed = false;
    g_autoptr(GBytes) actual = normalize_packet(fast, fast_encode_event(fast, event));
    g_autoptr(GBytes) expected = nullptr;

    buffer_init(&general, nullptr, &failed);
    encode_event(&general, event);
    expected = normalize_packet(general.data, general.cursor);
    ck_assert(fast_encoder_accepts(event) && g_bytes_equal(actual, expected));
}

static void check_random_event(GRand *rng)
{
    site_t site = {.file = g_rand_boolean(rng) ? "a.c" : "",
                   .domain = g_rand_boolean(rng) ? "d" : ""};
    interned_name_t name = {(uint32_t)draw_number(rng), "name",
                            g_rand_boolean(rng) ? &site : nullptr};
    process_t process = {.index = (uint32_t)draw_number(rng)};
    trace_track_t track = {.id = draw_number(rng), .process = &process};
    event_t source = {.kind = g_rand_boolean(rng) ? EVENT_REQUEST_FREE : EVENT_REQUEST_EVENT};
    trace_request_t request = {.matched = {.number = (uint32_t)draw_number(rng)},
                               .previous_track = g_rand_boolean(rng) ? &track : nullptr};
    trace_value_t values[MAX_FAST_VALUES];
    trace_event_t event = {.kind = g_rand_int_range(rng, TRACE_BEGIN, TRACE_COUNTER + 1),
                           .values = values,
                           .track = &track,
                           .name = &name,
                           .time = draw_number(rng),
                           .request = g_rand_boolean(rng) ? &request : nullptr,
                           .source = &source};

    event.value_count = g_rand_int_range(rng, event.kind == TRACE_COUNTER, MAX_FAST_VALUES + 1);
    for (size_t i = 0; i < event.value_count; i++) {
        values[i] = (trace_value_t){
            .key = &name,
            .scalar = {g_rand_int_range(rng, 0, SCALAR_DOUBLE + 1), .bits = draw_number(rng)}};
    }
    assert_encoders_agree(&event);
}

START_TEST(test_random_events_decode_alike)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);

    for (int i = 0; i < EVENT_COUNT; i++) {
        check_random_event(rng);
    }
}
END_TEST

START_TEST(test_fast_encoder_refuses_text_and_too_many_values)
{
    trace_value_t values[MAX_FAST_VALUES + 1] = {};
    trace_event_t event = {.values = values, .value_count = MAX_FAST_VALUES + 1};

    ck_assert(!fast_encoder_accepts(&event));
    event.value_count = 1;
    values[0].kind = PAYLOAD_TEXT;
    ck_assert(!fast_encoder_accepts(&event));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, test_random_events_decode_alike);
    tcase_add_test(tests, test_fast_encoder_refuses_text_and_too_many_values);
}
