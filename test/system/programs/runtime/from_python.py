"""Profiles itself through ctypes. The argument is the path of libucsprof.so."""

import ctypes
import sys
import time
from ctypes import c_char_p, c_double, c_int, c_uint32, c_uint64, c_void_p

SAMPLE, SCOPE, COUNTER = 0, 2, 9

lib = ctypes.CDLL(sys.argv[1])
lib.ucsprof_site.restype = c_void_p
lib.ucsprof_site.argtypes = [c_int, c_char_p, c_char_p, c_uint32, c_char_p, c_char_p]


def get_site(kind: int, name: bytes) -> c_void_p:
    return c_void_p(lib.ucsprof_site(kind, name, b"job.py", 7, b"main", None))


start = time.monotonic_ns()
for step in range(3):
    lib.ucsprof_enter(get_site(SCOPE, b"step"))
    time.sleep(0.002)
    lib.ucsprof_volume(c_uint64(100))
    lib.ucsprof_record(get_site(SAMPLE, b"tick"), c_uint32(step), c_uint64(2**40))
    lib.ucsprof_double(get_site(COUNTER, b"load"), c_double(step / 2))
    lib.ucsprof_leave(get_site(SCOPE, b"step"))
print("step", time.monotonic_ns() - start)
