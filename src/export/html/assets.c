/* Embeds the files in page/. */
#include "export/html/assets.h"

const char page_body[] = {
#embed "page/body.html" suffix(, )
    '\0'};

const char page_style[] = {
#embed "page/styles/base.css" suffix(, )
#embed "page/styles/tables.css" suffix(, )
#embed "page/styles/charts.css" suffix(, )
#embed "page/styles/history.css" suffix(, )
#embed "page/styles/stalls.css" suffix(, )
    '\0'};

/* The scripts share one scope. The order of the views is that of their tabs. */
const char page_script[] = {
#embed "page/base/util.js" suffix(, )
#embed "page/base/dom.js" suffix(, )
#embed "page/base/format.js" suffix(, )
#embed "page/base/wall_time.js" suffix(, )
#embed "page/base/url_state.js" suffix(, )
#embed "page/base/theme.js" suffix(, )
#embed "page/model.js" suffix(, )
#embed "page/widgets/controls.js" suffix(, )
#embed "page/widgets/labels.js" suffix(, )
#embed "page/widgets/charts.js" suffix(, )
#embed "page/widgets/columns.js" suffix(, )
#embed "page/widgets/table.js" suffix(, )
#embed "page/widgets/metadata.js" suffix(, )
#embed "page/report.js" suffix(, )
#embed "page/views/overview/panels.js" suffix(, )
#embed "page/views/overview/open_calls.js" suffix(, )
#embed "page/views/overview/view.js" suffix(, )
#embed "page/views/summary.js" suffix(, )
#embed "page/views/history/model.js" suffix(, )
#embed "page/views/history/painter.js" suffix(, )
#embed "page/views/history/chart.js" suffix(, )
#embed "page/views/history/panels.js" suffix(, )
#embed "page/views/history/range_details.js" suffix(, )
#embed "page/views/history/view.js" suffix(, )
#embed "page/views/flame/call_tree.js" suffix(, )
#embed "page/views/flame/view.js" suffix(, )
#embed "page/views/timeline/model.js" suffix(, )
#embed "page/views/timeline/layout.js" suffix(, )
#embed "page/views/timeline/range.js" suffix(, )
#embed "page/views/timeline/describe.js" suffix(, )
#embed "page/views/timeline/canvas.js" suffix(, )
#embed "page/views/timeline/arrows.js" suffix(, )
#embed "page/views/timeline/painter.js" suffix(, )
#embed "page/views/timeline/pointer.js" suffix(, )
#embed "page/views/timeline/view.js" suffix(, )
#embed "page/views/requests.js" suffix(, )
#embed "page/views/stalls.js" suffix(, )
#embed "page/views/ranks.js" suffix(, )
#embed "page/views/messages.js" suffix(, )
#embed "page/views/changes.js" suffix(, )
    '\0'};
