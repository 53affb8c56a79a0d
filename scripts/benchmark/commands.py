"""The command line and the MCP server, against iconv and ripgrep."""

import json
import subprocess
from functools import partial
from itertools import count

from .timing import Bench, execute
from .trees import gbk, text_of_size, write


class Server:
    def __init__(self, bench: Bench) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([bench.binary, "mcp", bench.source], stdin=pipe, stdout=pipe)
        client = {"name": "bench", "version": "0"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})

    def request(self, method: str, params: dict[str, object]) -> None:
        assert self.process.stdin and self.process.stdout
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()
        reply = json.loads(self.process.stdout.readline())
        assert not reply["result"].get("isError"), reply

    def call(self, tool: str, **arguments: object) -> None:
        self.request("tools/call", {"name": tool, "arguments": arguments})

    def close(self) -> None:
        self.process.communicate()


def run(bench: Bench) -> None:
    scratch = bench.source / "scratch"
    write(scratch / "short.cpp", gbk("// 状态\n"))
    write(scratch / "clean.txt", text_of_size(2_000_000).encode() * 10)

    def start_and_read() -> None:
        server = Server(bench)
        server.call("read_file_with_encoding", path="scratch/short.cpp")
        server.close()

    def iconv(name: str, encoding: str = "gbk") -> partial[None]:
        return partial(execute, "iconv", "-f", encoding, "-t", "utf-8", scratch / name)

    bench.compare("MCP start and a doubtful file", {"iconv": iconv("short.cpp"), "utf8fs": start_and_read})
    server, edits = Server(bench), count()
    for label, size in (("25 KB", 25_000), ("2 MB", 2_000_000)):
        write(scratch / "text.cpp", gbk(text_of_size(size).replace(" = 200;", " = 200; // <>")))

        def edit() -> None:
            new = f"// {next(edits)} 新的默认值 // <>"
            server.call("edit_file_with_encoding", path="scratch/text.cpp", old_string="// <>", new_string=new)

        read = partial(server.call, "read_file_with_encoding", path="scratch/text.cpp")
        cat = partial(execute, bench.binary, "cat", scratch / "text.cpp")
        bench.compare(f"MCP read, {label}", {"iconv": iconv("text.cpp"), "utf8fs": read})
        bench.compare(f"MCP edit, {label}", {"iconv": iconv("text.cpp"), "utf8fs": edit})
        bench.compare(f"cat, {label}", {"iconv": iconv("text.cpp"), "utf8fs": cat})

    pattern = "没有.*这句话"
    ripgrep = partial(subprocess.run, ["rg", "-E", "gbk", pattern, bench.source], stdout=subprocess.DEVNULL)
    bench.compare("MCP search", {"rg": ripgrep, "utf8fs": partial(server.call, "search_files", pattern=pattern)})
    server.close()

    scrub = partial(execute, "sh", "-c", '"$0" scrub < "$1"', bench.binary, scratch / "clean.txt")
    bench.compare("scrub, 20 MB of clean text", {"iconv": iconv("clean.txt", "utf-8"), "utf8fs": scrub})
    bench.compare("scan", {"rg": ripgrep, "utf8fs": partial(execute, bench.binary, "scan", bench.source)})
