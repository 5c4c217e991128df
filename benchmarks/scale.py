"""Rate and memory at 10,000 and 100,000 candidates, and memory under a flood of output.

python benchmarks/scale.py
"""

import tempfile
from pathlib import Path

from workload import CASE, check_quickly, harness, write_candidates

FLOOD = """
import os
right = solve
def solve(play):
    if play[1] == "6S":
        for _ in range(2000):
            {}
    return right(play)
"""


def main():
    with tempfile.TemporaryDirectory() as scratch:
        for way in ('print("x" * 1_000_000)', 'os.write(1, b"x" * 1_000_000)'):
            flood = Path(scratch, "flood.py")
            flood.write_text((CASE / "repair.py").read_text() + FLOOD.format(way))
            run = harness("check", "FA-83566", flood, "--quick", "--no-cache", expect="1 pass")
            print(f"2 GB by {way:32}{run.seconds:7.1f} s{run.peak_mb:6.0f} MB")
        folders = {n: write_candidates(Path(scratch, str(n)), n) for n in (10_000, 100_000)}
        rates = []
        # The smaller run comes before and after, so that a machine's drift shows and evens out.
        for count in (10_000, 100_000, 10_000):
            run = check_quickly(folders[count], count, jobs=2)
            rates.append(count / run.seconds)
            print(f"{count:9,} candidates{rates[-1]:7.0f} a second{run.peak_mb:6.0f} MB")
    print(f"the larger run has {2 * rates[1] / (rates[0] + rates[2]):.0%} of the smaller's rate")


if __name__ == "__main__":
    main()
