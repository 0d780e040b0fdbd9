/* One scope of UCX's own profiler. */
#include <ucs/type/status.h>

#include <ucs/profile/profile_on.h>

void record_with_ucx(void)
{
    UCS_PROFILE_CTX_SCOPE_BEGIN(ucs_profile_default_ctx);
    UCS_PROFILE_CTX_SCOPE_END(ucs_profile_default_ctx, "theirs");
}
