"""Everyday work on the plain disk, through bindfs, which translates nothing, and through utf8fs."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from .timing import Bench, execute
from .trees import gbk, text_of_size, write

RIVALS = ["disk", "bindfs", "utf8fs"]
SMALL_TEXT = text_of_size(25_000)


def search(top: Path) -> None:
    execute("rg", "-c", "static const", cwd=top)


def git_status(top: Path) -> None:
    execute("git", "--no-optional-locks", "status", "--porcelain", cwd=top)


def checkouts(top: Path) -> None:
    for branch in ("other", "main"):
        execute("git", "checkout", "-q", branch, cwd=top)


def saves(by_rename: bool, top: Path) -> None:
    path = top / "scratch/edit.cpp"
    for index in range(100):
        target = path.with_name("edit.cpp.tmp.1") if by_rename else path
        target.write_bytes(SMALL_TEXT.replace(" = 200;", f" = {index}; // 新的默认值").encode())
        if by_rename:
            target.rename(path)


def write_c_project(root: Path) -> None:
    for index in range(30):
        write(root / f"h{index}.h", gbk(f"// 第{index}个头文件，声明一个函数\nint f{index}(void);\n"))
    includes = "".join(f'#include "h{index}.h"\n' for index in range(30))
    for index in range(30):
        write(root / f"c{index}.c", gbk(f"// 返回这个文件的编号\n{includes}int f{index}(void) {{ return {index}; }}\n"))
    write(root / "Makefile", b"all: $(patsubst %.c,%.o,$(wildcard *.c))\n")


def run(bench: Bench) -> None:
    def mount_and_search(rival: str) -> None:
        with bench.mount(bench.source, rival) as top:
            search(top)

    bench.compare("mount and first rg", {rival: partial(mount_and_search, rival) for rival in RIVALS})
    write_c_project(bench.source / "scratch/c")
    with ExitStack() as mounts:
        tops = {rival: mounts.enter_context(bench.mount(bench.source, rival)) for rival in RIVALS}

        def compare(name: str, work: Callable[[Path], object], before: Callable[[Path], object] = str) -> None:
            rivals = {rival: partial(work, top) for rival, top in tops.items()}
            bench.compare(name, dict(rivals), lambda rival: before(tops[rival]))

        def reset(_: Path) -> None:
            write(bench.source / "scratch/edit.cpp", gbk(SMALL_TEXT))

        compare("rg", search)
        compare("rg after git", search, git_status)
        compare("find -ls", lambda top: execute("find", ".", "-name", ".git", "-prune", "-o", "-ls", cwd=top))
        compare("git status", git_status)
        compare("100 saves of 25 KB in place", partial(saves, False), reset)
        compare("100 saves of 25 KB by rename", partial(saves, True), reset)
        compare("read a 200 MB binary", lambda top: execute("cat", top / "scratch/big.bin"))
        compare("make -j2", lambda top: execute("make", "-s", "-B", "-j2", cwd=top / "scratch/c"))
        compare("git checkout and back", checkouts, lambda top: execute("git", "status", cwd=top))
