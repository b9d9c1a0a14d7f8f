"""Runs the manual's install steps from its own text, as far as they go without the board.

It needs Debian 12, whose Python and NumPy 1 are those of Raspberry Pi OS 12. It installs the steps' Debian packages if
they are missing, which takes root. All else goes to a scratch folder.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import textwrap
import zipfile
from argparse import ArgumentParser
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from readroom.runtime.store import Store

CHECKOUT = Path(__file__).resolve().parents[1]
NOT_IN_DEBIAN = re.compile(r"python3-picamera2|nvidia-jetpack|ros-\$ROS_DISTRO-.*")
# This is installed in their place. Like Picamera2's simplejpeg and like cv_bridge, it is compiled
# for the system's NumPy.
STAND_IN = "python3-bottleneck"
STAND_IN_CHECK = "import bottleneck; assert bottleneck.move_sum([1.0, 2.0], 2)[1] == 3"
THE_CLONE = re.compile(r'(?<=pip install )("?)\.(?=[\s\[]|$)', re.MULTILINE)
# It runs with an empty store, so that the environment's own onnx compiles the networks.
SMOKE_TEST = """
from readroom import replay
from readroom.diagnostics.doctor import packages
from readroom.core.options import Options
from readroom.testing import SAMPLE
findings = packages.check(Options(), packages.installed())
assert findings[0].status == "ok", findings
assert "smile" in {event.type for event in replay(SAMPLE, cues=["smile"], precision="fp32", device="cpu").events}
print(findings[0].detail)
"""


class Recipe(NamedTuple):
    """Locates a block of install steps in the manual, and says how to run it here."""

    page: str
    heading: str
    stops_at: str = ""
    """The start of the first line that needs the board."""
    edits: tuple[tuple[str, str], ...] = ()
    python: str = "python"
    """The interpreter that the steps install into. Empty if they are only resolved, and not run."""

    def steps(self) -> str:
        """Returns the first indented block under the heading, cut and edited."""
        page = (CHECKOUT / "docs" / self.page).read_text(encoding="utf-8")
        block = re.search(rf"^#+ {self.heading}\n(?:(?!#|    ).*\n)*((?:    .*\n)+)", page, re.MULTILINE)
        assert block, f"{self.page} has no steps under {self.heading}"
        text = textwrap.dedent(block[1])
        if self.stops_at:
            text = text[: text.index(f"\n{self.stops_at}") + 1]
        for old, new in self.edits:
            assert old in text, f"the steps under {self.heading} lack {old!r}"
            text = text.replace(old, new)
        return text


RECIPES = {
    "pi": Recipe("hardware.md", "Raspberry Pi", "readroom watch"),
    "jetson": Recipe(
        "hardware.md",
        "Jetson",
        "readroom models build",
        (("onnxruntime_gpu-*.whl", '"onnxruntime-gpu<1.27"'),),  # this machine's build for the same CUDA
    ),
    "ros": Recipe("ros.md", "The node", "source /opt/ros"),
    "service": Recipe(
        "deployment.md",
        "Install",
        edits=(("/opt/", "~/opt/"), ("/etc/", "~/etc/"), ("sudo useradd", "# "), ("-g readroom", "")),
        python="~/opt/readroom/bin/python",
    ),
    "cuda13": Recipe("hardware.md", "A PC with an NVIDIA GPU", "readroom models build", python=""),
    "cuda12": Recipe("hardware.md", "CUDA 12", "readroom models build", python=""),
}


def arguments_of(command: str, steps: str) -> list[str]:
    """Returns the arguments of every use of a command in the steps."""
    return [word for rest in re.findall(rf"{command} (.*)", steps) for word in shlex.split(rest, comments=True)]


def install_debian(recipes: Iterable[Recipe]) -> None:
    """Installs the Debian packages that the recipes name, unless they are all there."""
    named = [name for recipe in recipes for name in arguments_of("apt install", recipe.steps())]
    wanted = sorted({STAND_IN if NOT_IN_DEBIAN.fullmatch(name) else name for name in named})
    if wanted and subprocess.run(["dpkg", "--status", *wanted], capture_output=True).returncode:
        command = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *wanted]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


def output_of(*command: str | Path, given: str = "", env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, input=given, capture_output=True, text=True, cwd=CHECKOUT, env=env)
    assert not done.returncode, f"{given}\n{done.stdout}{done.stderr}"
    return done.stdout


def run(recipe: Recipe, home: Path, wheel: Path | None) -> str:
    """Runs a recipe in a new home folder, then replays the sample there, and returns the versions that it got."""
    steps, store = recipe.steps(), Store().folder
    uses_system = any(map(NOT_IN_DEBIAN.fullmatch, arguments_of("apt install", steps)))
    if wheel:
        steps = THE_CLONE.sub(lambda found: f"{found[1]}{wheel}", steps)
    (home / "models").mkdir()
    (store / "originals").mkdir(parents=True, exist_ok=True)
    (home / "models/originals").symlink_to(store / "originals")
    for folder in arguments_of("models pull --to", steps):  # it then has only to verify most of them
        without_locks = shutil.ignore_patterns(".lock")
        shutil.copytree(store.resolve(), folder.replace("~", str(home)), ignore=without_locks, copy_function=os.symlink)
    program = STAND_IN_CHECK + SMOKE_TEST if uses_system else SMOKE_TEST
    script = f"""
        sudo() {{ [ "$1" = apt ] || "$@"; }}
        {steps}
        cd ~ && {recipe.python} -c {shlex.quote(program)}
    """
    env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    env |= {"HOME": str(home), "PATH": "/usr/bin:/bin", "READROOM_MODELS": str(home / "models")}
    env |= {"PIP_CACHE_DIR": output_of(sys.executable, "-m", "pip", "cache", "dir").strip(), "PIP_COMPILE": "0"}
    return output_of("bash", "-euo", "pipefail", "-c", script, env=env).splitlines()[-1]


def resolve(recipe: Recipe, home: Path) -> str:
    """Checks that a recipe's ONNX Runtime and TensorRT fit each other, without installing them.

    TensorRT's libraries are gigabytes, from NVIDIA's own index, so they are left out.
    """
    (home / "left-out.txt").write_text("tensorrt-cu12-libs\ntensorrt-cu13-libs\n")
    command = [sys.executable, "-m", "uv", "pip", "compile", "--system-certs", "--excludes", str(home / "left-out.txt")]
    listing = output_of(*command, "-", given="\n".join(arguments_of("pip install", recipe.steps())))
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", listing, re.MULTILINE))
    runtime = f"onnxruntime-gpu=={pins['onnxruntime-gpu']}"
    output_of(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", home, runtime)
    with zipfile.ZipFile(next(home.glob("*.whl"))) as wheel:
        provider = wheel.read("onnxruntime/capi/libonnxruntime_providers_tensorrt.so").decode("latin-1")
    cuda, tensorrt = (re.findall(rf"lib{name}\.so\.(\d+)", provider)[0] for name in ("cudart", "nvinfer"))
    found = {name: version for name, version in pins.items() if re.fullmatch(r"tensorrt-cu\d+", name)}
    summary = f"{runtime} links TensorRT {tensorrt} for CUDA {cuda}, and the steps install {found}"
    assert found.get(f"tensorrt-cu{cuda}", "").startswith(f"{tensorrt}."), summary
    return summary


def check(name: str, wheel: Path | None) -> bool:
    """Prints and returns whether a recipe works."""
    recipe = RECIPES[name]
    with tempfile.TemporaryDirectory() as home:
        try:
            print(f"ok     {name}: {run(recipe, Path(home), wheel) if recipe.python else resolve(recipe, Path(home))}")
        except AssertionError as error:
            print(f"FAILED {name}: {error}")
            return False
    return True


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(RECIPES), help=", ".join(RECIPES))
    parser.add_argument("--wheel", type=lambda path: Path(path).resolve(), help="installed in place of the clone")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    install_debian(RECIPES[name] for name in arguments.names)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        sys.exit(not all(list(pool.map(partial(check, wheel=arguments.wheel), arguments.names))))


if __name__ == "__main__":
    main()
