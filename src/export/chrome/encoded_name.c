/* Serializes a name for Chrome's trace format. */
#include "export/chrome/encoded_name.h"

#include "text/escape.h"

#include <inttypes.h>

/* The format has only named colors. */
static const char *find_nearest_color(int32_t rgb)
{
    static const struct {
        const char *name;
        int32_t rgb;
    } colors[] = {{"black", 0x000000},
                  {"generic_work", 0x7d7d7d},
                  {"white", 0xffffff},
                  {"terrible", 0xb40000},
                  {"rail_animation", 0xf44a3f},
                  {"thread_state_iowait", 0xff8c00},
                  {"yellow", 0xffff00},
                  {"olive", 0x646400},
                  {"good", 0x007d00},
                  {"thread_state_running", 0x7ec894},
                  {"background_memory_dump", 0x00b4b4},
                  {"rail_response", 0x4387fd},
                  {"vsync_highlight_color", 0x0000ff},
                  {"detailed_memory_dump", 0xb400b4}};
    const char *nearest = nullptr;
    int min_distance = INT_MAX;

    for (size_t i = 0; i < G_N_ELEMENTS(colors); i++) {
        int distance = 0;

        for (int shift = 0; shift < 24; shift += 8) {
            int difference = (rgb >> shift & 255) - (colors[i].rgb >> shift & 255);

            distance += difference * difference;
        }
        if (distance < min_distance) {
            min_distance = distance;
            nearest = colors[i].name;
        }
    }
    return nearest;
}

/* The source location is a category, because speedscope would add arguments to every name. */
static void append_category(const site_t *site, GString *json)
{
    g_autoptr(GString) category = g_string_new(site != nullptr ? site->domain : "");

    if (site != nullptr && *site->file != '\0') {
        g_string_append_printf(category, "%s%s:%" PRIu32 "%s%s", category->len > 0 ? "," : "",
                               site->file, site->line, *site->function != '\0' ? " in " : "",
                               site->function);
    }
    g_string_append(json, ",\"cat\":");
    escape_json(category->len > 0 ? category->str : "ucsprof", json);
}

encoded_name_t *encoded_name_new(const interned_name_t *name)
{
    g_autoptr(GString) json = g_string_new(nullptr);
    encoded_name_t *encoded;
    uint32_t string_size;

    escape_json(name->text, json);
    string_size = json->len;
    append_category(name->site, json);
    if (name->site != nullptr && name->site->color >= 0) {
        g_string_append_printf(json, ",\"cname\":\"%s\"", find_nearest_color(name->site->color));
    }
    encoded = g_malloc(sizeof(*encoded) + json->len);
    *encoded = (encoded_name_t){string_size, json->len};
    memcpy(encoded->json, json->str, json->len);
    return encoded;
}
