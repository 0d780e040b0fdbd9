/* Interns the names on a timeline. */
#include "timeline/names.h"

#include "text/display_names.h"

static const char *const key_texts[KEY_COUNT] = {
    [KEY_PARAM32] = "param32",
    [KEY_PARAM64] = "param64",
    [KEY_BEGIN_PARAM32] = "begin_param32",
    [KEY_BEGIN_PARAM64] = "begin_param64",
    [KEY_REQUEST] = "request",
    [KEY_VOLUME] = "volume_bytes",
    [KEY_SUSPENDED] = "suspended_ns",
    [KEY_ENDED] = "ended",
    [KEY_BEGAN] = "began_ns",
    [KEY_OMITTED_SCOPES] = "deeper_scopes_left_out",
    [KEY_RECORDS] = "records",
    [KEY_SCOPE] = "scope",
    [KEY_NOTE] = "note",
    [KEY_PEER] = "peer",
    [KEY_TAG] = "tag",
    [KEY_MESSAGE_SIZE] = "message_bytes",
    [KEY_DETAIL] = "detail",
    [KEY_STACK] = "stack",
};

const interned_name_t *name_table_intern(name_table_t *names, const char *text)
{
    interned_name_t *name = g_hash_table_lookup(names->other_names, text);

    if (name == nullptr) {
        char *copy = g_strdup(text);

        name = g_new(interned_name_t, 1);
        *name = (interned_name_t){.index = names->next_index++, .text = copy};
        g_hash_table_insert(names->other_names, copy, name);
    }
    return name;
}

void name_table_init(name_table_t *names, const profile_t *profile)
{
    *names = (name_table_t){.site_names = g_new(interned_name_t, profile->site_count),
                            .other_names =
                                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                            .next_index = SINK_NAME_COUNT};
    for (size_t i = 0; i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];

        names->site_names[i] = (interned_name_t){names->next_index++, site_get_name(site), site};
    }
    for (size_t i = 0; i < KEY_COUNT; i++) {
        names->keys[i] = name_table_intern(names, key_texts[i]);
    }
}

void name_table_clear(name_table_t *names)
{
    g_hash_table_destroy(names->other_names);
    g_free(names->site_names);
}
