import pytest

from poker_run.server import limits
from poker_run.server.accounts import SESSION_SECONDS
from tests.poker_server.support import PASSWORD, only, refusal


def sign_in(person, name="Ada", password=PASSWORD, address="192.0.2.1"):
    """The address is only a header, as a proxy on the same host would set it."""
    body = {"name": name, "password": password}
    return person.http.post("/api/sign-in", json=body, headers={"X-Forwarded-For": address})


def test_register_sign_out_and_sign_in(site):
    ada = site.person("Ada")
    assert ada.get("me").json() == {"name": "Ada", "rooms": []}
    stolen = dict(ada.http.cookies)
    ada.post("sign-out")
    assert not ada.http.cookies
    ada.http.cookies = stolen
    assert ada.get("me").json()["name"] is None
    assert refusal(ada.post("rooms")) == (401, "signed-out")
    assert refusal(sign_in(ada, password="wrong horse")) == (401, "wrong-password")
    assert refusal(sign_in(ada, name="Nobody")) == (401, "wrong-password")
    assert sign_in(ada, name=" aDA ").json()["name"] == "Ada"


def test_names_and_passwords(site):
    person = site.person("Zo\u00eb")
    for name in ("ZO\u00cb", "Zoe\u0308", "\uff3ao\u00eb"):
        assert refusal(person.post("register", name=name, password=PASSWORD)) == (409, "name-taken")
    invisible = ("Zo\u00eb\u034f", "Zo\u00eb\ufe0f", "\u3164\u3164", "a\uffa0")
    for name in (
        *invisible,
        "",
        "x",
        "x" * 21,
        "<b>x</b>",
        "Hard Bot",
        "a\nb",
        "a\u202eb",
        "_a",
        "a'--",
    ):
        assert refusal(person.post("register", name=name, password=PASSWORD)) == (400, "bad-name")
    for password in ("x" * 7, "x" * 201):
        response = person.post("register", name="Ben", password=password)
        assert refusal(response) == (400, "bad-password")


def test_the_cookie_is_guarded_and_no_secret_is_stored(site):
    ada = site.person("Ada")
    plain = sign_in(ada).headers["set-cookie"].lower()
    assert "httponly" in plain and "samesite=strict" in plain and "secure" not in plain
    stored = b"".join(path.read_bytes() for path in site.db.parent.glob("rooms.db*"))
    assert b"$argon2id$" in stored
    assert not any(secret.encode() in stored for secret in (PASSWORD, *ada.http.cookies.values()))
    body = {"name": "Ada", "password": PASSWORD}
    proxied = ada.http.post("/api/sign-in", json=body, headers={"X-Forwarded-Proto": "https"})
    assert "secure" in proxied.headers["set-cookie"].lower()


def test_requests_from_other_sites_are_refused(site):
    ada = site.person("Ada")
    for headers in (
        {"Origin": "https://other.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Origin": site.url},
    ):
        for route in ("rooms", "sign-out", "sign-in", "register"):
            response = ada.http.post(f"/api/{route}", json={}, headers=headers)
            assert refusal(response) == (403, "cross-site")
    assert refusal(ada.http.post("/api/rooms", data={"mode": "race"})) == (415, "not-json")
    assert ada.get("me").json() == {"name": "Ada", "rooms": []}
    assert ada.http.post("/api/rooms", json={}, headers={"Origin": site.url}).is_success


def test_failed_sign_ins_are_limited_without_locking_the_owner_out(site):
    ada = site.person("Ada")
    assert all(sign_in(ada).is_success for _ in range(8))
    assert [sign_in(ada, password="guess").status_code for _ in range(6)] == [401] * 5 + [429]
    assert sign_in(ada).headers["retry-after"] == "60"
    assert sign_in(ada, address="192.0.2.2").is_success
    site.clock.now += 60
    assert sign_in(ada).is_success


@pytest.mark.parametrize(
    ("allowed", "attempt"),
    [
        (30, lambda n: {"name": f"name{n}"}),
        (30, lambda n: {"name": f"name{n}", "address": f"2001:db8::{n + 1}"}),
        (100, lambda n: {"address": f"192.0.2.{n}"}),
    ],
    ids=["one address", "one IPv6 network", "one name"],
)
def test_guessing_is_limited_by_address_and_by_name(site, allowed, attempt):
    person = site.person()
    statuses = [sign_in(person, **attempt(n)).status_code for n in range(allowed + 1)]
    assert statuses == [401] * allowed + [429]


def test_registrations_are_limited(site):
    person = site.person()
    answers = [person.post("register", name=f"name{n}", password=PASSWORD) for n in range(31)]
    assert [answer.status_code for answer in answers] == [200] * 30 + [429]


def test_the_oldest_session_goes_first_and_all_expire(site, monkeypatch):
    monkeypatch.setattr("poker_run.server.api.PING_SECONDS", 0.01)
    first, other = site.person("Ada"), site.person()
    for _ in range(limits.SESSIONS_PER_ACCOUNT):
        assert first.get("me").json()["name"] == "Ada"
        sign_in(other)
    assert first.get("me").json()["name"] is None
    site.server.hall.tick = lambda: None  # Or the room would expire before the session does.
    other.create()
    with other.events() as events:
        assert next(only("ping", events)) == {}
        site.clock.now += SESSION_SECONDS
        assert next(only("closed", events))["error"] == "signed-out"


def test_signing_out_closes_only_that_devices_stream(site):
    laptop, phone = site.person("Ada"), site.person()
    sign_in(phone)
    phone.join(laptop.create()["code"])
    with laptop.events() as closing, phone.events() as staying:
        laptop.post("sign-out")
        assert [data["error"] for data in only("closed", closing)] == ["signed-out"]
        phone.act("add-bot", level="easy")
        assert any(len(view["players"]) == 2 for view in only("room", staying))
