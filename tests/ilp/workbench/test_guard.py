"""The guard of a real server, without a browser."""

import socket
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import pytest

import ilp
from ilp.workbench.guard import Keys
from prolog.errors import SortalError

UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c29ydGFsIHdvcmtiZW5jaA==",
}
SOCKET = "_nicegui_ws/socket.io/?EIO=4&transport="


@pytest.fixture(scope="module")
def get(server):
    def request(path, **headers):
        connection = HTTPConnection(urlsplit(server.address).netloc, timeout=120)
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        connection.close()
        return response

    return request


@pytest.fixture(scope="module")
def welcome(server, get):
    return get(f"/?{urlsplit(server.address).query}")


@pytest.fixture(scope="module")
def home(welcome):
    return welcome.headers["Location"]


@pytest.fixture(scope="module")
def cookie(welcome):
    return welcome.headers["Set-Cookie"].partition(";")[0]


def test_the_token_buys_a_cookie_that_no_other_port_is_sent(server, get, welcome, home, cookie):
    [morsel] = SimpleCookie(welcome.headers["Set-Cookie"]).values()
    assert morsel["httponly"] and morsel["samesite"]
    assert f"{morsel['path']}/" == home and len(home) > 16
    assert morsel.value not in server.address and "token" not in home
    assert get(home, Cookie=cookie).status == 200


@pytest.mark.parametrize("path", ["", "rules", "favicon.ico", f"{SOCKET}polling", "nothing"])
def test_nothing_is_served_without_the_token(get, home, cookie, path):
    assert get(f"/{path}").status == 401
    assert get(f"/{path}", Cookie=cookie).status == 401
    assert get(home + path).status == 401
    assert get(home + path, Cookie=cookie + "x").status == 401


@pytest.mark.parametrize("token", ["", "wrong", "%C3%A9", "%FF"])
def test_a_wrong_token_gives_nothing_away(get, token):
    response = get(f"/?token={token}")
    assert response.status == 401
    assert not {"location", "set-cookie"}.intersection(map(str.lower, response.headers))


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "other.test:{port}"),
        ("Host", "127.0.0.1.other.test:{port}"),
        ("Host", "127.0.0.1:1"),
        ("Origin", "http://other.test"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, get, home, cookie, header, value):
    address = urlsplit(server.address)
    foreign = {header: value.format(port=address.port), "Cookie": cookie}
    assert get(f"/?{address.query}", **foreign).status == 403
    assert get(home, **foreign).status == 403
    assert get(f"{home}{SOCKET}websocket", **UPGRADE, **foreign).status == 403


def test_the_websocket_needs_the_cookie(server, get, home, cookie):
    path, own = f"{home}{SOCKET}websocket", {**UPGRADE, "Origin": server.origin}
    assert get(path, **own).status == 403
    assert get(path, **own, Cookie=cookie).status == 101


def test_pages_cannot_be_framed_or_reach_other_hosts(get, home, cookie):
    headers = get(home, Cookie=cookie).headers
    policy = headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in policy and "default-src 'self'" in policy
    assert "http" not in policy and "*" not in policy
    assert headers["Referrer-Policy"] == "same-origin"


def test_the_address_for_a_command_line_works_once():
    keys = Keys(8000)
    ticket = keys.single_use_address().partition("token=")[2]
    assert [keys.admits(ticket), keys.admits(ticket)] == [True, False]
    assert keys.admits(keys.token) and keys.admits(keys.token)


def test_it_listens_on_loopback_and_names_a_port_that_is_taken(tmp_path, monkeypatch):
    create, asked = socket.create_server, []
    with create(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(socket, "create_server", lambda at: asked.append(at) or create(at))
        with pytest.raises(SortalError, match=r"cannot listen on port \d+: .*--port"):
            ilp.serve(tmp_path, port=taken.getsockname()[1])
        assert asked == [taken.getsockname()]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(SortalError, match="nothing: there is no such folder"):
        ilp.serve(tmp_path / "nothing")
