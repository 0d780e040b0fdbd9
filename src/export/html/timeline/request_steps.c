/* Collects and puts the records of one request. */
#include "export/html/timeline/request_steps.h"

constexpr int MAX_STEPS = 64;

typedef struct {
    const site_t *site;
    const thread_context_t *context;
    uint64_t time;
} step_t;

struct request_steps {
    uint32_t param32; /* of the NEW */
    uint8_t count;
    uint8_t capacity;
    bool is_truncated; /* the request has more than MAX_STEPS records */
    step_t items[];
};

request_steps_t *request_steps_append(request_steps_t *steps, const event_t *record)
{
    request_steps_t header = steps != nullptr ? *steps : (request_steps_t){};

    if (record->kind == EVENT_REQUEST_NEW) {
        header = (request_steps_t){.param32 = record->param32, .capacity = header.capacity};
    }
    header.is_truncated = header.count == MAX_STEPS;
    if (steps == nullptr || (header.count == header.capacity && !header.is_truncated)) {
        header.capacity = MAX(2 * header.capacity, 2);
        steps = g_realloc(steps, sizeof(*steps) + header.capacity * sizeof(step_t));
    }
    *steps = header;
    if (!steps->is_truncated) {
        steps->items[steps->count++] = (step_t){record->site, record->context, record->time};
    }
    return steps;
}

void request_steps_put(const request_steps_t *steps, page_data_t *details,
                       const group_table_t *groups, uint64_t begin)
{
    static const request_steps_t empty = {};

    steps = steps != nullptr ? steps : &empty;
    data_put_nonzero(details, "param32", steps->param32);
    data_put_flag(details, "hasMoreSteps", steps->is_truncated);
    data_begin_array(details, "steps");
    for (unsigned i = 0; i < steps->count; i++) {
        const step_t *step = &steps->items[i];
        const group_t *group = groups->by_context[step->context->index];

        data_put_site(details, nullptr, step->site);
        data_put_number(details, nullptr, step->time - begin);
        data_put_number(details, nullptr, group != nullptr ? group->index : VALUE_UNKNOWN);
    }
    data_end_array(details);
}
