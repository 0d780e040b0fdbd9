/* UCS_PROFILE_FUNCTION() in each kind of C++ function. The comment beside it is the expected name.
 */
#include <functional>
#include <ucsprof/profile.h>
#include <vector>

// clang-format off
struct Physics {
    void update() { UCS_PROFILE_FUNCTION(); } // Physics::update
};

namespace sound { namespace {
struct Audio {
    Audio() { UCS_PROFILE_FUNCTION(); } // sound::Audio::Audio
    ~Audio() { UCS_PROFILE_FUNCTION(); } // sound::Audio::~Audio
    const char *update() const & noexcept { UCS_PROFILE_FUNCTION(); return ""; } // sound::Audio::update
    bool operator<(int) const { UCS_PROFILE_FUNCTION(); return true; } // sound::Audio::operator<
    void operator()(int) { UCS_PROFILE_FUNCTION(); } // sound::Audio::operator()
    operator int() const { UCS_PROFILE_FUNCTION(); return 0; } // sound::Audio::operator int
};
} }

template <class T, bool flag> struct Box {
    template <class U> static std::function<int(int)> get(U) {
        UCS_PROFILE_FUNCTION(); // Box::get
        [](auto) mutable { UCS_PROFILE_FUNCTION(); }(1); // Box::get::lambda@LINE
        return {};
    }
};

static void (*get_handler(int))(int) { UCS_PROFILE_FUNCTION(); return nullptr; } // get_handler
template <class T> decltype(T() < T()) compare(T) { UCS_PROFILE_FUNCTION(); return {}; } // compare
static auto global = [] { UCS_PROFILE_FUNCTION(); }; // lambda@function_names.cc:LINE

int main()
{
    struct Local { void run() { UCS_PROFILE_FUNCTION(); } }; // main::Local::run
    sound::Audio audio;

    Physics().update();
    audio.update();
    audio(audio < audio.operator int());
    Box<std::vector<int>, (1 > 2)>::get([] {});
    get_handler(compare(1));
    global();
    Local().run();
    [] { UCS_PROFILE_FUNCTION(); }(); // main::lambda@LINE
    [] { UCS_PROFILE_FUNCTION(); }(); // main::lambda@LINE
}
// clang-format on
