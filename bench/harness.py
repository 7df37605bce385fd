"""What the benchmarks share: running a command and measuring it, and a cache of builds and inputs."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "cep-bench"

Command = Iterable[object]

# A child's peak memory starts at its parent's. So commands are started by this, which takes some 8 MiB.
LAUNCHER = """
import os, sys, time
start = time.monotonic()
try:
    _, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
except OSError as error:
    sys.exit(error)
print("\\n", time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss, end="", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Failure(Exception):
    pass


@dataclass(frozen=True)
class Run:
    seconds: float
    processor_seconds: float  # which other work on the machine disturbs least
    mib: float  # the peak resident size
    messages: str  # standard error


def log(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def execute(command: Command, stdout: IO[Any] | None = None, cwd: Path | None = None, env: Mapping[str, str] | None = None) -> Run:
    """Runs a command that must succeed. Without a file of its own, its output joins its messages."""
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", errors="replace") as stderr:
        code = subprocess.call([sys.executable, "-I", "-S", "-c", LAUNCHER, *words],
                               stdout=stdout or stderr, stderr=stderr, cwd=cwd, env={**os.environ, **(env or {})})
        stderr.seek(0)
        text = stderr.read()
    messages, _, figures = text.rpartition("\n")
    if code != 0:
        raise Failure(f"{shlex.join(words)} exited with {code}:\n{messages[-4000:]}")
    seconds, processor_seconds, peak = map(float, figures.split())
    return Run(seconds, processor_seconds, peak / (1 << 20 if sys.platform == "darwin" else 1 << 10), messages)


def capture(command: Command) -> tuple[Run, bytes]:
    """Runs a command that must succeed, and returns its output too."""
    with tempfile.TemporaryFile() as out:
        run = execute(command, out)
        out.seek(0)
        return run, out.read()


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """Returns the cache's folder of that name, which make fills unless an earlier run completed it."""
    folder = CACHE / name
    if not (folder / ".done").exists():
        log(f"making {folder}")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        (folder / ".done").touch()
    return folder


def build(project: str, command: Command) -> Path:
    """Builds a copy of a source folder in the cache, once for each content."""
    files = {p.relative_to(HERE / project): p.read_bytes() for p in sorted((HERE / project).rglob("*")) if p.is_file()}

    def make(folder: Path) -> None:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        execute(command, cwd=folder)

    return cached(f"{project}-{hashlib.sha256(repr(files).encode()).hexdigest()[:12]}", make)


def generator() -> Path:
    return build("gen", ["go", "build", "-buildvcs=false", "-o", "gen", "."]) / "gen"


def workload_data(events: int, seed: int = 1) -> Path:
    """Returns the folder with the inputs of the workloads."""
    gen = generator()
    return cached(f"data-{events}-{seed}-{gen.parent.name}", lambda folder: execute([gen, "-events", events, "-seed", seed, "data", folder]))


def run_main(main: Callable[[], None]) -> None:
    """Runs a script's main function, and tells of a failure without a traceback."""
    try:
        main()
    except (Failure, OSError) as failure:
        sys.exit(f"FAILED: {failure}")
