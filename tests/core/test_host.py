import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from footage import DEMO
from programs import need, printed, run

from streamsal.core.host import PACKAGE


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=90, env=os.environ | environment
    )


def fake_opencv(source):
    Path("fake").mkdir()
    Path("fake/cv2.py").write_text(source)
    return str(Path("fake").absolute())


def test_with_no_display_lines_go_to_standard_output(clip):
    assert len(printed(run(clip))) == 25
    refused = run(clip, "--show")
    assert refused.returncode == 1 and "no display" in refused.stderr


def test_a_dead_display_does_not_abort(clip):
    done = run(clip, "--show", env=os.environ | {"DISPLAY": ":4093"})
    assert done.returncode == 1 and "check DISPLAY" in done.stderr


def test_a_missing_libgl_gets_the_remedy(clip):
    broken = fake_opencv("raise ImportError('libGL.so.1: cannot open shared object file')")
    done = run(clip, env=os.environ | {"PYTHONPATH": broken})
    assert done.returncode == 1 and "apt install libgl1" in done.stderr


def test_a_headless_opencv_gets_the_remedy():
    headless = fake_opencv(
        "def namedWindow(name): raise Exception('The function is not implemented')"
    )
    code = "from streamsal.core.host import window_problem; print(window_problem())"
    assert "is headless" in python(code, PYTHONPATH=headless, DISPLAY=":4093").stdout


def test_importing_av_first_works_but_for_the_window(clip, display):
    done = python(
        f"import av, streamsal as s; print(s.process({str(clip)!r}).frames);"
        f"s.process({str(clip)!r}, outputs=s.Outputs(show=True))"
    )
    assert done.stdout == "25\n" and "import cv2 first" in done.stderr


def test_kernels_run_with_nowhere_to_cache():
    code = (
        "import logging, numpy; logging.basicConfig(level='INFO');"
        "from streamsal.analysis.pixels.contrast import contrast;"
        "print(contrast(numpy.ones((8, 8, 3), 'f4')).max().round(6))"
    )
    Path("file").touch()  # Root can write anywhere, except below a file.
    done = python(
        code, NUMBA_CACHE_DIR="file/cache", NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator"
    )
    assert done.stdout == "0.0\n" and "Set NUMBA_CACHE_DIR" in done.stderr


def test_a_kernel_is_compiled_afresh_when_what_it_imports_changes():
    shutil.copytree(PACKAGE, "streamsal", ignore=shutil.ignore_patterns("__pycache__", "*.onnx"))
    header = "from streamsal.core.kernel import kernel\nfrom streamsal.{} import {}\n@kernel\n"
    Path("streamsal/inner.py").write_text(header.format("limits", "N") + "def inner(): return N")
    Path("streamsal/outer.py").write_text(
        header.format("inner", "inner") + "def f(): return inner()"
    )
    code = "from streamsal.outer import f; print(f(), len(f.stats.cache_hits))"
    outputs = []
    for value in 1, 1, 22:
        Path("streamsal/limits.py").write_text(f"N = {value}")
        outputs.append(python(code).stdout)
    assert outputs == ["1 0\n", "1 1\n", "22 0\n"]


def test_a_run_needs_no_network_and_leaves_nothing_at_home(clip):
    need("unshare")
    isolated = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("network namespaces are not allowed here")
    home = Path("home").absolute()
    home.mkdir()
    # onnxruntime also keeps quiet if it sees signs of CI, so nearly nothing is passed on.
    environment = {k: v for k, v in os.environ.items() if k in ("PATH", "PYTHONPATH")}
    for sources in [clip], [clip, DEMO]:  # The second runs in a worker process.
        arguments = *sources, "--jsonl", "-", "--duration", 0.2, "--jobs", 1
        done = run(*arguments, before=isolated, env=environment | {"HOME": str(home)})
        assert len(printed(done)) == 5 * len(sources)
    left = [path.relative_to(home) for path in home.rglob("*")]
    assert [path for path in left if path.parts[:2] not in [(".cache",), (".cache", "numba")]] == []


def test_kernels_give_the_same_floats_when_just_compiled_as_when_cached():
    code = (
        "import cv2, numpy, zlib; from streamsal.analysis.flow.dense import backward_flow;"
        "grey = cv2.blur(numpy.random.default_rng(0).integers(0, 256, (90, 160), 'u1'), (5, 5));"
        "print(zlib.crc32(backward_flow(grey, numpy.roll(grey, 3, 1))))"
    )
    first, second = (python(code, NUMBA_CACHE_DIR="cache").stdout for _ in range(2))
    assert first and first == second
