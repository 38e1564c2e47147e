"""Fill the folder `made` beside the corpora: python -m hmnet_training.made CORPORA

It needs Debian's packages espeak-ng, flite and asterisk-core-sounds-{en,es,fr,it,ru}-g722, and the model turbo.
"""

from pathlib import Path

import typer

from hmnet_training.made.lexicon import write_missing_words
from hmnet_training.made.pseudo_labels import write_pseudo_labels
from hmnet_training.made.voices import write_voices


def main(corpora: Path, asterisk_sounds: Path = Path("/usr/share/asterisk/sounds")) -> None:
    made = corpora / "made"
    made.mkdir(exist_ok=True)
    write_missing_words(corpora / "libri/train.tsv", made / "libri.dic")
    write_pseudo_labels(corpora / "ja-real/spontaneous", made / "spontaneous.tsv")
    write_voices(corpora, asterisk_sounds, made)


if __name__ == "__main__":
    typer.run(main)
