/* The ITT calls that each part of the collector implements. */
#ifndef UCSPROF_ADAPTERS_ITT_BINDINGS_H
#define UCSPROF_ADAPTERS_ITT_BINDINGS_H

#include "adapters/itt/abi.h"

typedef struct {
    const char *name; /* without the prefix __itt_; nullptr ends an array */
    itt_function_t function;
} itt_binding_t;

#define ITT_BIND(name, function) {#name, (itt_function_t)(function)}

extern const itt_binding_t itt_control_bindings[];
extern const itt_binding_t itt_object_bindings[];
extern const itt_binding_t itt_task_bindings[];
extern const itt_binding_t itt_span_bindings[];
extern const itt_binding_t itt_metadata_bindings[];
extern const itt_binding_t itt_counter_bindings[];
extern const itt_binding_t itt_timestamp_bindings[];

#endif
