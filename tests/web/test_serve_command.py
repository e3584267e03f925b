import signal
import socket
import subprocess
from urllib.request import urlopen

from tests.support.processes import OLERA, olera


def test_it_starts_without_a_database_makes_none_and_ends_on_ctrl_c(tmp_path):
    command = [*OLERA, "serve", "--db", str(tmp_path / "new.db"), "--rules", str(tmp_path), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:")
            with urlopen(url) as response:
                assert b"No books yet" in response.read()
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate()[1], server.returncode) == ("", 0)
    assert list(tmp_path.iterdir()) == []


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        failed = olera("serve", "--db", tmp_path / "new.db", "--port", port, status=1)
    assert f"port {port}: Address already in use. Choose another --port" in failed.stderr


def test_a_file_that_is_no_database_stops_it_at_once(tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database, but it is long enough to be read as one.")
    failed = olera("serve", "--db", tmp_path / "notes.txt", "--port", 0, status=1)
    assert "not an olera database" in failed.stderr
    assert failed.stdout == ""
