"""`meter.py N_CORES COMMAND...` runs a command on that many cores, and prints what it used as a last line of JSON.

It is a process of its own, and a small one, because Linux counts a parent's memory in its child's peak.
"""

import json
import os
import sys
import time

if __name__ == "__main__":
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-int(sys.argv[1]) :])
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    wall = time.perf_counter() - start
    print(json.dumps({"cpu": usage.ru_utime + usage.ru_stime, "wall": wall, "peak_mb": usage.ru_maxrss * 1024 / 1e6}))
    sys.exit(bool(status))
