/* The macros among C++'s own features. */
#include "cases.h"

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

static UCS_PROFILE_FUNC(std::string, thrower, (text), const std::string &text)
{
    UCS_PROFILE_CODE ("block") {
        UCS_PROFILE_SCOPE("scope");
        spin(MS);
        throw std::runtime_error(text);
    }
    return text;
}

CASE(exception)
{
    OUTER(
        "outer", UCS_PROFILE_CODE ("outer") {
            try {
                OUTER("never", UCS_PROFILE_NAMED_CALL("call", thrower, "up"));
            } catch (const std::runtime_error &) {
                UCS_PROFILE_SCOPE("handler");
                spin(2 * MS);
            }
        });
}

template <class T> struct box {
    T twice(T value) const
    {
        UCS_PROFILE_FUNCTION();
        return value + value;
    }
};

CASE(language)
{
    auto lambda = [](int i) { UCS_PROFILE_SCOPE(("lambda" + std::to_string(i)).c_str()); };
    std::vector<int> numbers = UCS_PROFILE_NAMED_CALL("made", std::vector<int>, 3, 7);

    REQUIRE(numbers.size() == 3 && numbers[2] == 7);
    REQUIRE(box<int>().twice(2) == 4 && box<double>().twice(0.5) == 1);
    lambda(1);
    lambda(2);
    lambda(1);
}

CASE(library_types)
{
    const std::string name = "queue";
    std::atomic<int> depth{-3};

    UCS_PROFILE_SCOPE(name + " scope");
    UCS_PROFILE_COUNTER(name, depth);
}

CASE(moved_span)
{
    OUTER("moved", {
        auto span = UCS_PROFILE_SPAN("moved", 100);
        std::vector<ucsprof::span> held;

        held.push_back(std::move(span));
        held.resize(50);
        spin(MS);
        std::thread([&held] {
            spin(MS);
            held[0].stop(350);
        }).join();
    });
    OUTER("replaced", {
        auto span = UCS_PROFILE_SPAN("replaced");

        spin(MS);
        span = UCS_PROFILE_SPAN("destroyed");
    });
}
