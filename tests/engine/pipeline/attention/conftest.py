import pytest

from hmnet.whisper.model import Whisper


@pytest.fixture
def decoder_says(monkeypatch):
    """Stand in for a Whisper that writes these texts, one for each clip. Return the clips' lengths."""

    def script(*texts, log_odds=1000):
        class Clip:
            def transcribe(self, draft):
                return texts[min(len(heard), len(texts)) - 1]

            def log_odds(self, text, variants):
                return [log_odds] * len(variants)

        heard = []
        monkeypatch.setattr(Whisper, "encode", lambda _, samples, language: heard.append(len(samples)) or Clip())
        return heard

    return script
