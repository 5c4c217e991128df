"""Reading a request with care: where it comes from, how large it is, and what its fields hold."""

import asyncio
import ipaddress
import json
from collections.abc import Collection, Mapping
from typing import Any

from starlette.requests import ClientDisconnect, Request

from poker_run.server import limits
from poker_run.server.errors import Refusal

# What a field may hold: any value of a type, a whole number in a range, or one of some words.
Kind = type[str] | type[bool] | Collection[str] | range


def address_of(request: Request) -> str:
    """The client's address as rate limits count it: one IPv6 subscriber owns a whole /64."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def refuse_other_sites(request: Request) -> None:
    """Browsers say where a request was made. A client that says nothing is not a browser."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        ours = site in ("same-origin", "none")
    else:
        ours = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not ours:
        raise Refusal(403, "cross-site", "Requests made by other sites are refused.")


async def read_fields(
    request: Request, required: Mapping[str, Kind], optional: Mapping[str, Kind] | None = None
) -> dict[str, Any]:
    """The request's JSON object, with exactly these fields. Optional ones may also be null."""
    fields = await _read_object(request)
    kinds = {**required, **(optional or {})}
    for name, value in fields.items():
        if name not in kinds:
            raise _bad(f"Unknown field {name[:40]!a}; expected {', '.join(kinds) or 'none'}.")
        if value is not None or name in required:
            _check(name, value, kinds[name])
    for name in required:
        if name not in fields:
            raise _bad(f"The field '{name}' is missing.")
    return fields


async def _read_object(request: Request) -> dict[str, Any]:
    # No HTML form can send this type, and no other site's script can without our consent.
    content_type = request.headers.get("content-type", "").partition(";")[0]
    if content_type.strip().lower() != "application/json":
        raise Refusal(415, "not-json", "Send the body with Content-Type: application/json.")
    try:
        body = await asyncio.wait_for(_read_body(request), limits.BODY_SECONDS)
    except (asyncio.TimeoutError, ClientDisconnect):
        raise Refusal(408, "too-slow", "The request's body did not arrive in time.") from None
    try:
        fields = json.loads(body or b"{}")
    except ValueError as error:
        raise _bad(f"The body is not JSON: {error}.") from None
    except RecursionError:
        raise _bad("The body is nested too deeply; send one flat JSON object.") from None
    if not isinstance(fields, dict):
        raise _bad("The body must be a JSON object.")
    return fields


async def _read_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.BODY_BYTES:
            raise Refusal(413, "too-large", f"A body may have {limits.BODY_BYTES} bytes at most.")
    return bytes(body)


def _check(name: str, value: object, kind: Kind) -> None:
    if isinstance(kind, range):
        fits = type(value) is int and value in kind
        wanted = f"a whole number from {kind.start} to {kind.stop - 1}"
    elif not isinstance(kind, type):
        fits, wanted = isinstance(value, str) and value in kind, f"one of {', '.join(kind)}"
    elif kind is bool:
        fits, wanted = isinstance(value, bool), "true or false"
    else:
        # JSON can spell half a surrogate pair, which can be neither stored nor hashed.
        fits = isinstance(value, str) and not any("\ud800" <= char <= "\udfff" for char in value)
        wanted = "text"
    if not fits:
        raise _bad(f"The field '{name}' must be {wanted}.")


def _bad(message: str) -> Refusal:
    return Refusal(400, "bad-request", message)
