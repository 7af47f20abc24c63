"""Which past words the encoder computes again when it hears a new one."""

NARROWEST = 2  # words, however closely the output follows


def first_revised(heard: int, written: int, window: int) -> int:
    """Within the window, the words that still await translation, which gain most from what follows them.

    `heard` and `written` count the sentence's words so far. The result never falls as they grow.
    """
    return max(0, heard - window, min(heard - NARROWEST, written))
