/* libucsprof-itt.so. The ITT stub in each instrumented module loads it, and calls __itt_api_init()
 * to have its table of functions filled. */
#include "adapters/adapter.h"
#include "adapters/itt/bindings.h"

#include <string.h>

#define PREFIX "__itt_"

ADAPTER_EXPORT void __itt_api_init(itt_global_t *global, int groups);

static itt_function_t find_function(const itt_entry_t *entry)
{
    static const itt_binding_t *const parts[] = {
        itt_control_bindings,  itt_object_bindings,  itt_task_bindings,     itt_span_bindings,
        itt_metadata_bindings, itt_counter_bindings, itt_timestamp_bindings};
    if (strncmp(entry->name, PREFIX, strlen(PREFIX)) != 0) {
        return entry->fallback;
    }
    for (size_t i = 0; i < sizeof(parts) / sizeof(*parts); i++) {
        for (const itt_binding_t *binding = parts[i]; binding->name != nullptr; binding++) {
            if (strcmp(entry->name + strlen(PREFIX), binding->name) == 0) {
                return binding->function;
            }
        }
    }
    return entry->fallback;
}

void __itt_api_init(itt_global_t *global, int)
{
    if (memcmp(global->magic, ITT_MAGIC, sizeof(global->magic)) != 0) {
        adapter_warn("a module's ITT calls are not recorded",
                     "its stub's global record does not begin with ED AB AB EC 0D EE DA 30");
        return;
    }
    for (itt_entry_t *entry = global->entries; entry->name != nullptr; entry++) {
        *entry->slot = find_function(entry);
    }
}
