"""What every recogniser's output comes down to."""

from typing import NamedTuple


class Speech(NamedTuple):
    """One update. Times are in seconds from the start of the recording, where the format has them."""

    stable: str = ""  # whole words to append
    tentative: str = ""  # replaces the last tentative
    end: bool = False  # the segment ends here
    spans: tuple[tuple[float, float], ...] = ()  # when each stable, then each tentative word began and ended
    arrived: float | None = None  # when the recogniser gave it
