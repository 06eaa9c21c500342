"""The page, in headless Chromium."""

import shlex
import signal
import tomllib
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from footage import demo_images, read_lines, write_video
from playwright.sync_api import expect
from programs import chromium, eventually, mjpeg_camera, preview_address, run, running, web_server

DESKTOP = {"viewport": {"width": 1200, "height": 750}}
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
MEAN_BLUE = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.reduce((sum, value, n) => sum + (n % 4 == 2) * value, 0) * 4 / data.length;
}"""
expect.set_options(timeout=40_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens an address. The page may report no error, and load nothing from elsewhere."""
    pages, faults = [], []

    def visit(address, device=DESKTOP):
        page = browser.new_page(**device, permissions=["clipboard-read"])
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        page.wait_for_selector("article:not(.blank)", timeout=60_000)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def two_fish():
    """The address of a run's preview. Its results go to out.jsonl."""
    images = [image[::2, ::2] for image in demo_images()[140:142]]
    with (
        web_server(mjpeg_camera(images)) as host,
        running(f"http://{host}/", "--preview", 0, "--jsonl", "out.jsonl") as process,
    ):
        yield preview_address(process)


def middles():
    """Of the latest objects, in fractions of the frame."""
    line = read_lines("out.jsonl")[-1]
    boxes = [found["box"] for found in line["objects"]]
    return [((a + c) / 2 / line["width"], (b + d) / 2 / line["height"]) for a, b, c, d in boxes]


def on_screen(page, x, y):
    area = page.locator("canvas").bounding_box()
    return {"x": area["x"] + x * area["width"], "y": area["y"] + y * area["height"]}


def drag(page, start, end):
    page.mouse.move(**on_screen(page, *start))
    page.mouse.down()
    page.mouse.move(**on_screen(page, *end), steps=3)
    page.mouse.up()


def test_the_picture_changes_and_a_click_follows(visit, two_fish):
    page = visit(two_fish)
    canvas, pictures = page.locator("canvas"), set()
    eventually(lambda: pictures.add(canvas.evaluate("c => c.toDataURL()")) or len(pictures) > 1)
    expect(page.locator(".rate")).to_contain_text("fps")
    expect(page.locator(".latency")).to_contain_text("ms")
    expect(page.locator(".outputs li")).to_contain_text("out.jsonlwriting")

    blue = canvas.evaluate(MEAN_BLUE)
    page.get_by_label("Heat").check()
    eventually(lambda: abs(canvas.evaluate(MEAN_BLUE) - blue) > 10)
    for switch in page.locator("#views input").all():
        switch.check()

    _, second = eventually(lambda: len(found := middles()) == 2 and found)
    page.mouse.click(**on_screen(page, *second))
    expect(page.locator(".following")).to_contain_text("following #")
    eventually(lambda: middles()[0] == pytest.approx(second, abs=0.05))


def test_a_zone_acts_and_can_be_copied_and_removed(visit, two_fish):
    page = visit(two_fish)
    eventually(lambda: any(x < 0.55 for x, _ in middles()))
    drag(page, (0.55, 0.1), (-0.01, 1.01))
    eventually(lambda: all(x > 0.55 for x, _ in middles()))
    page.get_by_label("Protect").check()
    drag(page, (0.7, 0.7), (0.9, 0.9))
    expect(page.locator(".zones li")).to_have_count(2)

    page.get_by_role("button", name="Copy as TOML").click()
    focus = tomllib.loads(page.evaluate("navigator.clipboard.readText()"))["focus"]
    assert focus == {"ignore": ["0%,10%,55%,100%"], "protect": ["70%,70%,90%,90%"]}
    page.get_by_role("button", name="Copy as options").click()
    options = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    settings = tomllib.loads(run(*options, "--list-settings").stdout)
    assert settings["focus"] == focus | {"follow": []}

    page.get_by_label("Remove this zone").first.click()
    expect(page.locator(".area")).to_have_text(["protect"])
    eventually(lambda: any(x < 0.55 for x, _ in middles()))


def test_a_finger_follows_and_draws_on_a_phone(visit, two_fish):
    page = visit(two_fish, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.touchscreen.tap(**on_screen(page, *eventually(middles)[0]))
    expect(page.locator(".following")).to_contain_text("following #")
    page.get_by_label("Protect").tap()
    finger = page.context.new_cdp_session(page)
    for kind, at in (
        ("touchStart", [0.2]),
        ("touchMove", [0.4]),
        ("touchMove", [0.6]),
        ("touchEnd", []),
    ):
        points = [on_screen(page, each, each) for each in at]
        finger.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    expect(page.locator(".zones li")).to_contain_text("protect20%,20%,60%,60%")


def test_every_source_is_shown_and_names_stay_text(visit):
    images = [image[::4, ::4] for image in demo_images()[:5]]
    name = "<img src=x onerror=alert(1)>.mp4"
    write_video(name, images)
    with web_server(mjpeg_camera(images)) as host:
        cameras = [f"http://{host}/{path}?key=sesame" for path in ("a", "absent", "b")]
        with running(name, *cameras, "--preview", 0, "--jobs", 1) as process:
            page = visit(preview_address(process), {"viewport": {"width": 1200, "height": 1400}})
            states = {name: "finished"} | {
                f"http://{host}/… #{n}": state
                for n, state in enumerate(["live", "failed", "live"], 1)
            }
            for title, state in states.items():
                card = page.locator("article", has_text=title)
                expect(card.locator(".title")).to_have_text(title + state)
            expect(page.locator("article:not(.blank)")).to_have_count(3)
            assert not page.locator("main img").count() and "sesame" not in page.content()
            process.terminate()
            expect(page.locator("#banner")).to_have_text("The run has ended.")
            assert process.communicate()[0] == ""


def test_a_frozen_server_is_noticed_and_the_page_recovers(visit):
    with (
        web_server(mjpeg_camera(demo_images()[:5])) as host,
        running(f"http://{host}/", "--preview", 0) as process,
    ):
        page = visit(preview_address(process))
        process.send_signal(signal.SIGSTOP)
        expect(page.locator("#banner")).to_contain_text("does not answer")
        canvas = page.locator("canvas")
        frozen = canvas.evaluate("c => c.toDataURL()")
        process.send_signal(signal.SIGCONT)
        expect(page.locator("#banner")).to_be_hidden()
        eventually(lambda: canvas.evaluate("c => c.toDataURL()") != frozen)


def test_another_sites_page_gets_nothing_even_with_the_token(browser, two_fish):
    attempts = """address => Promise.all([
        fetch(address + "main.js", { mode: "no-cors" }).then(() => "read", () => "refused"),
        new Promise(resolve => {
            const socket = new WebSocket(address.replace("http", "ws") + "socket");
            socket.onmessage = () => resolve("steered");
            socket.onerror = () => resolve("refused");
        }),
    ])"""
    Path("index.html").write_text(f'<iframe src="{two_fish}"></iframe><a href="{two_fish}">go</a>')
    with web_server(SimpleHTTPRequestHandler) as host, browser.new_page() as page:
        page.goto(f"http://{host}/")
        assert page.evaluate(attempts, two_fish) == ["refused", "refused"]
        assert not page.frames[1].locator("#views").count()
        page.get_by_text("go").click()
        expect(page.locator(".title .state")).to_have_text("live")
