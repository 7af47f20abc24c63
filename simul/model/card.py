"""A pack's card, which says what it was made from and how."""

from simul.files import legible
from simul.model.hub import pinned
from simul.model.pack import CARD, Pack


def card(parent: Pack, part: str, command: str, summary: str) -> bytes:
    """The parent's card, which carries its credits, with a section on the part that was trained."""
    base = pinned(parent.manifest).base
    revision = f" at `{base.revision}`" if base.revision else ""
    name = base.folder.name if base.folder else base.name
    heading = f"# {parent.manifest.pair}\n\nBase model: `{name}`{revision}.\n"
    earlier = parent.parts[CARD].read_text("utf-8") if CARD in parent.parts else heading
    return legible(f"{earlier}\n## {part}\n\n{f'    {command}\n\n' * bool(command)}{summary}\n").encode()
