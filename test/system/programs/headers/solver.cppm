/* A module that exports an inline function, a template and a class with sites in them. */
module;
#include <ucsprof/profile.h>
export module solver;

UCS_PROFILE_DOMAIN("solver");

export inline int relax(int value)
{
    UCS_PROFILE_FUNCTION();
    UCS_PROFILE_COUNTER("value", value);
    return value;
}

export template <class T> T solve(T value)
{
    UCS_PROFILE_FUNCTION();
    UCS_PROFILE_SAMPLE("sample");
    auto span = UCS_PROFILE_SPAN("span");
    UCS_PROFILE_CODE ("block") {
        value = UCS_PROFILE_NAMED_CALL("call", relax, value);
    }
    return value;
}

export UCS_PROFILE_FUNC(int, finish, (status), int status)
{
    return status;
}
