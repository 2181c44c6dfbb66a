"""Report an unforeseen error without its message, which may quote a note."""

import traceback
from pathlib import Path


def describe_crash(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Split the longest notes, or use fewer --workers."
    frames = traceback.extract_tb(error.__traceback__)[-6:]
    trail = " > ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames)
    return f"internal error ({type(error).__name__} at {trail}). Please report this line; it holds no note text."
