"""The marking server's access control and request validation."""

import socket
import urllib.error
import urllib.request

import psutil

from tests.support.marking import make_submission_files, start_marking_server


def fetch_status_code(url, body=None, **headers):
    """Send `body` to `url` and return the HTTP status. In a keyword of `headers`, "_" stands for "-"."""
    request = urllib.request.Request(
        url, body, {name.replace("_", "-"): value for name, value in headers.items()}
    )
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


def test_server_accepts_only_same_origin_loopback_requests_with_the_token(term):
    term.grade_download(make_submission_files("ada", "Yes."))
    with start_marking_server(term.output_directory) as (url, process):
        listening_addresses = [
            (connection.family, connection.laddr.ip)
            for connection in psutil.Process(process.pid).net_connections()
            if connection.status == "LISTEN"
        ]
        assert listening_addresses == [(socket.AF_INET, "127.0.0.1")]
        origin = url.rsplit("/", 2)[0]
        step_url = f"{url}step"
        json_headers = {"Content_Type": "application/json"}
        assert fetch_status_code(url) == 200
        assert fetch_status_code(step_url, b"{}", Origin=origin, **json_headers) == 200
        assert fetch_status_code(f"{origin}/") == 403
        assert fetch_status_code(f"{url[:-2]}/") == 403  # a truncated token
        assert fetch_status_code(f"{origin}/static/marking.js") == 403
        assert fetch_status_code(url, Host="other.example:80") == 403
        assert fetch_status_code(url, Sec_Fetch_Site="same-site") == 403
        assert fetch_status_code(step_url, b"{}", Origin="http://127.0.0.1:1", **json_headers) == 403
        assert fetch_status_code(step_url, b"{}", Content_Type="text/plain") == 415
        assert fetch_status_code(step_url, b"[", **json_headers) == 400
