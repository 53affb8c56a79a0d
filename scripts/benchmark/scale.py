"""Costs that must not grow, or must grow no faster than the job, with the daemon's memory."""

import json
import os
import random
import subprocess
import time
from functools import partial
from pathlib import Path

from .timing import Bench, execute
from .trees import gbk, generate, source_lines, text_of_size, write


def daemon(bench: Bench) -> Path:
    status = json.loads(subprocess.check_output([bench.binary, "status", "--json"]))
    return Path(f"/proc/{max(mount['pid'] for mount in status['mounts'])}")


def peak_megabytes(process: Path) -> int:
    return int((process / "status").read_text().split("VmHWM:")[1].split()[0]) // 1024


def cpu_nanoseconds(process: Path) -> int:
    return sum(int(thread.read_text().split()[0]) for thread in process.glob("task/*/schedstat"))


def appends(path: Path) -> None:
    for index in range(100):
        with path.open("ab") as file:
            file.write(f"// 第{index}条记录\n".encode())


def hard_edit(kind: str, lines: int) -> tuple[str, str]:
    """A text, and an edit of it that is hard to compare with it."""
    unique = source_lines(random.Random(1), lines)
    if kind == "one line":
        text = "".join(unique).replace("\n", " ")
        return text, text.replace("1", "2")
    if kind == "equal lines":
        return unique[0] + "}\n" * lines, unique[0] + "}\n{\n" * (lines // 2)
    return "".join(unique), "".join(random.Random(2).sample(unique, lines))


def compare_hard_edits(bench: Bench, kind: str, source: Path, view: Path) -> None:
    texts = {label: hard_edit(kind, lines) for label, lines in (("10 times", 2_000_000), ("usual", 200_000))}
    stored = {label: gbk(old) for label, (old, _) in texts.items()}
    rivals = {label: partial(view.write_bytes, new.encode()) for label, (_, new) in texts.items()}
    bench.compare(f"hard edits: {kind}", dict(rivals), lambda label: write(source, stored[label]))


def large_files(bench: Bench) -> None:
    scratch, large = bench.source / "scratch", text_of_size(20_000_000)
    for name, text in (("small.cpp", text_of_size(20_000)), ("large.cpp", large)):
        write(scratch / name, gbk(text))
    with bench.mount(bench.source) as top:
        view = top / "scratch"
        sizes = {"20 KB": "small.cpp", "20 MB": "large.cpp"}
        bench.compare("100 appends", {size: partial(appends, view / name) for size, name in sizes.items()})

        edited = large.replace(" = 200000;", " = 0; // 新的默认值").encode()
        iconv = partial(execute, "iconv", "-f", "gbk", "-t", "utf-8", scratch / "large.cpp")
        edit = partial((view / "large.cpp").write_bytes, edited)
        reset = partial(write, scratch / "large.cpp", gbk(large))
        bench.compare("one-line edit of 20 MB", {"iconv": iconv, "utf8fs": edit}, lambda _: reset())

        for kind in ("one line", "equal lines", "shuffled lines") if bench.only in "hard edits" else ():
            compare_hard_edits(bench, kind, scratch / "hard.cpp", view / "hard.cpp")

    if bench.only in "2 GB binary":
        with bench.mount(bench.source) as top, (top / "scratch/huge.cpp").open("wb") as file:
            block = b"\0" + os.urandom((1 << 20) - 1)
            file.writelines(block for _ in range(2048))
            print(f"  writing a 2 GB binary: the daemon peaks at {peak_megabytes(daemon(bench))} MB")
        (scratch / "huge.cpp").unlink()


def many_files(bench: Bench) -> None:
    many = bench.top / "many"
    generate(many, 100_000, 1, typical_lines=2)
    start = time.perf_counter()
    with bench.mount(many) as top:
        print(f"  100,000 files: mount returns in {(time.perf_counter() - start) * 1000:.0f} ms")
        execute("find", top, "-ls")
        execute("rg", "-c", "static const", top)
        process = daemon(bench)
        print(f"  100,000 files: after find and rg the daemon, with its cache, peaks at {peak_megabytes(process)} MB")
        time.sleep(1)
        busy = cpu_nanoseconds(process)
        time.sleep(2)
        print(f"  100,000 files: idle for 2 s, it uses {(cpu_nanoseconds(process) - busy) // 1000} µs of CPU")

    flat = bench.top / "flat"
    counts = {"100,000": 100_000, "10,000": 10_000}
    for label, count in counts.items():
        for index in range(count):
            write(flat / label / f"f{index}.cpp", gbk(f"// 第{index}个文件，计算楼层净高\n"))

    def mount_and_list(label: str) -> None:
        with bench.mount(flat) as top:
            execute("ls", "-l", top / label)

    bench.compare("ls -l of one directory", {label: partial(mount_and_list, label) for label in counts})


def run(bench: Bench) -> None:
    large_files(bench)
    if bench.only in "100,000 files":
        many_files(bench)
