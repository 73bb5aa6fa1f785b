import pytest

from tests.service.api.clients import APPLICANT, LOANS
from tests.service.running import serving, until


@pytest.mark.slow
def test_the_settings_switch_the_log_off_and_limit_how_long_it_is_kept(tmp_path, model_file):
    def total(server):
        return server.http.get("/v1/decisions").json()["total"]

    with serving(tmp_path, "--no-worker") as server:
        server.http.post(f"{LOANS}/import", content=model_file).raise_for_status()
        server.http.post(f"{LOANS}/predict", json=[APPLICANT]).raise_for_status()
    with serving(tmp_path, "--no-worker", decision_log="false") as server:
        server.http.post(f"{LOANS}/predict", json=[APPLICANT]).raise_for_status()
        assert total(server) == 1
    with serving(tmp_path, retention_days=1e-6) as server:
        until(lambda: total(server) == 0)
