"""Finding the pretrained Whispers that some models are built on."""

import os
from pathlib import Path

from hmnet._util.arrays import Arrays
from hmnet.acoustic.neural.weights import compress, fingerprint, read_whisper
from hmnet.errors import ModelError
from hmnet.model.card import Network

WEIGHTS_FILE = "model.safetensors"


def find_encoder(repository: str, *, download: bool, wanted_by: str) -> Path:
    return find_file(repository, WEIGHTS_FILE, download=download, wanted_by=wanted_by)


def find_file(repository: str, name: str, *, download: bool, wanted_by: str) -> Path:
    """Return a file of a repository from the folder named by HMNET_ENCODER, or else from Hugging Face's cache."""
    if folder := os.environ.get("HMNET_ENCODER"):
        own_folder = Path(folder, repository.rpartition("/")[2])  # so that one folder can serve several models
        path = (own_folder if own_folder.is_dir() else Path(folder)) / name
        if not path.is_file():
            raise ModelError(f"HMNET_ENCODER must name a folder with the {name} of {repository}")
        return path

    import huggingface_hub

    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, name), str):
        return Path(cached)
    advice = (
        f"run `hmnet models pull {wanted_by}` with a network, "
        f"or set HMNET_ENCODER to a folder that holds {name} from huggingface.co/{repository}"
    )
    if not download:
        raise ModelError(f"{wanted_by} needs {repository}, which has not been downloaded: {advice}")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, name))
    except Exception as error:  # those of its HTTP library and its transfer back ends share no other base
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise ModelError(f"cannot download {repository} ({cause}): {advice}") from error


def whole_weights(name: str, network: Network, weights: Arrays, download: bool) -> Arrays:
    """Return the model's own weights, with those of the pretrained encoder that it leaves out."""
    if network.pretrained is None:
        return weights
    path = find_encoder(network.pretrained.repository, download=download, wanted_by=name)
    pretrained = read_whisper(path, network.shape.layers)
    if fingerprint(pretrained) != network.pretrained.fingerprint:
        raise ModelError(f"{name} was trained on other weights than those found for {network.pretrained.repository}")
    return compress(pretrained) | weights
