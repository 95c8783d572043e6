from urllib.parse import quote

import pytest

from fuselab._viewer.actions import ACTIONS
from viewing import Viewer


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "diary.txt").write_text("private")
    return folder


@pytest.fixture(scope="module")
def empty(folder):
    with Viewer(folder) as running:
        yield running


def test_the_page_itself_is_let_in(empty):
    assert empty.host.startswith("127.0.0.1:")
    for path in "", "main.js", "api/state":
        assert empty.request("GET", empty.root + path, Origin=f"http://{empty.host}")[0] == 200


def test_the_token_is_needed(empty):
    for path in "/", "/api/state", f"{empty.root[:-2]}/api/state", f"/x{empty.root}api/state":
        assert empty.request("GET", path)[0] == 403


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.invalid"},
        {"Host": "127.0.0.1"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused(empty, headers):
    assert empty.request("GET", f"{empty.root}api/state", **headers)[0] == 403
    assert empty.request("POST", f"{empty.root}api/clear", "{}", **headers)[0] == 403


def test_every_action_is_guarded(empty):
    names = [action.__name__ for action in ACTIONS]
    assert "clear" in names
    for name in names:
        assert empty.request("POST", f"/api/{name}", "{}")[0] == 403
        foreign = {"Origin": "http://example.invalid"}
        assert empty.request("POST", f"{empty.root}api/{name}", "{}", **foreign)[0] == 403


def test_recent_work_is_named_only_by_the_lists_own_names(empty):
    (empty.home / "work").mkdir()
    for name in "..", ".", "", "../work":
        assert "no longer" in empty.post("delete_recent", id=name)["error"]
    assert (empty.home / "work").is_dir()


def test_no_other_file_is_served(empty, folder):
    diary = quote((folder / "diary.txt").as_posix())
    paths = ["diary.txt", "../guard.py", "%2e%2e/guard.py", "../" * 20 + diary, diary]
    for path in [*paths, "api/exports/diary.txt", "api/exports/..%2Fdiary.txt"]:
        assert empty.request("GET", empty.root + path)[0] == 404, path


@pytest.mark.parametrize(
    "name", ["..%2Fa.png", "..%5Ca.png", "C:a.png", "%2e%2e", "a%00.png", "a/../../b.png", "/a.png"]
)
def test_an_upload_is_a_plain_name(empty, name):
    assert empty.request("PUT", f"{empty.root}api/uploads/{name}", b"x")[0] in (400, 404, 405)
    assert "none of those files" in empty.run("open_drop")["error"]
