/* ucsprof::track_guard: records on a track until the end of a block. <ucsprof/profile.h> includes
 * it.
 */
#ifndef UCSPROF_TRACK_HPP
#define UCSPROF_TRACK_HPP

#include <ucsprof/api.h>

#pragma GCC system_header

extern "C++" {
namespace ucsprof
{
/* Switches the calling thread to `track`, and back to its previous track when destroyed. It must be
 * destroyed on the thread that constructed it. */
class track_guard
{
  public:
    explicit track_guard(ucsprof_track_t *track) noexcept
        : previous_(ucsprof_track_current()), error_(ucsprof_track_switch(track))
    {
    }

    track_guard(const track_guard &) = delete;
    track_guard &operator=(const track_guard &) = delete;

    /* If another thread has taken the previous track, this thread records as itself. */
    ~track_guard()
    {
        if (error_ == 0 && ucsprof_track_switch(previous_) != 0) {
            ucsprof_track_switch(nullptr);
        }
    }

    /* The result of the switch: 0, or a negative errno if the thread stayed where it was. */
    int error() const noexcept
    {
        return error_;
    }

  private:
    ucsprof_track_t *previous_;
    int error_;
};
} // namespace ucsprof
}

#endif
