/* Enables and disables one site name by editing a process's filter, for the page's switches. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SERVE_SITE_FILTER_H
#define UCSPROF_TOOLS_PROFILE_CTL_SERVE_SITE_FILTER_H

#include <glib.h>

typedef struct {
    const char *name; /* valid UTF-8, as in the model */
    const char *domain;
    bool is_enabled;
    bool is_default_off;
} site_setting_t;

bool site_filter_is_enabled(const char *patterns, const char *name, const char *domain,
                            bool is_default_off);

/* A filter_edit_t whose data is a site_setting_t. Other names keep their state. */
char *site_filter_apply(const char *patterns, const void *data, GError **error);

#endif
