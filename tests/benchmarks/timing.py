"""The median time of a call."""

import statistics
import time


def timed(run, build=lambda: None, budget=0.5):
    """Median CPU seconds of `run(build())` without the building, and its result."""
    times, end = [], time.process_time() + budget
    while len(times) < 4 or (time.process_time() < end and len(times) < 2000):
        built = build()
        start = time.process_time()
        result = run(built)
        times.append(time.process_time() - start)
        if times[-1] > 1:
            return times[-1], result
    return statistics.median(times[1:]), result
