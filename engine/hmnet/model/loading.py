"""Reading a model's folder. Everything is checked here, because kernels trust their input."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

import safetensors.numpy

from hmnet._util.arrays import Arrays
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.acoustic.neural.shape import LOG_MEL, NetworkShape
from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.errors import ModelError, explain
from hmnet.frontend.features import FrontEnd
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.word_ends import plain_phones
from hmnet.model.card import Card, Network, Part, RegisteredScorer
from hmnet.model.model import Model
from hmnet.model.store import BUNDLED, CARD_FILE, SHARED_FOLDER, Store, file_name
from hmnet.options import Unit
from hmnet.whisper.session import check_device

if TYPE_CHECKING:
    from hmnet.acoustic.neural.scorer import NetworkScorer
    from hmnet.whisper.model import Whisper

# By the file's checksum and the number of phones.
_decoding_networks: WeakValueDictionary[tuple[str, int], DecodingNetwork] = WeakValueDictionary()
# By the file's checksum and the shape.
_networks: "WeakValueDictionary[tuple[str, NetworkShape], NetworkScorer]" = WeakValueDictionary()


def read_card(folder: Path) -> Card:
    with _damage_reported(folder):
        card = Card.model_validate(_stated(folder))
    return card.model_copy(update={"name": folder.absolute().name})  # a copied model goes by its new name


def _stated(folder: Path) -> dict[str, Any]:
    """Return a card's entries, with those of the bundled models that it names, whose files it shares."""
    stated = dict(json.loads((folder / CARD_FILE).read_text("utf-8-sig")))
    if "base" in stated:  # it has what the card leaves out
        stated = _stated_by_bundled(stated.pop("base")) | stated
    if "other_languages" in stated:
        others = stated["other_languages"]
        stated["other_languages"] = [_stated_by_bundled(each) if isinstance(each, str) else each for each in others]
    return stated


def _stated_by_bundled(name: object) -> dict[str, Any]:
    return _stated(Store(BUNDLED).find(str(name)))


def load_model(folder: Path, *, download: bool = False, device: str = "cpu") -> Model:
    """`device` runs the second pass. The first always runs on the CPU."""
    checked_device = check_device(device)
    card = read_card(folder)
    whisper = None
    if card.attention:
        from hmnet.model.converted import load_whisper  # other models start sooner without it

        whisper = load_whisper(card.name, card.attention, checked_device, download=download)
    model = _load_language(folder, card, whisper, download)
    return replace(model, load_other_language=partial(_load_other_language, folder, card, whisper))


def _load_other_language(folder: Path, first: Card, whisper: "Whisper | None", card: Card) -> Model:
    """It goes by the name of the first language's model, and has its stages."""
    card = card.model_copy(update={"name": first.name, "stages": first.stages})
    return _load_language(folder, card, whisper, download=False)


def _load_language(folder: Path, card: Card, whisper: "Whisper | None", download: bool) -> Model:
    decoding_networks = {unit: load_decoding_network(folder, card, unit) for unit in card.units}
    with _damage_reported(folder):
        arrays = read_arrays(folder, "acoustic", card.files["acoustic"])
        front_end = FrontEnd.from_arrays(arrays, card.analysis, card.mean)
        hmnet = HMnet.from_arrays(arrays, len(card.phones))
        scorer = _scorer(folder, card, arrays, hmnet.state_count, front_end.dimension, download)
    return Model(card, front_end, hmnet, scorer, decoding_networks, whisper)


def load_decoding_network(folder: Path, card: Card, unit: Unit) -> DecodingNetwork:
    """Models that share a decoding network's file share its memory too."""
    with _damage_reported(folder):
        checksum = card.files[unit]
        phone_count = len(plain_phones(card.phones))
        network = _decoding_networks.get((checksum, phone_count))
        if network is None:
            network = DecodingNetwork.from_arrays(read_arrays(folder, unit, checksum), phone_count)
            _decoding_networks[checksum, phone_count] = network
    return network


def read_arrays(folder: Path, part: str, checksum: str) -> Arrays:
    path = find_file(folder, part, checksum)
    data = path.read_bytes()
    _compare_checksums(path, hashlib.sha256(data).hexdigest(), checksum)
    return safetensors.numpy.load(data)


def check_files(folder: Path, card: Card) -> None:
    """Raise ModelError if a file of the model is missing, cut short or changed. Nothing is loaded."""
    parts: set[Part] = {"acoustic", card.scorer_part, *card.units}
    with _damage_reported(folder):
        for part in sorted(parts):
            path = find_file(folder, part, card.files[part])
            status = path.stat()
            found = _file_checksum(path.absolute(), status.st_size, status.st_ctime_ns, status.st_mtime_ns)
            _compare_checksums(path, found, card.files[part])
    for other in card.other_languages:
        check_files(folder, other)


def find_file(folder: Path, part: str, checksum: str) -> Path:
    """Return the model's own file, unless it has none and a shared or bundled one exists."""
    name = file_name(part, checksum)
    for place in (folder, folder.parent / SHARED_FOLDER, *BUNDLED.glob("*/")):
        if (place / name).is_file():
            return place / name
    return folder / name


@lru_cache(1024)
def _file_checksum(path: Path, *_size_and_times: int) -> str:
    """A server lists its models often, so a file is read again only once it has changed."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _compare_checksums(path: Path, found: str, expected: str) -> None:
    if found != expected:
        raise ValueError(f"{path.name} does not match its checksum")


def _scorer(folder: Path, card: Card, arrays: Arrays, state_count: int, dimension: int, download: bool) -> Scorer:
    voice_count = len(card.voices)
    if isinstance(card.scorer, RegisteredScorer):
        return card.scorer.load(arrays, voice_count, state_count, dimension)
    if not isinstance(card.scorer, Network):
        return GaussianScorer.from_arrays(arrays, voice_count, state_count, dimension)

    scorer = _network(folder, card, card.scorer, arrays, download)
    shared = card.shared_outputs
    own_outputs = shared.state_counts.get(card.language) if shared else scorer.output_count
    if own_outputs != voice_count * state_count or dimension != LOG_MEL.size:
        raise ValueError("the network does not fit the front-end or the HMnet")
    if shared and scorer.output_count != shared.size:
        raise ValueError("the network does not fit its languages")
    return scorer


def _network(folder: Path, card: Card, network: Network, acoustic_arrays: Arrays, download: bool) -> "NetworkScorer":
    """Models that share a network's file share its memory too."""
    # Gaussian models start sooner without these.
    from hmnet.acoustic.neural.scorer import NetworkScorer
    from hmnet.model.pretrained import whole_weights

    if card.scorer_part == "acoustic":
        return NetworkScorer(network.shape, whole_weights(card.name, network, acoustic_arrays, download))
    checksum = card.files["network"]
    scorer = _networks.get((checksum, network.shape))
    if scorer is None:
        weights = whole_weights(card.name, network, read_arrays(folder, "network", checksum), download)
        scorer = _networks[checksum, network.shape] = NetworkScorer(network.shape, weights)
    return scorer


@contextmanager
def _damage_reported(folder: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise ModelError(f"the model {folder.name} is damaged: it lacks {error}") from None
    except OSError as error:
        file = Path(error.filename or "").name
        raise ModelError(f"the model {folder.name} is damaged: cannot read {file} ({error.strerror})") from None
    except (ValueError, TypeError, safetensors.SafetensorError) as error:
        raise ModelError(f"the model {folder.name} is damaged, or needs a newer hmnet: {explain(error)}") from None
