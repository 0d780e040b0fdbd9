/* Decodes the fields of PART, WAIT, STACK and MODULE entries into the model's types. */
#ifndef UCSPROF_READER_STALL_DECODER_H
#define UCSPROF_READER_STALL_DECODER_H

#include "model/stall.h"
#include "reader/index/entry_iterator.h"

typedef struct {
    const process_t *process;
    GPtrArray *allocations;  /* owns every array and string that the functions below return */
    GArray *modules;         /* of the current section, by INDEX */
    GHashTable *module_maps; /* results of stall_decoder_get_modules(), by its `index_limit` */
} stall_decoder_t;

stall_decoder_t stall_decoder_create(const process_t *process);
void stall_decoder_clear(stall_decoder_t *decoder);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(stall_decoder_t, stall_decoder_clear)

/* Returns a copy of the elements of `array`, or nullptr if it is empty. */
void *stall_decoder_copy_array(stall_decoder_t *decoder, GArray *array);

/* Returns the thread context whose serial is the number `field`, or nullptr. */
const thread_context_t *stall_decoder_get_context(const stall_decoder_t *decoder,
                                                  const entry_iterator_t *entries, unsigned field);

/* Decodes the string `field`, a list of site ids. */
const site_t *const *stall_decoder_read_sites(stall_decoder_t *decoder,
                                              const entry_iterator_t *entries, unsigned field,
                                              size_t *count);

stall_part_t stall_decoder_read_part(stall_decoder_t *decoder, const entry_iterator_t *entries);

/* Appends the current STACK entry to part->stacks. */
void stall_decoder_add_stack(stall_decoder_t *decoder, const entry_iterator_t *entries,
                             stall_part_t *part);

/* Replaces decoder->modules with all of `entries`. */
void stall_decoder_read_modules(stall_decoder_t *decoder, entry_iterator_t *entries);

/* Returns what was mapped when the modules with an INDEX below `index_limit` existed, by address.
 */
const stall_module_t *stall_decoder_get_modules(stall_decoder_t *decoder, uint64_t index_limit,
                                                size_t *count);

/* Returns a STACK entry that has `callers`, an array of uint64_t, in place of raw memory. */
GByteArray *encode_unwound_stack(uint64_t version, unsigned part_index, const stall_stack_t *stack,
                                 const GArray *callers);

#endif
