"""Progress on standard error: a bar on a terminal, and plain lines in a log."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from anamnex.training.status import Report, Status


@contextmanager
def training_progress() -> Iterator[Callable[[str], Report]]:
    """Yield a function that opens a named stage."""
    console = Console(stderr=True, markup=False, highlight=False)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bars:

        def stage(name: str) -> Report:
            bar = bars.add_task(name, total=1)

            def report(status: Status) -> None:
                bars.update(bar, completed=status.progress)
                if status.message:
                    console.print(f"{name}: {status.message}")

            return report

        yield stage
