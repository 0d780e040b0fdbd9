/* The macros in the contexts that only C++ has. Each site is hit once. */
#include "check.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>
#if __cplusplus >= 201703L
#include <string_view>
#endif

static int get_seven()
{
    return 7;
}

static int at_namespace_scope = UCS_PROFILE_NAMED_CALL("namespace_scope", get_seven);

template <class T> struct Holder {
    static int value;
};
template <class T> int Holder<T>::value = UCS_PROFILE_NAMED_CALL("static_member", get_seven);

static int get_default(int value = UCS_PROFILE_NAMED_CALL("default_argument", get_seven))
{
    return value;
}

struct Members {
    int first = UCS_PROFILE_NAMED_CALL("member_initializer", get_seven);
    int second;
    ucsprof::span span = UCS_PROFILE_SPAN("member_span");

    Members() : second(UCS_PROFILE_NAMED_CALL("constructor_initializer", get_seven))
    {
    }
};

static UCS_PROFILE_FUNC(int, add, (left, right), int left, int right = 2)
{
    CHECK(strcmp([] { return __func__; }(), "operator()") == 0);
    return left + right;
}

namespace overloads
{
UCS_PROFILE_FUNC(int, dereference, (std::move(pointer)), std::unique_ptr<int> pointer)
{
    return *pointer;
}

UCS_PROFILE_FUNC(int &, pass, (value), int &value)
{
    return value;
}

int pass(const char *)
{
    return 0;
}
} // namespace overloads

extern "C" {
static UCS_PROFILE_FUNC_VOID(with_c_linkage, ())
{
}
}

static std::vector<int> &get_rows()
{
    static std::vector<int> rows;
    return rows;
}

static int consume(const std::string &text)
{
    UCS_PROFILE_SCOPE("after_call");
    return static_cast<int>(text.size());
}

static void check_call_results()
{
    int one = 1;
    int sum = 0;

    UCS_PROFILE_CALL(get_rows).push_back(1);
    CHECK(get_rows().size() == 1);
    CHECK(&UCS_PROFILE_NAMED_CALL("reference", overloads::pass, one) == &one);
    CHECK(UCS_PROFILE_NAMED_CALL("reference_to_temporary", std::max, one + 1, one) == 2);
    CHECK(*UCS_PROFILE_NAMED_CALL("move_only", std::unique_ptr<int>, new int(3)) == 3);
    CHECK(consume(UCS_PROFILE_NAMED_CALL("before_consume", std::to_string, 123)) == 3);
    for (int value : UCS_PROFILE_NAMED_CALL("range", std::vector<int>, 2, 5)) {
        sum += value;
    }
    UCS_PROFILE_NAMED_CALL("lambda_argument", std::for_each, &one, &one + 1, [&](int value) {
        UCS_PROFILE_SCOPE("in_lambda");
        sum += value;
    });
    CHECK(sum == 11);
#if __cplusplus >= 201703L
    std::mutex immovable = UCS_PROFILE_NAMED_CALL("immovable", std::mutex);
    CHECK(immovable.try_lock());
    immovable.unlock();
#endif
}

#if __cplusplus >= 201402L
template <class T> constexpr T get_square(T value)
{
    UCS_PROFILE_FUNCTION();
    UCS_PROFILE_SAMPLE("constexpr_sample");
    UCS_PROFILE_ARG("value", value);
    UCS_PROFILE_VOLUME(value);
    UCS_PROFILE_COLOR("get_square", 0xff);
    UCS_PROFILE_CODE ("constexpr_block") {
        value *= value;
    }
    return value;
}
static_assert(get_square(3) == 9, "");
#endif

constexpr int negate(int value)
{
    return -value;
}

constexpr int call_in_constexpr(int value)
{
    return UCS_PROFILE_CALL(negate, value);
}
static_assert(call_in_constexpr(3) == -3, "");

template <class Name> static void use_name(const Name &name)
{
    ucsprof_span_t span;

    UCS_PROFILE_THREAD_NAME(name);
    UCS_PROFILE_COLOR(name, 0xff);
    UCS_PROFILE_EVENT_TYPE(name, 1);
    UCS_PROFILE_LABEL(name, 1, name);
    UCS_PROFILE_SCOPE(name);
    UCS_PROFILE_ARG(name, name);
    UCS_PROFILE_SAMPLE(name);
    UCS_PROFILE_NAMED_CALL(name, get_seven);
    UCS_PROFILE_SPAN(name).stop();
    UCS_PROFILE_SPAN_START(&span, name, 0);
    UCS_PROFILE_SPAN_STOP(&span, 0);
}

int main(int argc, char **)
{
    const Members members;

    CHECK(at_namespace_scope + get_default() + members.first + members.second == 28);
    CHECK(Holder<int>::value == 7);
    CHECK(add(1) == 3 && overloads::dereference(std::unique_ptr<int>(new int(4))) == 4);
    std::thread(with_c_linkage).join();
    check_call_results();
    CHECK(call_in_constexpr(argc) == -1);
    use_name(std::string("string"));
#if __cplusplus >= 201402L
    CHECK(get_square(argc + 1) == 4);
#endif
#if __cplusplus >= 201703L
    use_name(std::string_view("view and more").substr(0, 4));
#endif
}
