import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from runtime.child_tasks import chatty, failing, stuck

from countwalk.runtime.child import ChildFailed, in_child
from countwalk.runtime.job import Job, Stopped

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
PATIENCE = 20  # seconds
PARENT = """
import sys
from child_tasks import stuck
from countwalk.runtime.child import in_child
from countwalk.runtime.job import Job
try:
    in_child(stuck, (sys.argv[1],), Job())
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def written_number(path):
    deadline = time.monotonic() + PATIENCE
    while not (path.exists() and path.read_text()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return int(path.read_text())


def test_the_reply_is_apart_from_what_the_child_prints(capfd):
    assert in_child(chatty, (3,), Job()) == [0, 1, 2]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("status", [0, 7])
def test_an_exit_is_reported_with_its_last_words(status):
    with pytest.raises(ChildFailed, match=f"exit status {status}: out of luck"):
        in_child(failing, (status,), Job())


@linux
def test_the_child_dies_when_the_time_is_up(tmp_path):
    with ThreadPoolExecutor(1) as thread, Job() as job:
        call = thread.submit(in_child, stuck, (str(tmp_path / "pid"),), job)
        assert is_running(pid := written_number(tmp_path / "pid"))
    assert isinstance(call.exception(), Stopped) and not is_running(pid)


@linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_the_child_dies_on_ctrl_c_and_with_its_parent(name, tmp_path):
    code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{PARENT}"
    path = tmp_path / "pid"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code, path], cwd=Path(__file__).parent, **pipes) as parent:
        pid = written_number(path)
        parent.send_signal(getattr(signal, name))
        assert parent.stdout.readline() == {"SIGINT": "interrupted\n", "SIGKILL": ""}[name]
        deadline = time.monotonic() + PATIENCE
        while is_running(pid) and time.monotonic() < deadline:
            time.sleep(0.01)
        if survived := is_running(pid):
            os.kill(pid, signal.SIGKILL)
        parent.kill()
    assert not survived
