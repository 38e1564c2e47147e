import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from synthetic import HOTEL, THANKS, encode, talk

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
COUNT_PLAYS = """window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...times) { played.push(times); start.apply(this, times); };"""


@pytest.fixture
def page(server, tmp_path):
    (tmp_path / "microphone.wav").write_bytes(encode(talk(HOTEL, THANKS)))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM,
            args=[*flags, f"--use-file-for-fake-audio-capture={tmp_path / 'microphone.wav'}%noloop"],
        )
        page = browser.new_page()
        problems = []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(server.url) or problems.append(request.url))
        page.add_init_script(COUNT_PLAYS)
        page.goto(server.url)
        expect(page.locator("#model")).to_have_value("ja-neural")
        yield page
        assert problems == []


def test_a_recording_is_shown_played_and_downloaded(page, hotel_wav):
    page.set_input_files("#file", hotel_wav)
    expect(page.locator(".words")).to_have_text(HOTEL)
    page.get_by_role("button", name="予約").click()
    page.locator("#waveform").click(position={"x": 300, "y": 175})
    (_, _, word_seconds), (_, _, phone_seconds) = page.evaluate("played")
    assert 0 < phone_seconds < word_seconds < 1
    with page.expect_download() as download:
        page.get_by_role("button", name="srt").click()
    assert HOTEL in Path(download.value.path()).read_text("utf-8")
    page.select_option("#unit", "phones")
    expect(page.locator(".words")).to_contain_text("jojaku")


def test_live_speech_shows_its_stable_part(page):
    page.click("#speak")
    expect(page.locator("#stable")).to_contain_text("ホテル", timeout=20_000)
    expect(page.locator("#finished")).to_contain_text("ございました", timeout=20_000)
    page.click("#speak")
    expect(page.locator(".words").last).to_contain_text("ありがとう")


def test_an_error_is_shown_as_text(page):
    page.set_input_files("#file", {"name": "<b>x.wav", "mimeType": "audio/wav", "buffer": b"noise"})
    expect(page.locator("#status")).to_contain_text("cannot decode <b>x.wav")


def test_the_api_reference_loads_nothing_from_elsewhere(page, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/format").first).to_be_visible(timeout=30_000)
