"""`--exhaustive 6` against a plain in-process loop over both functions, in the same run.

python benchmarks/exhaustive.py [ROUNDS]
"""

import statistics
import sys

from workload import CASE, harness, timed

PLAIN_LOOP = f"""import sys
sys.path[:0] = [{str(CASE)!r}, {str(CASE.parent)!r}]
import domain, reference, repair
def count_agreeing(right=reference.solve, candidate=repair.solve):
    count = 0
    for size in range(1, 7):
        for play in domain.plays(size, []):
            count += right(play) == candidate(play)
    return count
print(count_agreeing())"""


def main(rounds):
    runs = {"plain loop": [], "--jobs 1": [], "--jobs 2": []}
    for _ in range(rounds):
        runs["plain loop"].append(timed(sys.executable, "-c", PLAIN_LOOP))
        if runs["plain loop"][-1].output.strip() != "2373292":
            raise SystemExit("the plain loop did not agree on every input")
        for jobs in (1, 2):
            command = "check", "FA-83566", CASE / "repair.py", "--quick", "--no-cache"
            run = harness(
                *command, "--exhaustive", 6, "--jobs", jobs, expect="all 2,373,292 inputs"
            )
            runs[f"--jobs {jobs}"].append(run)
    wall = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    cpu = {name: statistics.median(run.cpu_seconds for run in each) for name, each in runs.items()}
    for name in runs:
        ratio = cpu[name] / cpu["plain loop"]
        least, most = (pick(run.cpu_seconds for run in runs[name]) for pick in (min, max))
        print(
            f"{name:12}{wall[name]:7.2f} s wall{cpu[name]:7.2f} s CPU ({least:.1f} to {most:.1f})"
            f"{ratio:6.2f} x the loop's CPU"
        )
    print(f"two cores are {wall['--jobs 1'] / wall['--jobs 2']:.2f} times as fast as one")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 9)
