"""Projects and files to time."""

import os
import random
import shutil
import subprocess
from pathlib import Path

WORDS = [
    "int",
    "return",
    "value",
    "buffer",
    "index",
    "count",
    "static",
    "const",
    "void",
    "char",
    "if",
    "else",
    "for",
    "while",
    "size",
    "node",
]
COMMENTS = [
    "计算楼层净高",
    "读取配置文件失败",
    "初始化串口和定时器",
    "返回当前用户的状态",
    "释放缓冲区",
    "检查参数是否有效",
]


def gbk(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode("gbk")


def source_lines(chance: random.Random, count: int, is_commented: bool = True) -> list[str]:
    def line(number: int) -> str:
        comment = f" // {chance.choice(COMMENTS)}" if is_commented and number % 3 == 0 else ""
        return f"    {' '.join(chance.choices(WORDS, k=6))} = {number};{comment}\n"

    return [line(number) for number in range(count)]


def text_of_size(size: int) -> str:
    """Commented source text of about `size` stored bytes."""
    return "".join(source_lines(random.Random(size), size // 53))


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def generate(root: Path, files: int, seed: int, typical_lines: float = 5) -> None:
    """Three files in five are GBK with CRLF. `typical_lines` is the logarithm of the median length."""
    chance = random.Random(seed)
    plain, commented = source_lines(chance, 2000, False), source_lines(chance, 2000)
    folders = [root]
    while len(folders) < files // 10:
        folders.append(chance.choice(folders) / f"d{len(folders)}")
    for index in range(files):
        count = min(int(chance.lognormvariate(typical_lines, 1)), 9000) + 5
        text = "".join(chance.choices(commented if index % 5 < 3 else plain, k=count))
        write(chance.choice(folders) / f"f{index}.cpp", gbk(text) if index % 5 < 3 else text.encode())


def prepare(source: Path, tree: Path | None, files: int, seed: int) -> None:
    """A repository whose branch `other` differs in one file in ten. `scratch/` is ignored."""
    if tree:
        shutil.copytree(tree, source, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    else:
        generate(source, files, seed)
    write(source / ".gitignore", b"/scratch/\n")
    write(source / "scratch/big.bin", (b"\0" + os.urandom(999_999)) * 200)
    git = "git -c user.name=bench -c user.email=bench@example.com -c core.compression=0 -c gc.auto=0"
    script = f"""git init -q -b main; {git} add -A; {git} commit -qm first; git switch -qc other
        git ls-files -z | sed -zn '0~10p' | xargs -0 truncate -s -1; {git} commit -qam other; git switch -q main
        sleep 1; git status >/dev/null"""
    subprocess.run(["sh", "-ec", script], cwd=source, check=True)
