"""The Whisper of a second pass: downloaded, checked and converted once, and then loaded from the cache."""

import hashlib
import logging
import shutil
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants

from hmnet.errors import HmnetError, ModelError
from hmnet.model.card import AttentionDecoding
from hmnet.model.pretrained import find_file
from hmnet.whisper.checkpoint import FILES, WEIGHTS_FILE, Checkpoint
from hmnet.whisper.conversion import VERSION, convert, part_count
from hmnet.whisper.model import Whisper
from hmnet.whisper.session import Device

_log = logging.getLogger("hmnet")


def load_whisper(model_name: str, stage: AttentionDecoding, device: Device, *, download: bool) -> Whisper:
    folder = Path(constants.HF_ASSETS_CACHE, "hmnet", f"whisper-{stage.checksum[:16]}-{VERSION}")
    if not folder.is_dir():
        paths = {name: find_file(stage.repository, name, download=download, wanted_by=model_name) for name in FILES}
        _check(model_name, stage, paths[WEIGHTS_FILE])
        try:
            _convert_once(Checkpoint(paths), folder, stage.repository)
        except OSError as error:
            raise ModelError(f"cannot write {folder}: {error.strerror}; HF_ASSETS_CACHE moves it") from None
        except (ValueError, KeyError) as error:
            raise ModelError(f"a file of {stage.repository} is damaged ({error}); download it again") from None
    try:
        return Whisper(folder, device)
    except HmnetError:
        raise
    except Exception as error:  # those of safetensors and ONNX Runtime share no other base
        advice = f"delete {folder} and run `hmnet models pull {model_name}`"
        raise ModelError(f"cannot load the second pass of {model_name} ({error}): {advice}") from None


def _check(model_name: str, stage: AttentionDecoding, weights: Path) -> None:
    with weights.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != stage.checksum:
            raise ModelError(f"{weights} is damaged, or is not the {stage.repository} that {model_name} was made for")


def _convert_once(checkpoint: Checkpoint, folder: Path, repository: str) -> None:
    """The folder appears whole or not at all. A second process waits for the first."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    unfinished = folder.with_suffix(".part")
    with FileLock(folder.with_suffix(".lock")):
        if folder.is_dir():
            return
        _log.info("Converting %s. This happens once.", repository)
        unfinished.mkdir(exist_ok=True)
        try:
            for done, _ in enumerate(convert(checkpoint, unfinished), 1):
                _log.info("Converted part %d of %d.", done, part_count(checkpoint))
            unfinished.rename(folder)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
