"""Reading a model's folder. Everything is checked here, because kernels trust their input."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import safetensors.numpy

from hmnet._util.arrays import Arrays
from hmnet.acoustic.gmm.gaussian import GaussianScorer
from hmnet.acoustic.neural.shape import LOG_MEL
from hmnet.acoustic.scorer import Scorer
from hmnet.acoustic.topology import HMnet
from hmnet.errors import ModelError, explain
from hmnet.frontend.features import FrontEnd
from hmnet.lm.decoding_network import DecodingNetwork
from hmnet.lm.word_ends import plain_phones
from hmnet.model.card import Card
from hmnet.model.model import Model
from hmnet.model.store import BUNDLED, CARD_FILE, SHARED_FOLDER, file_name
from hmnet.options import Unit

_vocabularies: WeakValueDictionary[tuple[str, int], DecodingNetwork] = WeakValueDictionary()


def read_card(folder: Path) -> Card:
    with _damage_reported(folder):
        card = Card.model_validate_json((folder / CARD_FILE).read_text("utf-8-sig"))
    return card.model_copy(update={"name": folder.absolute().name})  # a copied model goes by its new name


def load_model(folder: Path, *, download: bool = False) -> Model:
    card = read_card(folder)
    vocabularies = {unit: load_decoding_network(folder, card, unit) for unit in card.units}
    with _damage_reported(folder):
        front_end, hmnet, scorer = acoustic_parts(
            card, read_arrays(folder, "acoustic", card.files["acoustic"]), download
        )
    return Model(card, front_end, hmnet, scorer, vocabularies)


def load_decoding_network(folder: Path, card: Card, unit: Unit) -> DecodingNetwork:
    """Models that share a vocabulary's file share its memory too."""
    with _damage_reported(folder):
        key = (card.files[unit], len(plain_phones(card.phones)))
        _vocabularies[key] = vocabulary = _vocabularies.get(key) or DecodingNetwork.from_arrays(
            read_arrays(folder, unit, key[0]), key[1]
        )
    return vocabulary


def read_arrays(folder: Path, part: str, checksum: str) -> Arrays:
    name = file_name(part, checksum)
    places = [folder / name, folder.parent / SHARED_FOLDER / name, BUNDLED / SHARED_FOLDER / name]
    data = next((path for path in places if path.is_file()), places[0]).read_bytes()
    if hashlib.sha256(data).hexdigest() != checksum:
        raise ValueError(f"{name} does not match its checksum")
    return safetensors.numpy.load(data)


def acoustic_parts(card: Card, arrays: Arrays, download: bool = False) -> tuple[FrontEnd, HMnet, Scorer]:
    front_end = FrontEnd.from_arrays(arrays, card.analysis, card.mean)
    hmnet = HMnet.from_arrays(arrays, len(card.phones))
    return front_end, hmnet, _scorer(card, arrays, hmnet.state_count, front_end.dimension, download)


def _scorer(card: Card, arrays: Arrays, states: int, dimension: int, download: bool) -> Scorer:
    """Each kind's code is imported only for the models that need it."""
    described, voices = card.scorer, len(card.voices)
    if described.kind == "gaussian":
        return GaussianScorer.from_arrays(arrays, voices, states, dimension)
    if described.kind == "fuzzy-vq":
        from hmnet.classic.fuzzy_vq import FuzzyVqScorer

        return FuzzyVqScorer.from_arrays(arrays, described.codebooks, voices * states, dimension)
    if described.kind == "hybrid":
        from hmnet.classic.hybrid import HybridScorer

        return HybridScorer.from_arrays(arrays, described.nets, described.spread, voices, states, dimension)

    from hmnet.acoustic.neural.scorer import NetworkScorer
    from hmnet.model.pretrained import whole_weights

    scorer = NetworkScorer(described.shape, whole_weights(card.name, described, arrays, download))
    if scorer.output_count != voices * states or dimension != LOG_MEL.size:
        raise ValueError("the network does not fit the front-end or the HMnet")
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
