import json
import random
import re
import shutil
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from hmnet.model.store import DEFAULT_MODEL
from synthetic import HOTEL, THANKS, encode, plain, say, talk

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on the PATH")
expect.set_options(timeout=30_000)
RECOGNIZE = "**/v1/recognize?*"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    speech = tmp_path_factory.mktemp("microphone") / "speech.wav"
    speech.write_bytes(encode(talk(HOTEL, THANKS)))
    flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", "--disable-quic"]
    flags.append(f"--use-file-for-fake-audio-capture={speech}%noloop")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser, server):
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(base_url=server.url, locale="en-GB", permissions=permissions) as context:
        page = context.new_page()
        problems = []
        own = (server.url, f"blob:{server.url}", "data:")
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda request: request.url.startswith(own) or problems.append(request.url))
        page.add_init_script("delete Promise.withResolvers")  # as in older Safari
        yield page
        assert problems == []


def visit(page):
    page.goto("/")
    expect(page.locator("#in-force")).to_contain_text(DEFAULT_MODEL)


def add(page, files):
    page.set_input_files("#file", [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()])


def expect_state(page, state):
    expect(page.locator("#sheet")).to_have_attribute("data-state", state)


def paragraphs(page):
    return page.locator("#paragraphs textarea")


def texts(page):
    return [plain(field.input_value()) for field in paragraphs(page).all()]


def download(page, form):
    page.click("#downloads summary")
    with page.expect_download() as started:
        page.click(f"#downloads [value={form}]")
    return started.value.suggested_filename, Path(started.value.path()).read_text("utf-8")


def recognised(server, samples, **fields):
    return httpx.post(f"{server.url}/v1/recognize", files={"file": encode(samples)}, data=fields, timeout=60).json()


def ndjson(segments, duration):
    events = [*({"type": "final", "segment": segment} for segment in segments), {"type": "done", "duration": duration}]
    return "".join(json.dumps(event) + "\n" for event in events)


def test_a_correction_outlasts_a_reload_and_reaches_every_download(page):
    uploads = []
    page.on("request", lambda request: "/v1/recognize" in request.url and uploads.append(request))
    visit(page)
    page.get_by_role("button", name="Try a sample").press("Enter")
    expect_state(page, "done")
    field = paragraphs(page)
    expect(field).to_have_value(re.compile("部屋を予約.*。$"))
    corrected = field.input_value().replace("部屋", "和室")
    field.fill(corrected)

    page.reload()
    expect(field).to_have_value(corrected)
    assert download(page, "text") == ("sample.txt", corrected + "\n")
    for form in ("srt", "ctm", "textgrid"):
        _, written = download(page, form)
        assert "和室" in written
        assert "部屋" not in written
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == corrected
    assert len(uploads) == 1

    words = json.loads(download(page, "json")[1])["segments"][0]["words"]
    start = next(word["start"] for word in words if word["text"] == "予約")
    field.evaluate("(field, offset) => field.setSelectionRange(offset, offset)", corrected.index("予約"))
    field.press("Enter")
    expect(page.locator("#audio")).to_have_js_property("ended", True)
    assert page.evaluate("() => document.querySelector('audio').played.start(0)") == pytest.approx(start, abs=0.05)

    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#delete")
    expect(page.locator("#welcome")).to_be_visible()
    page.reload()
    expect(page.locator("#welcome")).to_be_visible()


def test_any_correction_gives_words_that_spell_it_in_order(page, server):
    result = recognised(server, say(HOTEL))
    [segment] = result["segments"]
    generator = random.Random(0)
    corrections = []
    for _ in range(40):
        text = segment["text"]
        for _ in range(3):
            start = generator.randrange(len(text) + 1)
            typed = generator.choice(["", "の", "旅館", "New York、", "𠮷田さんです", "3.5"])
            text = text[:start] + typed + text[start + generator.randrange(4) :]
        corrections.append(text)
    visit(page)
    correct = """async ([segment, texts]) => {
      const { correctedSegment } = await import("/page/corrections.js");
      return texts.map((text) => correctedSegment({ segment, text }));
    }"""
    for corrected in page.evaluate(correct, [segment, corrections]):
        words = corrected["words"]
        spelt = "".join(word["text"] + word["punctuation"] for word in words)
        assert plain(spelt) == plain(corrected["text"]).lstrip(".")
        times = [segment["start"], *(word[edge] for word in words for edge in ("start", "end")), segment["end"]]
        assert times == sorted(times)
        assert all(word["end"] > word["start"] for word in words)


