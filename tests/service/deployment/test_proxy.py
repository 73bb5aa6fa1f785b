"""The API and the console behind nginx and TLS, configured as the deployment page has it."""

import socket
import ssl
import subprocess

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.console.browsing import sign_in
from tests.service.deployment.programs import documented, program
from tests.service.running import ADMIN_KEY, LOANS, PATIENCE, ROLES, free_port, serving, until

pytestmark = pytest.mark.slow

CERTIFICATE = (
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=stolp -addext subjectAltName=IP:127.0.0.1"
    " -keyout key.pem -out certificate.pem"
)
HEADER, *ROWS = LOANS.splitlines(keepends=True)
LARGE = HEADER + b"".join(ROWS * 200)  # nginx stops at 1 MiB unless it is told otherwise


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """An admin's client of the proxy."""
    folder, port, nginx = tmp_path_factory.mktemp("proxy"), free_port(), program("nginx")
    subprocess.run([program("openssl"), *CERTIFICATE.split()], cwd=folder, check=True, capture_output=True)
    with serving(folder, "--no-worker", workers=1) as server:
        site = documented("proxy_pass").replace("127.0.0.1:8000", f"127.0.0.1:{server.settings['port']}")
        site = site.replace("listen 443", f"listen 127.0.0.1:{port}").replace("/etc/stolp", str(folder))
        paths = [f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
        alone = "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}"
        (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {' '.join(paths)} {site} }}")
        with (
            subprocess.Popen([nginx, "-p", folder, "-c", "nginx.conf"]) as proxy,
            httpx.Client(
                base_url=f"https://127.0.0.1:{port}",
                verify=ssl.create_default_context(cafile=folder / "certificate.pem"),
                headers=server.http.headers,
                timeout=PATIENCE,
                trust_env=False,
            ) as client,
        ):
            try:
                until(lambda: listens(port) or proxy.poll() is not None)
                yield client
            finally:
                proxy.kill()


@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_upload_arrives_whole_and_is_at_its_location(http, chunked):
    assert len(LARGE) > 2 * 2**20
    reply = http.post("/v1/datasets", content=iter([LARGE[:99], LARGE[99:]]) if chunked else LARGE)
    assert reply.headers["Location"].startswith("/")
    assert http.get(reply.headers["Location"]).json()["rows"] == 200 * len(ROWS)


def test_a_refusal_before_the_body_is_read_reaches_the_client(http):
    reply = http.post("/v1/datasets", content=LARGE, headers={"Authorization": "Bearer unknown"})
    assert (reply.status_code, reply.json()["status"]) == (401, 401)
    assert http.post("/v1/keys", content=LARGE).json()["status"] == 413


def test_a_job_and_a_version_are_at_their_locations_and_the_version_scores(http, model_file):
    dataset = http.post("/v1/datasets", content=LOANS).json()["id"]
    job = http.post("/v1/models/later/train/pillars", json={"dataset": dataset, **ROLES})
    assert http.get(job.headers["Location"]).json()["status"] == "queued"
    version = http.post("/v1/models/loans/import", content=model_file)
    columns = http.get(version.headers["Location"]).json()["columns"]
    record = dict.fromkeys([column["name"] for column in columns])
    for _ in range(2):  # the lane takes over once it knows the key
        assert http.post("/v1/models/loans/predict", json=[record]).json()["version"] == 1


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/docs", 200),
        ("/admin", 200),
        ("/admin/keys/", 200),
        ("/v1//models", 404),
        ("/admin/static//icon.svg", 404),
    ],
)
def test_no_redirect_leaves_tls(http, path, status):
    reply = http.get(path)
    while reply.next_request:
        assert reply.headers["Location"].startswith("/")
        reply = http.send(reply.next_request)
    assert reply.status_code == status


def test_the_console_signs_in_takes_an_upload_and_checks_its_forms(http):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_page(base_url=str(http.base_url), ignore_https_errors=True)  # it is self-signed
        page.set_default_timeout(PATIENCE * 1000)
        sign_in(page, ADMIN_KEY)
        (cookie,) = page.context.cookies()
        assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/admin")

        page.goto("/admin/datasets")
        page.get_by_label("File").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": LARGE})
        page.get_by_role("button", name="Upload").click()
        expect(page.get_by_role("row", name="bureau_score number")).to_be_visible(timeout=PATIENCE * 1000)
        assert page.url.startswith(f"{http.base_url}/admin/datasets/")
        assert page.request.post("/admin/sign-out").status == 400  # it has the cookie, but no token
