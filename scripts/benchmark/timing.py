"""Runs rivals in turn, and prints their medians."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Work = Callable[[], object]


def execute(*words: str | Path, cwd: Path | None = None) -> None:
    subprocess.run(words, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, check=True)


@dataclass
class Bench:
    binary: Path
    top: Path
    rounds: int
    only: str

    @property
    def source(self) -> Path:
        return self.top / "source"

    def compare(self, name: str, rivals: dict[str, Work], before: Callable[[str], object] = str) -> None:
        """Says how many times as fast as the last but one of `rivals` the last is. `before` is not timed."""
        if self.only not in name:
            return
        times: dict[str, list[float]] = {rival: [] for rival in rivals}
        for _ in range(self.rounds):
            for rival, work in rivals.items():
                before(rival)
                start = time.perf_counter()
                work()
                times[rival].append(time.perf_counter() - start)
        medians = {rival: statistics.median(values) for rival, values in times.items()}
        *_, reference, ours = medians.values()
        columns = "".join(f"{rival:>9}{median * 1000:9.2f} ms" for rival, median in medians.items())
        print(f"  {name:34}{reference / ours:6.2f} times as fast {columns}", flush=True)

    @contextmanager
    def mount(self, source: Path, rival: str = "utf8fs") -> Iterator[Path]:
        if rival == "disk":
            yield source
            return
        mountpoint = self.top / rival
        mountpoint.mkdir(exist_ok=True)
        program: list[str | Path] = ["bindfs"] if rival == "bindfs" else [self.binary, "mount"]
        execute(*program, source, mountpoint)
        try:
            yield mountpoint
        finally:
            execute("umount", "-l", mountpoint)
