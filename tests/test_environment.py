import os
import subprocess
import sys
import tempfile

import pytest

from anamnex.environment import cache_folder


@pytest.fixture
def usual(tmp_path, monkeypatch):
    """The folder among the temporary files that serves when the cache folder cannot be made."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("ANAMNEX_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / f"anamnex-{os.getuid()}"


def test_with_no_cache_folder_a_private_one_is_made_and_reused(usual):
    assert cache_folder() == cache_folder() == usual
    assert usual.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("kind", ["open", "link", "file"])
def test_a_folder_that_others_could_fill_is_passed_over(usual, tmp_path, kind):
    if kind == "open":
        usual.mkdir()
        usual.chmod(0o777)
    elif kind == "link":
        (tmp_path / "elsewhere").mkdir(mode=0o700)
        usual.symlink_to(tmp_path / "elsewhere")
    else:
        usual.touch(mode=0o700)
    folder = cache_folder()
    assert (folder != usual, folder.parent, folder.lstat().st_mode & 0o777) == (True, tmp_path, 0o700)


def test_onnx_runtime_starts_no_telemetry(tmp_path):
    # Its uploader is native code, which no audit hook sees; but it stores a device id before it calls home.
    environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
    program = "import anamnex; anamnex.load('en')"
    subprocess.run([sys.executable, "-c", program], env=environment | {"HOME": str(tmp_path)}, check=True)
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in path.name]
