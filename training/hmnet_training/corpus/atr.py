"""The ATR report's files: `.ascii` lists of conversation sides, and `.TRS` transcriptions of their turns."""

from dataclasses import replace
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.errors import InputError
from hmnet.text.terms import PAUSE
from hmnet_training.corpus.utterance import Findings, Utterance, gender_of, parse_number


def read_trs(path: Path, recording: Utterance) -> Findings:
    """Yield the turn from its first pause unit to its last. Each line is `start phone,phone,... end` in ms."""
    phones, times = list[str](), list[float]()
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if (fields := line.split()) and not fields[0].startswith("#"):
            try:
                if len(fields) != 3:
                    raise InputError("expected a start, phones with commas between them, and an end")
                start, end = (parse_number(field, "times must be milliseconds") / 1000 for field in fields[::2])
                if not max(times[-1:], default=0) <= start <= end:
                    raise InputError("the times run backwards")
            except InputError as error:
                yield f"{path}, line {number}: {error}"
                continue
            unit = [{"f": "h"}.get(phone, phone) for phone in fields[1].split(",") if phone]
            if unit != [PAUSE]:
                phones += [PAUSE, *unit]
                times = [*(times or [0]), *(start + (end - start) * n / len(unit) for n in range(len(unit) + 1))]
    yield replace(recording, phones=tuple(phones), times=tuple(times), origin=str(path))


def scan_ascii(path: Path) -> Findings:
    """A side's turns are CONVERSATION.NUMBER.SIDE.16k and .TRS, anywhere below the list's folder or in its tree."""
    folders = path.absolute().parents
    root = next((folder for folder in folders[:4] if (folder / "SPH").is_dir()), folders[0])
    turns: dict[tuple[str, ...], dict[str, dict[str, Path]]] = {}
    for file in sorted(root.rglob("*.*.*.*")):
        conversation, turn_number, side, kind = file.name.upper().rsplit(".", 3)
        turns.setdefault((conversation, side), {}).setdefault(turn_number, {})[kind] = file
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if (fields := line.split()) and not line.startswith("#"):
            origin = f"{path}, line {number}"
            if len(fields) < 13:
                yield f"{origin}: expected 13 fields, from the conversation to the role"
            elif (key := (fields[0].upper(), fields[-2].upper())) not in turns:
                yield f"{origin}: {root} has no files named {key[0]}.NUMBER.{key[1]}.16k"
            else:
                for files in turns[key].values():
                    if audio := files.get("16K") if "TRS" in files else None:
                        turn = Utterance(audio.stem, audio, speaker=fields[7], gender=gender_of(fields[7]))
                        yield from read_trs(files["TRS"], turn)
                    else:
                        yield f"{origin}: {min(files.values()).stem} lacks its .16k or its .TRS file"
