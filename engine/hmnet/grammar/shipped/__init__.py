"""The grammars that come with hmnet."""

from pathlib import Path

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.jsgf"))}
