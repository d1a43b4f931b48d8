"""Run the benchmarks and print each ratio beside its baseline; exits 1 if a target is missed."""

import importlib
import pkgutil
import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from ._timing import Growth, Tally


def main(wanted: list[str]) -> int:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    if unknown := set(wanted) - set(names):
        print(f"no benchmark is named {', '.join(unknown)}; there are {', '.join(names)}", file=sys.stderr)
        return 2
    missed = False
    for name in wanted or names:
        module = importlib.import_module(f"benchmarks.{name}")
        with threadpool_limits(1):
            for row in module.ratios():
                if isinstance(row, Tally):
                    print(row, flush=True)
                    missed |= row.missed
                    continue
                if isinstance(row, Growth):
                    costs = ", ".join(f"{size:,}: {time:.2g} s" for size, time in row.seconds.items())
                    print(f"{row.work}\n    {costs}", flush=True)
                    continue
                ratio = row.theirs / row.ours
                short = row.target is not None and ratio < row.target
                target = "" if row.target is None else f" (target {row.target:g}x{', MISSED' * short})"
                print(f"{row.work}: {ratio:,.{0 if ratio > 20 else 2}f}x{target}")
                print(
                    f"    {row.ours:.3g} s against {row.theirs:.3g} s for {row.baseline}. {row.note}",
                    flush=True,
                )
                missed |= short
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
