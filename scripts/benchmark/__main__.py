"""Times utf8fs against tools that do less, taking turns within one run."""

import argparse
import os
import tempfile
from pathlib import Path

from . import commands, mounted, scale, trees
from .timing import Bench

GROUPS = {"mount": mounted.run, "commands": commands.run, "scale": scale.run}


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--tree", type=Path, help="a real project to copy and use instead of a generated one")
    parser.add_argument("--files", type=int, default=10_000, help="the size of the generated project")
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--group", action="append", choices=GROUPS, help="run only this group")
    parser.add_argument("--only", default="", help="run only the rows whose name holds this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="utf8fs-bench-") as top:
        os.environ["XDG_STATE_HOME"] = f"{top}/state"
        bench = Bench(arguments.binary, Path(top), arguments.rounds, arguments.only)
        trees.prepare(bench.source, arguments.tree, arguments.files, arguments.seed)
        for name in arguments.group or GROUPS:
            print(f"\n{name}")
            GROUPS[name](bench)


main()
