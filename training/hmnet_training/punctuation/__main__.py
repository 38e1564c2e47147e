"""Make the two files that a language's punctuation needs. docs/written-form.md has the commands."""

import argparse
import logging
from pathlib import Path

from hmnet._util.textfile import read_text
from hmnet.options import USUAL_ENDPOINT_SILENCE
from hmnet.recognizer import load
from hmnet.text import writing_for
from hmnet.text.mark_model import MarkModel
from hmnet.text.punctuation import PAUSES_FILE, WORDING_FILE
from hmnet_training.corpus.sources import read_source
from hmnet_training.evaluation.evaluate import evaluate
from hmnet_training.punctuation import pauses, wording


def train_wording(folder: Path, language: str, texts: list[str]) -> None:
    examples = []
    for text in texts:
        name, _, characters = text.rpartition(":")
        lines = wording.sample_lines(read_text(Path(name)).splitlines(), int(characters))
        examples.append(wording.examples_of(lines, writing_for(language)))
    wording.train(examples, writing_for(language).mark_context).save(folder / WORDING_FILE)


def tune_pauses(folder: Path, model: str, manifest: Path) -> None:
    recognizer = load(model)
    speech = read_source(manifest)
    # By default a segment's end depends on the weights that are being fitted.
    outcomes = evaluate(recognizer, speech, punctuation=False, endpoint_silence=USUAL_ENDPOINT_SILENCE).outcomes
    recordings = [pauses.Recording(outcome.utterance.text, outcome.result.segments) for outcome in outcomes]
    weights = pauses.tune(MarkModel.load(folder / WORDING_FILE), recordings, recognizer.model.writing)
    pauses.save(weights, folder / PAUSES_FILE)


def main() -> None:
    parser = argparse.ArgumentParser("python -m hmnet_training.punctuation")
    parser.add_argument("folder", type=Path, help="the language's package, such as engine/hmnet/text/japanese")
    steps = parser.add_subparsers(dest="step", required=True)
    from_text = steps.add_parser("wording", help="train on punctuated text")
    from_text.add_argument("language")
    from_text.add_argument("texts", nargs="+", metavar="FILE:CHARACTERS", help="a text, and how much of it to use")
    from_speech = steps.add_parser("pauses", help="weigh wording against pauses, on speech with punctuated transcripts")
    from_speech.add_argument("model")
    from_speech.add_argument("manifest", type=Path)
    arguments = parser.parse_args()

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    if arguments.step == "wording":
        train_wording(arguments.folder, arguments.language, arguments.texts)
    else:
        tune_pauses(arguments.folder, arguments.model, arguments.manifest)


if __name__ == "__main__":
    main()
