"""Bad requests, and each limit exceeded."""

import socket
from contextlib import ExitStack

import pytest

from poker_run.server import limits
from poker_run.server.errors import Refusal
from poker_run.server.store import Store
from poker_run.server.streams import Streams
from tests.poker_server.support import Clock, eventually, refusal

JSON = {"Content-Type": "application/json"}
BAD_BODIES = [
    ("rooms", b"{", "not JSON"),
    ("rooms", b"\xff\x00\xfe", "not JSON"),
    ("rooms", b"[]", "JSON object"),
    ("rooms", b"[" * 4000, "The body is"),
    ("rooms", b'{"seats": 5}', "'seats' must be a whole number from 2 to 4"),
    ("rooms", b'{"seed": true}', "'seed'"),
    ("rooms", b'{"seed": 1.0}', "'seed'"),
    ("rooms", b'{"seed": NaN}', "'seed'"),
    ("rooms", b'{"seed": 4294967296}', "'seed'"),
    ("rooms", b'{"mode": ["race"]}', "'mode' must be one of race, rounds, draft"),
    ("rooms", b'{"\\ud800": 1}', "Unknown field"),
    ("sign-in", b'{"name": "Ada"}', "'password' is missing"),
    ("sign-in", b'{"name": null, "password": "x"}', "'name' must be text"),
    ("register", b'{"name": "Ben", "password": "12345678\\ud800"}', "'password' must be text"),
    ("rooms/ABCDE/ready", b'{"ready": 1}', "true or false"),
]


def test_bad_bodies_get_their_cause(site):
    ada = site.person("Ada")
    for route, body, cause in BAD_BODIES:
        response = ada.http.post(f"/api/{route}", content=body, headers=JSON)
        assert refusal(response) == (400, "bad-request")
        assert cause in response.json()["message"]
    assert refusal(ada.get("matches?before=" + "9" * 30)) == (400, "bad-request")
    assert refusal(ada.post("rooms/ABCDE/cheat")) == (404, "not-found")
    assert refusal(ada.get("nothing")) == (404, "not-found")
    assert refusal(ada.get("sign-out")) == (405, "method-not-allowed")


def test_the_game_is_served(site):
    page = site.person().http.get("/", follow_redirects=True)
    assert (page.url.path, "<title>Poker Run" in page.text) == ("/play/", True)
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert site.person().http.get("/play/%2e%2e/server/api.py").status_code == 404


def test_body_size_with_and_without_a_declared_length(site):
    ada = site.person("Ada")
    largest = b"{}".ljust(limits.BODY_BYTES)
    assert ada.http.post("/api/rooms", content=largest, headers=JSON).is_success
    for content in (largest + b" ", iter([largest, b" "])):
        response = ada.http.post("/api/rooms", content=content, headers=JSON)
        assert refusal(response) == (413, "too-large")


def test_a_body_that_never_comes(site, monkeypatch):
    monkeypatch.setattr(limits, "BODY_SECONDS", 0.01)
    with socket.create_connection(("127.0.0.1", site.port), timeout=30) as client:
        client.sendall(
            b"POST /api/sign-in HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            b"Content-Type: application/json\r\nContent-Length: 9\r\n\r\n"
        )
        assert client.recv(12) == b"HTTP/1.1 408"


def test_request_rate_is_per_account(site):
    ada, ben = site.person("Ada"), site.person("Ben")
    assert [ada.get("me").status_code for _ in range(201)] == [200] * 200 + [429]
    assert ben.get("me").is_success
    site.clock.now += 1
    assert [ada.get("me").status_code for _ in range(21)] == [200] * 20 + [429]


def test_rooms_per_account_and_in_all(site, monkeypatch):
    monkeypatch.setattr(limits, "ROOMS_IN_ALL", 6)
    ada, ben = site.person("Ada"), site.person("Ben")
    for _ in range(5):
        ada.create()
    code = ben.create()["code"]
    assert refusal(ada.post("rooms")) == (409, "too-many-rooms")
    assert refusal(ada.post(f"rooms/{code}/join")) == (409, "too-many-rooms")
    assert refusal(ben.post("rooms")) == (503, "server-full")
    ada.act("join")
    ada.act("leave")
    assert len(ada.join(code)["players"]) == 2


def test_new_rooms_and_guessed_codes(site):
    ada, ben = site.person("Ada"), site.person("Ben")
    for _ in range(30):
        ada.create()
        ada.act("leave")
    assert refusal(ada.post("rooms")) == (429, "too-fast")
    ben.create()
    assert [ben.get("rooms/00000").status_code for _ in range(61)] == [404] * 60 + [429]
    assert ben.view()["phase"] == "lobby"


def test_a_taken_code_is_not_given_out_again(site, monkeypatch):
    codes = iter(["AAAAA", "AAAAA", "BBBBB"])
    monkeypatch.setattr("poker_run.server.hall._random_code", codes.__next__)
    ada = site.person("Ada")
    assert [ada.create()["code"] for _ in range(2)] == ["AAAAA", "BBBBB"]


def test_streams_per_account_are_freed_when_pages_go(site):
    ada = site.person("Ada")
    code = ada.create()["code"]
    with ExitStack() as pages:
        for _ in range(10):
            pages.enter_context(ada.events())
        assert refusal(ada.get(f"rooms/{code}/events")) == (429, "too-many-streams")
    eventually(lambda: not site.server.hall.streams.all())
    assert ada.wait_for(lambda view: True)["code"] == code


def test_a_reader_that_falls_behind_is_cut_off():
    streams = Streams()
    stream = streams.open("ABCDE", 1, "token")
    for _ in range(limits.STREAM_BACKLOG):
        streams.send(stream, "ping", {})
    assert streams.all() == [stream]
    streams.send(stream, "ping", {})
    assert streams.all() == []


def test_the_limiter_forgets_its_oldest_keys(monkeypatch):
    monkeypatch.setattr(limits, "TRACKED_KEYS", 2)
    once, limiter = limits.Rate("tries", 1, 60), limits.Limiter(Clock())
    for key in "abca":
        limiter.spend((once, key))
    with pytest.raises(Refusal, match="Try again in 60 s"):
        limiter.spend((once, "c"))


def test_history_comes_in_pages(database):
    database.execute("INSERT INTO accounts VALUES (1, 'Ada', 'ada', '')")
    store = Store(database)
    for number in range(21):
        store.finish_room("ABCDE", "{}", {}, {1: 1 + number % 3})
    first = store.history(1)
    assert (first["played"], first["won"], first["more"]) == (21, 7, True)
    assert [match["id"] for match in first["matches"]] == list(range(21, 1, -1))
    assert store.history(1, before=2) == {**first, "matches": [{"id": 1}], "more": False}
