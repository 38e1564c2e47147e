"""How far the server's shutdown has come."""

import time


class Shutdown:
    """The time since the signal to stop, set against the time allowed. Work in hand looks at it between slices."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._began_at: float | None = None

    def begin(self) -> None:
        if self._began_at is None:
            self._began_at = time.monotonic()

    @property
    def begun(self) -> bool:
        """New work is refused, and streams end at their next pause."""
        return self._began_at is not None

    @property
    def streams_must_end(self) -> bool:
        """Streams end even in the middle of speech. Half of the time is left for their second passes."""
        return self.has_lasted(self._timeout / 2)

    @property
    def overdue(self) -> bool:
        """Nothing more is waited for."""
        return self.has_lasted(self._timeout)

    def has_lasted(self, seconds: float) -> bool:
        return self._began_at is not None and time.monotonic() - self._began_at >= seconds
