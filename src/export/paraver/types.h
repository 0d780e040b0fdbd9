/* Paraver's event types, the labels of their values, and the .pcf file that lists both. */
#ifndef UCSPROF_EXPORT_PARAVER_TYPES_H
#define UCSPROF_EXPORT_PARAVER_TYPES_H

#include "export/paraver/scale.h"
#include "report/notes.h"

#include <stdio.h>

/* The types that many names share, each name being a value. */
typedef enum {
    TYPE_SCOPE,
    TYPE_PHASE, /* outside any scope */
    TYPE_SPAN,
    TYPE_SAMPLE,
    TYPE_REQUEST,
    TYPE_MARKER,
    TYPE_LASTING_MARKER,
    TYPE_NOTICE,
    TYPE_STALL, /* from here on, a type gets its number on first use */
    SHARED_TYPE_COUNT
} shared_type_t;

/* What a type that belongs to one name holds. If the program gave the name a type number, all three
 * are that type. */
typedef enum {
    TYPE_OF_VALUES,
    TYPE_OF_PHASES,
    TYPE_OF_FRAMES,
    TYPE_ROLE_COUNT
} type_role_t;

/* Paraver's own views take state 1 for running. */
#define PARAVER_STATE(thread_state) ((thread_state) + 1)

typedef struct event_type event_type_t;
struct event_type {
    uint32_t index; /* for type_table_get_by_index() */
    uint32_t number;
    char field[16]; /* a colon and `number`, as in a record */
    size_t field_size;
    scale_t scale;

    /* Private to types.c. */
    char *title;
    GHashTable *labels_by_text; /* site_label_t */
    GTree *labels;              /* the same, by value */
    bool has_names;             /* its values include names, so 0 means an end */
    event_type_t *companions[2];
};

typedef struct type_table type_table_t;

/* Adds a note for each type number that several selected names have chosen. */
type_table_t *type_table_new(const analysis_t *analysis, notes_t *notes);
void type_table_free(type_table_t *types);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(type_table_t, type_table_free)

/* These two create the type on first use. */
event_type_t *type_table_get_shared(type_table_t *types, shared_type_t which);
event_type_t *type_table_get_for_name(type_table_t *types, const interned_name_t *name,
                                      type_role_t role);

event_type_t *type_table_get_by_index(const type_table_t *types, uint32_t index);

/* For an `integer` that the values of `type` cannot hold exactly: returns a type that can, and sets
 * *value for that type. */
const event_type_t *type_table_get_companion(type_table_t *types, event_type_t *type,
                                             scalar_t integer, int64_t *value);

/* The value that stands for a name or text within `type`. It is not 0, unless the program labelled
 * 0 so. */
int64_t type_table_intern_name(type_table_t *types, event_type_t *type,
                               const interned_name_t *name);
int64_t event_type_intern_text(event_type_t *type, const char *text);

void type_table_write_pcf(const type_table_t *types, FILE *file);

#endif
