#!/usr/bin/env python3
"""The empty-kernel launch loop on a real GPU, with firstfault and without, in interleaved runs."""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def interval(ratios: list[float]) -> tuple[float, float]:
    """The 95% bootstrap interval of the median."""
    medians = [statistics.median(random.choices(ratios, k=len(ratios))) for _ in range(2000)]
    cuts = statistics.quantiles(medians, n=40)
    return cuts[0], cuts[-1]


def measure(variants: dict[str, list[str]], rounds: int) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in variants}
    for _ in range(rounds):
        for name in random.sample(list(variants), len(variants)):
            times[name].append(float(subprocess.check_output(variants[name])))
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parent / "build")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()

    # Two cores: one for the loop, and one for the driver's own threads.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[-2:])
    with tempfile.TemporaryDirectory() as folder:
        loop = f"{folder}/launch_loop"
        subprocess.check_call(["nvcc", "-O2", "-arch=native", "-o", loop, HERE / "launch_loop.cu"])
        recorded = [str(options.build / "firstfault"), "run", "--dir", folder, "--", loop]
        variants = {"no tool": [loop], "no tool, again": [loop], "firstfault run": recorded}
        times = measure(variants, options.rounds)

    print("| Launch loop | ns a launch | Ratio | 95% interval |\n|---|--:|--:|--:|")
    for name, own in times.items():
        ratios = [time / base for time, base in zip(own, times["no tool"], strict=True)]
        low, high = interval(ratios)
        print(
            f"| {name} | {statistics.median(own):.0f} | {statistics.median(ratios):.3f} "
            f"| {low:.3f} to {high:.3f} |"
        )


if __name__ == "__main__":
    main()