def test_each_file_has_its_own_transcript_and_a_bad_one_says_what_to_do(page):
    visit(page)
    add(page, {"<b>x.wav": b"noise", "hotel.wav": encode(say(HOTEL)), "礼.flac": encode(say(THANKS), format="FLAC")})
    expect(page.locator("#transcripts [data-state=done]")).to_have_count(2)
    expect(page.locator("#problem")).to_contain_text("Check that the file is a recording")
    expect(page.locator("#problem")).to_contain_text("cannot decode <b>x.wav")
    expect(page.locator("#title")).to_have_text("<b>x.wav")
    page.get_by_role("button", name="礼.flac").click()
    expect(page.locator("#title")).to_have_text("礼.flac")
    name, text = download(page, "text")
    assert (name, plain(text.strip())) == ("礼.txt", THANKS)

    page.click("#language")
    page.reload()
    expect(page.locator("#copy")).to_have_text("コピー")
    page.set_viewport_size({"width": 320, "height": 600})
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_cancelled_work_can_be_done_again_with_a_grammar(page, server):
    page.route(RECOGNIZE, lambda route: None)  # it never answers
    visit(page)
    add(page, {"talk.wav": encode(talk(HOTEL, THANKS))})
    expect(page.locator("#progress")).to_be_visible()
    with page.expect_event("requestfailed", lambda request: "/v1/recognize" in request.url):
        page.click("#cancel")
    expect_state(page, "stopped")

    page.unroute_all(behavior="ignoreErrors")
    page.click("#settings summary")
    page.get_by_label("Grammar").fill(THANKS)
    page.click("#again")
    expect_state(page, "done")
    segments = recognised(server, talk(HOTEL, THANKS), grammar=THANKS)["segments"]
    assert texts(page) == [plain(segment["text"]) for segment in segments]
    expect(paragraphs(page).first).to_have_attribute("placeholder", "(outside the grammar)")


def test_a_meeting_shows_progress_before_its_speakers_are_known(page):
    visit(page)
    page.click("#settings summary")
    page.get_by_label("Speakers", exact=True).select_option("auto")
    watch = """() => {
      window.shares = [];
      const note = () => sheet.dataset.state === "recognising" && shares.push(progress.value);
      new MutationObserver(note).observe(progress, { attributeFilter: ["value"] });
    }"""
    page.evaluate(watch)
    add(page, {"meeting.wav": encode(talk(HOTEL, THANKS, pause=30))})
    expect_state(page, "done")
    assert any(0 < share < 1 for share in page.evaluate("shares"))
    assert download(page, "rttm")[1].startswith("SPEAKER meeting ")
    assert download(page, "text")[1].startswith("Speaker 1: ")


def test_languages_are_those_of_the_chosen_model(page):
    model = {"version": "1", "description": "", "language": "ja", "units": ["words"], "error": None}
    both = model | {"name": DEFAULT_MODEL, "default": True, "languages": ["ja", "en"]}
    one = model | {"name": "only", "default": False, "languages": ["ja"]}
    page.route("**/v1/models", lambda route: route.fulfill(json={"data": [both, one]}))
    unknown = {"id": 0, "text": "", "start": 0, "end": 1, "words": [], "rejected": True, "language": "und"}
    unknown |= {"confidence": 0, "voice": "pooled"}
    page.route(RECOGNIZE, lambda route: route.fulfill(body=ndjson([unknown], 1)))

    def query():
        with page.expect_request(RECOGNIZE) as sent:
            add(page, {"a.wav": encode(say(THANKS))})
        return httpx.URL(sent.value.url).params

    visit(page)
    assert "language" not in query()
    expect(paragraphs(page)).to_have_attribute("placeholder", "(another language)")
    expect(page.locator("#remark")).to_contain_text("a language that this model lacks")
    paragraphs(page).fill("Bonjour.")
    assert download(page, "text")[1] == "Bonjour.\n"
    page.click("#settings summary")
    page.get_by_label("Spoken language").select_option(label="English")
    page.reload()
    expect(page.locator("#in-force")).to_contain_text("· English")
    assert query()["language"] == "en"
    page.click("#settings summary")
    page.get_by_label("Model").select_option("only")
    expect(page.locator("#spoken")).to_be_hidden()
    assert "language" not in query()


