"""The console's pages in Chromium, on a real station. One browser serves them all."""

import re
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from selenium.webdriver import Keys

from monitor.bore import processor
from monitor.bore.events import Phase
from monitor.emotion import listening
from monitor.outputs.river_view import BoreView, Forecast, PlaceView, RiverView, Waypoint
from monitor.pipeline.update import Health
from monitor.station import station
from monitor.store import clipfiles
from tests.face import scores
from tests.servers import Receiver, need
from tests.store.rows import STORE, bore, bore_alert, store
from tests.support import noise, wait_for
from tests.web.browser import DESK, Browser, Relay
from tests.web.rig import gap, pad, running

pytestmark = pytest.mark.slow

MARKUP = "<img src=x>李 {by}"
ZONE = "Asia/Shanghai"
BORE = "b0" * 6
MORNING = datetime(2025, 3, 21, 9, 30, tzinfo=ZoneInfo(ZONE)).timestamp()
PASSWORDS = {"password": "the chief's word", "view_password": "a+visitor's-word"}


@pytest.fixture(scope="module")
def chromium():
    need("chromium", "chromedriver")
    with closing(Browser()) as browser:
        yield browser


@pytest.fixture
def browser(chromium, monkeypatch):
    monkeypatch.setattr(station, "BLOCKED_S", 3600)  # the rig's source gives no audio
    yield chromium
    chromium.driver.get("about:blank")
    assert chromium.faults() == []


def hear(rig, record, phase=Phase.QUIET, **fields):
    """A record, and with it a bore reading in this phase. Returns its event."""
    reading = processor.Reading(record["start_s"], 0.25, 0.6, phase, None)
    return rig.hear(record, readings=[reading], **fields)


def speak(rig, speaker, start_s, **fields):
    speech = {"speaker": speaker, "speech_start_s": start_s, "speech_end_s": start_s + 2}
    record = pad(start_s) | speech | fields
    rig.hear(record, readings=[listening.Reading(start_s + 2, [record])])


