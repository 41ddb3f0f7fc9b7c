"""How the benchmarks time a call."""

import time

# Pairs of seconds and runs: a call is repeated until it has reached one of the two. A first run also pays for
# memory that is new to the machine, which would make a large input look dearer than a small, repeated one.
ENOUGH = ((0.3, 50), (3, 3))


def seconds(work, *args, repeats=1):
    """The least CPU time of `repeats` runs, or of more if they are quick."""
    times = []
    while len(times) < repeats or any(sum(times) < total and len(times) < runs for total, runs in ENOUGH):
        start = time.process_time()
        work(*args)
        times.append(time.process_time() - start)
    return min(times)