def test_the_waveform_plays_a_phone_and_follows_the_colour_scheme(page, server):
    visit(page)
    add(page, {"hotel.wav": encode(say(HOTEL))})
    expect_state(page, "done")
    phone = recognised(server, say(HOTEL))["segments"][0]["words"][1]["phones"][-1]
    page.click("#timeline-panel summary")
    page.click("#waveform", position={"x": 120 * (phone["start"] + phone["end"]), "y": 135})
    page.wait_for_function("() => audio.played.length && audio.paused")
    assert page.evaluate("() => audio.played.start(0)") == pytest.approx(phone["start"], abs=0.02)

    has_light_labels = """() => {
      const { data } = waveform.getContext("2d").getImageData(0, 90, waveform.width, 60);
      return data.some((red, index) => index % 4 === 0 && red > 200);
    }"""
    assert not page.evaluate(has_light_labels)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(has_light_labels)


def test_files_dropped_while_the_server_wants_a_key_are_kept_for_another_try(page):
    def require_key(route):
        if route.request.headers.get("authorization") == "Bearer sesame":
            route.continue_()
        else:
            route.fulfill(status=401, json={"error": {"type": "unauthorized", "message": "no key"}})

    page.route("**/v1/**", require_key)
    page.goto("/")
    drop = """async () => {
      const dataTransfer = new DataTransfer();
      const sound = await (await fetch("page/sample.wav")).blob();
      for (const name of ["a.wav", "b.wav"]) dataTransfer.items.add(new File([sound], name));
      document.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    expect(page.locator("#notice")).to_contain_text("Enter a valid API key")
    page.evaluate(drop)
    expect(page.locator("#transcripts [data-state=failed]")).to_have_count(2)
    page.fill("#key", "sesame")
    page.press("#key", "Enter")
    page.click("#retry-failed")
    expect(page.locator("#transcripts [data-state=done]")).to_have_count(2)
    expect(page.locator("#transcripts li")).to_have_count(2)


def test_speakers_can_be_named_exchanged_and_added(page, server):
    samples = talk(HOTEL, THANKS)
    result = recognised(server, samples)
    segments = [each | {"speaker": str(each["id"] + 1)} for each in result["segments"]]
    page.route(RECOGNIZE, lambda route: route.fulfill(body=ndjson(segments, result["duration"])))
    visit(page)
    add(page, {"call.wav": encode(samples)})
    expect_state(page, "done")
    page.get_by_label("Speaker 1").fill("<i>客")
    assert plain(download(page, "text")[1]) == f"<i>客:{HOTEL}\nSpeaker2:{THANKS}\n"
    page.locator(".speaker").last.select_option(label="<i>客")
    assert plain(download(page, "text")[1]) == f"<i>客:{HOTEL}{THANKS}\n"
    page.locator(".speaker").first.select_option(label="Add one…")
    page.reload()
    page.get_by_label("Speaker 3").fill("受付")
    assert plain(download(page, "text")[1]) == f"受付:{HOTEL}\n<i>客:{THANKS}\n"


def test_dictation_loses_nothing_with_its_connection(page):
    connections = []

    def connect(socket):
        connections.append(socket)
        if len(connections) == 2:  # the server is still away
            socket.close()
        else:
            socket.connect_to_server()

    page.route_web_socket("**/v1/stream", connect)
    visit(page)
    page.click("#speak")
    expect(paragraphs(page)).to_have_count(1)
    connections[0].close()
    expect_state(page, "reconnecting")
    expect(paragraphs(page)).to_have_count(2)
    page.click("#stop")
    expect_state(page, "done")
    assert len(connections) == 3

    page.reload()
    expect(page.locator("#player")).to_be_visible()
    first, second = json.loads(download(page, "json")[1])["segments"]
    assert "ホテル" in first["text"]
    assert "ありがとう" in second["text"]
    assert 0.5 < second["start"] - first["end"] < 3


def test_the_api_reference_loads_nothing_from_elsewhere(page):
    page.goto("/docs")
    expect(page.get_by_text("/v1/format").first).to_be_visible()
