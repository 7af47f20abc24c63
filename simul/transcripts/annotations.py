"""What transcripts hold besides speech: descriptions of sounds, and who is speaking."""

import re

SOUNDS = r"laugh|applau|music|cheer|chuckl|sigh|cough|inaudible|silence|crosstalk"
SOUND = re.compile(
    rf"""(?<![A-Za-z0-9_\]])\[[^\[\]]{{0,100}}+\]:?  # but not the index in a[0]
    | ^[^\S\n]{{0,9}}(?:-[ ]?)?\((?:[^\s().,!?]{{1,30}}+[ ]?){{1,4}}\)[^\S\n]{{0,9}}$  # (door slams) as a whole line
    | [(*](?i:(?:\w{{1,20}}[ ])?(?:{SOUNDS})(?:s|se|ter|e?ing|es)?)[)*]
    | [♪♫♬🎵🎶]""",
    re.MULTILINE | re.VERBOSE,
)
TURN = re.compile(r"(?<!\S)>>>?(?![^\s\w])|^\s{0,9}[-–—](?![-–—\d])")
NAME = re.compile(r"\s{0,9}((?:[^\W\d][\w.'’-]{1,20})(?: [\w.'’#-]{1,20})?):(?!\S)")


def without_sounds(text: str) -> str:
    return SOUND.sub(" ", text)


def without_speakers(text: str) -> str:
    """Drops `>>`, a dialogue's dashes, and labels such as `DR. LEE:` or `Speaker 2:`."""
    return "\n".join(" ".join(map(_without_name, TURN.split(line))) for line in text.split("\n"))


def _without_name(turn: str) -> str:
    label = NAME.match(turn)
    is_name = label and (label[1].isupper() or re.fullmatch(r"[Ss]peaker[ _]\w+", label[1]))
    return turn[label.end() :] if label and is_name else turn
