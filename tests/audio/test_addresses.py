"""What a source's words are taken for, and how an address is shown."""

import os
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from monitor.audio.live import device
from monitor.config import loading
from monitor.config.secrets import masked
from monitor.core.errors import UsageError
from monitor.station.source_kind import kind_of
from monitor.station.specs import source_specs

PASSWORDS = st.lists(st.sampled_from([*"XYZ789@:/?#&=;% ", "://", "/key="]), min_size=1, max_size=8).map("".join)
ADDRESSES = [
    "rtsp://admin:{}@host/a",
    "rtsp://admin:{}@host:554/a?b=c",
    "http://host/a?password={}",
    "http://host:1/a?user=me&pwd={}&b=c",
    "http://host?token={}",
    "rtsp://host:554/user=admin&password={}&channel=1",
    "rtsp://host/a;pw={}",
    "rtsp://host/password/{}",
    "http://admin:{0}@host/a?key={0}",
]
MISTYPED = [
    "admin:{}@host/a",
    "admin:{}@host/a.wav",
    "admin:{}@host/",
    "rtsp:/admin:{}@host/a",
    "rtsp:admin:{}@host/a",
    "rtsp//admin:{}@host/a",
    "rtps:/admin:{}@host/a",
    "rtps//admin:{}@host/a",
    "//admin:{}@host/a",
    "://admin:{}@host/a",
    " rtsp://admin:{}@host/a",
    "host/a?password={}",
]


def shows_a_password(text):
    return bool(set(text) & set("XYZ789"))


@settings(max_examples=1000)
@given(st.sampled_from(ADDRESSES + MISTYPED), PASSWORDS)
def test_no_part_of_a_password_is_shown(address, password):
    assert not shows_a_password(masked(address.format(password)))


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:p@ss@host:554/a?b=c", "rtsp://host:554/a"),
        ("http://host/a?password=p@PW", "http://host/a"),
        ("rtsp://host/user=me&password=PW", "rtsp://host/…"),
        ("rtsp://me:${file:/run/pw}@[::1]:${PORT}/trackID=1", "rtsp://[::1]:${PORT}/trackID=1"),
        ("rtsp://admin:PWhost/a", "rtsp://…"),
        ("${CAMERA}", "${CAMERA}"),
        ("--colour", "--colour"),
    ],
)
def test_the_rest_of_an_address_is_shown(address, shown):
    assert masked(address) == shown


@settings(max_examples=300)
@given(st.sampled_from(MISTYPED), PASSWORDS)
def test_a_mistyped_address_is_refused_unquoted(address, password):
    source = address.format("X" + password)
    with pytest.raises(UsageError, match="mistyped address") as refusal:
        kind_of(source)
    assert not shows_a_password(str(refusal.value))


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("USB Mic: Audio (hw:1,0)", "device"),
        ("sysdefault:CARD=Device", "device"),
        ("usb-1-1.2", "device"),
        ("device:a.wav", "device"),
        ("/mnt/me:card@2/", "folder"),
        ("take@2.wav", "file"),
        ("RTSP://host/a", "stream"),
        ("${CAMERA}", "stream"),
    ],
)
def test_other_words_are_taken_for_what_they_are(source, kind):
    assert kind_of(source) == kind


def test_a_named_pipe_is_a_pipe():
    os.mkfifo("live.wav")
    assert kind_of("live.wav") == "pipe"


def test_a_word_that_is_both_a_folder_and_a_device_must_be_spelt_out(monkeypatch):
    monkeypatch.setattr(device, "device_names", lambda: ["pulse", "USB Mic"])
    for name in ("pulse", "usb", "se"):
        Path(name).mkdir()
    for name in ("pulse", "usb"):
        with pytest.raises(UsageError, match=f'"device:{name}".*"./{name}"'):
            kind_of(name)
    assert kind_of("./pulse") == "folder"
    assert kind_of("device:pulse") == "device"
    assert kind_of("se") == "folder"


def test_a_folder_needs_no_portaudio(monkeypatch):
    Path("sounddevice.py").write_text("raise OSError")
    monkeypatch.syspath_prepend(Path.cwd())
    Path("pulse").mkdir()
    assert kind_of("pulse") == "folder"


@pytest.mark.parametrize(("source", "words"), [("pulse", '"device:pulse"'), ("admin:XYZ@host/", "mistyped")])
def test_the_settings_file_is_held_to_the_same(monkeypatch, source, words):
    monkeypatch.setattr(device, "device_names", lambda: ["pulse"])
    Path("etc/pulse").mkdir(parents=True)
    Path("etc/config.toml").write_text(f'[[sources]]\nsource = "./pulse"\n[[sources]]\nsource = "{source}"')
    config = loading.load(Path("etc/config.toml"))
    assert kind_of(config.sources[0].source) == "folder"
    with pytest.raises(UsageError, match=words):
        source_specs(config)