def fits(browser):
    return browser.run("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_an_alert_fills_the_screen_sounds_and_stays_acknowledged_over_a_restart(browser):
    with Receiver() as receiver:
        settings = {"hooks": [{"webhook": f"http://{receiver.address}"}]}
        with running(**settings) as rig:
            browser.open(rig.port)
            browser.sees(".hero", "Not ready yet")
            hear(rig, gap(1))
            browser.sees(".hero", "No bore heard A bore may still come")
            assert "0.25" in browser.sees(".source", "alert at 0.60")
            hear(rig, gap(2), health=Health("masked", "Heavy rain"))
            browser.sees(".hero", "Too noisy to hear bank A bore may come without a warning")

            alert = bore_alert() | {"expected": True, "predicted": "2020-01-01T00:00:00+00:00"}
            event = hear(rig, alert, Phase.APPROACHING, open_event="bore")
            browser.sees("#alarm", "Bore approaching bank Leave the riverbank now")
            assert browser.element("#alarm").rect == {"x": 0, "y": 0, "width": 390, "height": 844}
            browser.driver.switch_to.active_element.send_keys(Keys.TAB)
            browser.until("sound.dataset.state === 'on' && sound.dataset.playing === 'alert'")
            browser.driver.switch_to.active_element.send_keys(MARKUP, Keys.ENTER)
            heard_at = rig.stored(event)["time"][11:16]
            browser.sees("#alerts", f"heard at {heard_at}. Acknowledged by {MARKUP} at")
            browser.until("!alarm.open && sound.dataset.playing === ''")
            assert "Bore approaching" in browser.text(".hero")
            assert wait_for(lambda: receiver.alerts("acknowledged"))[0]["by"] == MARKUP

        assert f"A bore was heard at bank at {heard_at}. Leave" in browser.sees(".hero", "Station lost")
        assert "Unknown" in browser.text(".source")
        assert browser.driver.title == "Station lost – hut"
        with running(web={"port": rig.port}, **settings):
            browser.sees(".hero", "Bore heard bank Leave the riverbank now")  # and its microphone has not started
            assert MARKUP in browser.text("#alerts")
            assert browser.text("#alarm") == ""
            browser.click("#alerts a")
            browser.sees("#event-words", f"Acknowledged by {MARKUP}")


def test_a_silent_or_choked_link_a_sleep_or_a_fault_is_never_shown_as_no_bore(browser):
    with running() as rig, Relay(rig.port) as relay:
        hear(rig, gap(1))
        browser.open(relay.port)
        browser.sees(".hero", "No bore heard")
        relay.is_passing.clear()
        browser.sees(".hero", "Station lost")
        assert not re.search("No bore heard|Listening|0.25", browser.text("body"))
        assert browser.text("#announcer").startswith("Station lost")
        relay.is_passing.set()
        browser.sees(".hero", "No bore heard")

        shown = browser.sleep_and_wake()
        assert re.search(r"No news since \S+ \(10\smin", shown)
        assert "No bore heard" not in shown
        browser.sees(".hero", "No bore heard")

        hear(rig, bore_alert() | {"time": 0})  # which no station sends, and the page cannot draw
        browser.sees("#failed", "This page has failed")
        assert "No bore heard" not in browser.text("body")
        hear(rig, bore_alert(200) | {"time": "2020-01-01T00:00:00+00:00"})
        browser.click("#alarm-hide")
        browser.sees(".hero", "No bore heard")
        assert browser.faults()

        rig.console._live._began += 20  # statuses go on coming, but each as if it had been 20 seconds on its way
        assert re.search(r"No news since \S+ \(\d\d s\)", browser.sees(".hero", "Station lost"))
        browser.until("sound.dataset.playing === 'lost'")


def test_the_river_counts_down_by_the_station_s_clock_in_each_language(browser):
    now = time.time()
    arrival = now + 2 * 3600 + 30 * 60 + 55
    places = (
        PlaceView("bank", 0, "listening", passed=now - 60),
        PlaceView(MARKUP, 14, forecasts=(Forecast("b", arrival, arrival - 300, arrival + 300, "bank", False),)),
        PlaceView("Weir", 20, "unknown"),
    )
    front = BoreView("b", False, (Waypoint(now - 9055, 0), Waypoint(arrival, 14)))
    with running(site={"timezone": ZONE}) as rig:
        rig.station.show_river(lambda: RiverView(time.time(), places, (front,)))
        browser.open(rig.port)
        browser.sees("#link", "Live")
        browser.run("phone.clockMs -= 5 * 3600_000")
        hear(rig, gap(1))
        browser.sees(".source", "0.25")
        assert f"Bore on its way {MARKUP} 2 h 30 min Leave the riverbank well before" in browser.text(".hero")
        assert f"{datetime.fromtimestamp(arrival, ZoneInfo(ZONE)):%H:%M} (" in browser.text(".river")
        assert "Front at about km 7.0" in browser.text("#river")
        assert "Not being watched · Weir" in browser.text("#headline")
        browser.resize((320, 640))
        browser.click("#settings-open")
        for language, words in (("zh", "2 小时 30 分 请在"), ("fr", "2 h 30 min Quittez la berge")):
            browser.choose("#language", language)
            browser.sees(".hero", words)
            assert browser.run("return document.documentElement.lang").startswith(language)
            assert fits(browser)


def test_a_last_call_fills_the_screen_of_those_at_its_place(browser):
    now = time.time()
    near = (Forecast("b", now + 400, now + 250, now + 600, "Mouth", False),)
    places = (PlaceView("bank", 3, "listening", forecasts=near), PlaceView("Town", 4, forecasts=near))
    with running() as rig:
        rig.station.show_river(lambda: RiverView(time.time(), places))
        browser.open(rig.port)
        assert re.search(r"Town \d min .*Leave the riverbank now", browser.sees("#alarm", "Bore on its way"))
        browser.until("sound.dataset.playing === 'alert'")
        browser.type("#alarm input", "Li" + Keys.ENTER)
        browser.sees("#alerts", "Acknowledged by")
        assert browser.text("#alarm") == ""
        browser.click("#settings-open")
        browser.choose("#place", "bank")
        browser.sees("#alarm", "Bore on its way bank")


def test_events_are_filtered_heard_marked_added_and_downloaded(browser):
    store(BORE, bore(), MORNING)
    store("a1" * 6, gap(1) | {"source": "weir"}, MORNING + 86400)
    clipfiles.write(clipfiles.path_for(STORE, MORNING - 1, BORE), noise(3))
    with running(site={"timezone": ZONE}) as rig:
        browser.open(rig.port, f"#/events/{BORE}", DESK)
        browser.sees("#event-words", "21 Mar 2025 09:30:00")
        browser.until("document.getElementById('clip-picture').naturalWidth > 0")
        browser.click("#clip-picture")
        browser.until("document.getElementById('clip-player').currentTime > 1.5")
        browser.type("#mark-form textarea", MARKUP)
        browser.click("#mark-form [value=wrong]")
        browser.sees("#events-list", f"{MARKUP} Wrong")
        marked = rig.stored(BORE)
        assert (marked["verdict"], marked["note"]) == ("wrong", MARKUP)

        assert "weir" in browser.text("#events-list")
        browser.choose("#filters [name=verdict]", "wrong")
        wait_for(lambda: "weir" not in browser.text("#events-list"))
        address = browser.element("#download-csv").get_dom_attribute("href")
        _, row = rig.get(f"/{address}").body.decode().splitlines()
        assert BORE in row

        browser.choose("#filters [name=verdict]", "missed")
        browser.sees("#events-outcome", "No event matches")
        browser.click("#missed-open")
        browser.run("document.querySelector('#missed [name=time]').value = '2025-03-20T21:05'")
        browser.click("#missed .primary")
        browser.sees("#events-list", "21:05:00 · bank Missed")
        [added] = rig.get("/api/events?verdict=missed").json()["events"]
        assert added["time"] == "2025-03-20T21:05:00.000+08:00"
        browser.click("#mark-form [value=remove]")
        browser.click("#confirm-yes")
        browser.sees("#events-outcome", "No event matches")


def test_a_viewer_must_log_in_again_to_acknowledge_or_to_test_a_hook(browser):
    Path("tides.csv").write_text("time\n2020-01-01 10:00\n2120-01-01 10:00\n")
    with Receiver() as receiver:
        hooks = [{"name": MARKUP, "webhook": f"http://{receiver.address}"}]
        with running(web=PASSWORDS, hooks=hooks, bore={"tides": "tides.csv"}) as rig:
            browser.open(rig.port, "#/station")
            browser.type("#login input", "a guess" + Keys.ENTER)
            browser.sees("#login output", "password")
            browser.element("#login input").clear()
            browser.type("#login input", PASSWORDS["view_password"] + Keys.ENTER)
            assert "1 Jan 2120 10:00" in browser.sees("#tides", "tides.csv")
            assert MARKUP in browser.text("#hooks")
            assert browser.text("#hooks button") == ""
            assert fits(browser)

            hear(rig, bore_alert(), Phase.APPROACHING, open_event="bore")
            browser.click("#alarm-login")
            browser.type("#login input", PASSWORDS["password"] + Keys.ENTER)
            browser.sees("#alarm-form", "Acknowledge")
            browser.click("#alarm-hide")
            browser.sees("#banner", "Bore approaching")

            browser.click("#hooks button")
            browser.sees("#confirm", "may sound a siren")
            browser.driver.switch_to.active_element.send_keys(Keys.ENTER)  # which is on Cancel
            browser.click("#hooks button")
            assert receiver.alerts("test") == []
            browser.click("#confirm-yes")
            browser.sees("#hooks output", "It worked")
            assert len(receiver.alerts("test")) == 1
            assert receiver.alerts("acknowledged") == []


def test_speech_and_its_overlay_show_each_speaker(browser):
    with running("emotion", web=PASSWORDS) as rig:
        browser.open(rig.port, f"overlay#key={PASSWORDS['view_password']}&lang=fr", DESK)
        wait_for(lambda: rig.console._live.viewers)
        speak(rig, "speaker 1", 0)
        browser.sees(".speaker", "Locuteur 1 Parle Colère 100 % Plaisir −0,50")
        assert browser.run("return getComputedStyle(document.body).backgroundColor") == "rgba(0, 0, 0, 0)"

        browser.open(rig.port, "#/speech")
        browser.sees(".voices", "Nobody has spoken yet")  # these settings keep no scores
        speak(rig, "speaker 1", 10)
        speak(rig, "speaker 1", 11, pleasure=-0.3)
        speak(rig, MARKUP, 14, unsure=True)
        speak(rig, "speaker 1", 17, pleasure=-0.1)
        first_row = "Speaker 1 5 s 71% 2 Angry −0.30 +0.70 +0.40"
        assert f"{MARKUP} 2 s 29% 1 Unsure" in browser.sees(".summary tbody", first_row)
        assert browser.run("return document.querySelectorAll('.plane .marker').length") == 2
        assert fits(browser)

        shown = browser.sleep_and_wake()
        assert "Station lost" in shown
        assert "Speaking" not in shown
        browser.sees("#link", "Live")
        speak(rig, MARKUP, 30)
        browser.sees(".summary tbody", "Speaker 1 5 s 56%")


def test_faces_and_their_overlay_show_the_fused_track_and_a_cameras_health(browser):
    def see(number, *records):
        update = scores.picture(number, *records)
        rig.hear(scores.face(number) | {"source": "bank"}, readings=update.readings)

    with running(info=scores.WITH_VOICE._replace(name="bank")) as rig:
        browser.open(rig.port, "#/faces")
        wait_for(lambda: rig.console._live.viewers)
        see(0, scores.face(0), scores.fused(0))
        browser.sees(".speaker", "Face in view From voice and face Pleasure +0.50 Arousal +0.31 Dominance +0.40")
        assert browser.run("return document.querySelectorAll('.plane .marker').length") == 3
        see(1, scores.fused(1, "voice"))
        browser.sees(".speaker", "No face in view From the voice alone")
        see(50)
        browser.sees("#cameras", "Watching")
        browser.sees(".speaker", "Nobody is speaking Pleasure – Arousal –")
        assert "Faces" in browser.text("nav")
        assert fits(browser)

        browser.open(rig.port, "overlay#lang=fr", DESK)
        browser.sees(".speaker", "Aucun visage en vue")
        rig.hear(gap(11), health=scores.BLACK)
        browser.sees(".notice", "image · bank")
