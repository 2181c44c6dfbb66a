"""What the libraries must be told before they load, and where caches may be kept."""

import os
import stat
import sys
import warnings
from contextlib import suppress
from pathlib import Path

_BESIDE_SOURCE = Path(__file__).parent / "text" / "__pycache__"


def prepare_libraries() -> None:
    # Without this ONNX Runtime writes a device id and calls Microsoft, even after `disable_telemetry_events()`.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    if os.environ.get("NUMBA_CACHE_DIR") or _is_writable(_BESIDE_SOURCE):
        return
    # Numba refuses to compile a cached function when it finds no folder to write.
    if (folder := cache_folder()) is None:
        warnings.warn("anamnex can write no folder for its compiled code. Set ANAMNEX_CACHE to one.", stacklevel=2)
        return
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "numba")
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def cache_folder() -> Path | None:
    """`ANAMNEX_CACHE` or the user's cache folder; failing that, a private one among the temporary files."""
    import platformdirs

    folder = Path(os.environ.get("ANAMNEX_CACHE") or platformdirs.user_cache_dir("anamnex")).absolute()
    if _is_writable(folder):
        return folder
    with suppress(OSError):
        return _temporary_folder()
    return None


def _temporary_folder() -> Path:
    """Numba runs what it finds in its cache, so a folder that another user could have filled is passed over."""
    import tempfile

    if hasattr(os, "getuid"):
        folder = Path(tempfile.gettempdir(), f"anamnex-{os.getuid()}")
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        found = folder.lstat()
        if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
            return folder
    return Path(tempfile.mkdtemp(prefix="anamnex-"))


def _is_writable(folder: Path) -> bool:
    """Whether the folder can be written, or can be made."""
    nearest = next((path for path in (folder, *folder.parents) if os.path.lexists(path)), folder)
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()
