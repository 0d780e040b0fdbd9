// C++ names, and an exception that leaves instrumented functions.
#include "adapters/common.h"

namespace geometry
{
struct Square {
    FUNCTION int area(int scale) const
    {
        return side * side * scale;
    }
    int side;
};

template <class T> FUNCTION T twice(T value)
{
    return value + value;
}

FUNCTION void fail()
{
    throw 1;
}
} // namespace geometry

int main()
{
    const geometry::Square square{2};
    KEEP(square.area(1) + geometry::twice(1) + geometry::twice(2));
    KEEP(geometry::twice(3L));
    try {
        geometry::fail();
    } catch (int) {
        KEEP(square.area(2));
    }
    return 0;
}
