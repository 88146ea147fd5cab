"""The preview page, in headless Chromium."""

import signal

import pytest
from media_kit import make, pattern
from preview_kit import Preview, eventually, open_chromium

MARKUP = "<img src=x onerror=alert(1)>"
INI = f"""; My look.
[filter.dim]            ; first
type = kernel
file = gain.cu
gain = 1        ; as it is

# Then the rest.
[filter.grayscale]

[filter.{MARKUP.replace("=", " ")}]
type = blur
"""
GAIN = f'PARAM(gain, 1, 0, 1, "{MARKUP}")\nPixel apply(Pixel p, Context c) {{ return {{p.rgb() * c.gain, p.a}}; }}\n'
HOME, ENTER, SELECT_ALL = "\ue011", "\ue007", "\ue009a\ue000"  # WebDriver's keys.


class Page:
    def __init__(self, chromium, preview: Preview):
        self.chromium = chromium
        self.preview = preview
        chromium.get(preview.address)
        eventually(lambda: self.mean("#after canvas") > 0 and chromium.find_elements("css selector", ".filter"))

    def __getitem__(self, selector: str):
        return self.chromium.find_element("css selector", selector)

    def control(self, label: str, kind: str):
        return self[f'{kind}[aria-label="{label}"]']

    def mean(self, selector: str) -> float:
        """Of a canvas's red, green and blue."""
        script = """const canvas = arguments[0];
            const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
            copy.drawImage(canvas, 0, 0);
            const {data} = copy.getImageData(0, 0, canvas.width, canvas.height);
            return data.reduce((sum, value, i) => sum + (i % 4 < 3 ? value : 0), 0) / (0.75 * data.length);"""
        return self.chromium.execute_script(script, self[selector])


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium, framefuse, tmp_path):
    (tmp_path / "look.ini").write_text(INI)
    (tmp_path / "gain.cu").write_text(GAIN)
    make(tmp_path / "in.mkv", pattern(seconds=2), "-c:v ffv1")
    chromium.get_log("browser")
    yield Page(chromium, Preview(framefuse, "look.ini", "-i", "in.mkv"))
    chromium.get("about:blank")


def test_the_picture_moves_and_the_figures_show(page):
    for canvas in ("#before canvas", "#after canvas", "#histogram"):
        seen = set()
        eventually(lambda canvas=canvas, seen=seen: seen.add(page.mean(canvas)) or len(seen) >= 4)
    eventually(lambda: page["#fps"].text.isdigit() and page["#latency"].text.endswith(" ms"))
    assert page["#drops"].text.isdigit()
    assert page["#seek"].is_displayed() and page["#seek"].is_enabled()
    assert page.chromium.get_log("browser") == []

    page.preview.process.send_signal(signal.SIGINT)
    assert page.preview.process.wait(60) == 0
    eventually(page["#ended"].is_displayed)


def test_a_slider_and_a_switch_change_the_picture_and_save_round_trips(page, framefuse, tmp_path):
    assert not page["#save"].is_enabled()
    page.control("dim gain", "[type=range]").send_keys(HOME)
    eventually(lambda: page.mean("#after canvas") < 2)
    assert page.mean("#before canvas") > 50
    page.control("dim enabled", "input").click()
    eventually(lambda: page.mean("#after canvas") > 50)
    page.control("grayscale weights", "select").send_keys("average")
    eventually(lambda: page.preview.values()["grayscale.weights"] == "average" and page["#save"].is_enabled())
    assert (tmp_path / "look.ini").read_text() == INI

    page["#save"].click()
    eventually(lambda: not page["#save"].is_enabled())
    wanted = INI.replace("gain = 1        ; as it is\n", "gain = 0        ; as it is\nenabled = no\n")
    assert (tmp_path / "look.ini").read_text() == wanted.replace("grayscale]\n", "grayscale]\nweights = average\n")
    assert Preview(framefuse, "look.ini", "-i", "in.mkv").values() == page.preview.values()


def test_a_refused_value_shows_its_error_and_goes_back(page):
    field = page.control("dim gain", "[type=number]")
    field.send_keys(SELECT_ALL, "7", ENTER)
    eventually(lambda: "gain must be a number from 0 to 1" in page["#refusal"].text)
    eventually(lambda: field.get_property("value") == "1")


def test_compile_errors_and_names_are_shown_as_text(page, tmp_path):
    (tmp_path / "gain.cu").write_text(GAIN.replace("c.gain, p.a}; }", f"c.gian, p.a}}; }} // {MARKUP}"))
    eventually(lambda: "gain.cu:2" in page["#reload-error"].text)
    assert MARKUP in page["#reload-error"].text
    assert MARKUP.replace("=", " ") in page["#filters"].text
    assert page[".knob:has([aria-label='dim gain'])"].get_property("title") == MARKUP
    assert page.chromium.find_elements("css selector", "main img, aside img") == []

    (tmp_path / "gain.cu").write_text("PARAM(fresh, 0.25, 0, 1)\n" + GAIN)
    eventually(lambda: not page["#reload-error"].is_displayed())
    eventually(lambda: page.chromium.find_elements("css selector", "[aria-label='dim fresh']"))
