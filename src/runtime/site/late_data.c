/* Finds the filtered-out scopes whose data is too rare to be observed. */
#include "runtime/site/late_data.h"

#include "format/control.h"
#include "runtime/site/table.h"

constexpr unsigned FUNCTION_COUNT = 1024;

/* A forked child inherits these. */
typedef struct {
    uint64_t first_empty_scope; /* its generation in the high half, and its line in the low */
    uint64_t data_end_line;     /* the last line with late data, plus 1 */
} function_t;

static function_t functions[FUNCTION_COUNT];

static function_t *find_function(const ucsprof_site_t *site)
{
    uint64_t hash = ucsprof_hash_text(ucsprof_hash_text(0, ucsprof_get_location_text(site->file)),
                                      ucsprof_get_location_text(site->function));

    return &functions[hash % FUNCTION_COUNT];
}

/* True if `empty_scope` is of the same generation as `position`, and not after its line. */
static bool precedes(uint64_t empty_scope, uint64_t position)
{
    return empty_scope >> 32 == position >> 32 && empty_scope <= position;
}

/* The set bit tells a position from an empty entry. */
static uint64_t get_position(const ucsprof_site_t *site, uint32_t generation)
{
    return (uint64_t)(generation | UCSPROF_GENERATION_PAUSED) << 32 | site->line;
}

void ucsprof_late_data_note_empty_scope(const ucsprof_site_t *scope, uint32_t generation)
{
    function_t *function = find_function(scope);
    uint64_t position = get_position(scope, generation);
    uint64_t first = LOAD(function->first_empty_scope);

    while (!precedes(first, position) &&
           !COMPARE_EXCHANGE(function->first_empty_scope, &first, position)) {
    }
}

void ucsprof_late_data_note_record(const ucsprof_site_t *location, uint32_t generation)
{
    function_t *function = find_function(location);
    uint64_t end_line = (uint64_t)location->line + 1;
    uint64_t known = LOAD(function->data_end_line);

    if (!precedes(LOAD(function->first_empty_scope), get_position(location, generation))) {
        return;
    }
    while (known < end_line) {
        if (COMPARE_EXCHANGE(function->data_end_line, &known, end_line)) {
            ucsprof_control_invalidate_sites(ucsprof_process.control);
            return;
        }
    }
}

bool ucsprof_late_data_may_lie_in(const ucsprof_site_t *scope)
{
    return scope->line < LOAD(find_function(scope)->data_end_line);
}
