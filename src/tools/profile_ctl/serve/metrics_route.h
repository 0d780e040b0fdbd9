/* GET metrics. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SERVE_METRICS_ROUTE_H
#define UCSPROF_TOOLS_PROFILE_CTL_SERVE_METRICS_ROUTE_H

#include "tools/profile_ctl/serve/server.h"

route_handler_t get_metrics;

#endif
