// Sleeps for 40 ms in all, in a oneTBB loop, and prints how long the loop took. It knows nothing of
// ITT or the profiler.
#include "adapters/common.h"

#include <tbb/parallel_for.h>

int main()
{
    const uint64_t start = now_ns();
    tbb::parallel_for(0, 40, [](int) { usleep(1000); });
    printf("%llu\n", static_cast<unsigned long long>(now_ns() - start));
    return 0;
}
