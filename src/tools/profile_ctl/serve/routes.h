/* The HTTP endpoints of profile_ctl serve. */
#ifndef UCSPROF_TOOLS_PROFILE_CTL_SERVE_ROUTES_H
#define UCSPROF_TOOLS_PROFILE_CTL_SERVE_ROUTES_H

#include "tools/profile_ctl/serve/http.h"

/* For http_start(). */
extern const route_t live_routes[];

#endif
