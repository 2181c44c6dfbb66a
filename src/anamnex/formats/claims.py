"""Remember who first claimed each number, in flat memory however many there are."""

import sqlite3


class Claims:
    """A temporary database spills to disk. Callers give it hashes, so no id or text of a note lands there."""

    def __init__(self) -> None:
        self._table = sqlite3.connect("", check_same_thread=False)
        self._table.execute("CREATE TABLE claims (number INTEGER PRIMARY KEY, owner INTEGER)")

    def claim(self, number: int, owner: int) -> bool:
        """Whether the number was free, or was this owner's already."""
        if self._table.execute("INSERT OR IGNORE INTO claims VALUES (?, ?)", (number, owner)).rowcount:
            return True
        return self._table.execute("SELECT owner FROM claims WHERE number = ?", (number,)).fetchone() == (owner,)

    def close(self) -> None:
        self._table.close()
