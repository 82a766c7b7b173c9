"""A real sshd on loopback, with keys and configuration of its own."""

import contextlib
import getpass
import os
import shlex
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import psutil
import pytest

from opscope.base import CustomDevice


@dataclass(frozen=True)
class Sshd:
    folder: Path
    process: psutil.Process

    def device(self, command, options="", **fields):
        config = shlex.quote(str(self.folder / "ssh_config"))
        return CustomDevice(command, "npu-box", f"-F {config} {options}", **fields)

    def drop_connections(self):
        """Kill the server's end of each connection, but not what it runs."""
        for child in self.process.children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):  # it ended with its parent
                if child.name().startswith("sshd"):
                    child.kill()


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    program = shutil.which("sshd") or shutil.which("sshd", path="/usr/sbin")
    if not program:
        pytest.skip("openssh-server is not installed")
    if os.geteuid() == 0:
        # Root's sshd needs this empty folder, which only its service would create.
        Path("/run/sshd").mkdir(exist_ok=True)
    folder = tmp_path_factory.mktemp("sshd")
    for key in ("host", "user"):
        keygen = ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
        subprocess.run(keygen, check=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\n"
        f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\nUsePAM no\n"
        "PasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        f"PermitUserRC no\nSetEnv HOME={folder}\n"
    )
    (folder / "known_hosts").write_text(
        f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}"
    )
    (folder / "ssh_config").write_text(
        f"Host *\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\n"
        f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        "KexAlgorithms curve25519-sha256\n"  # the cheapest
    )
    # Login scripts often print, which must not disturb the transfer.
    (folder / ".bashrc").write_text("echo Welcome to the NPU host\n")
    log = folder / "log"
    server = psutil.Popen([program, "-D", "-f", folder / "sshd_config", "-E", log])
    try:
        while not (log.exists() and "Server listening" in log.read_text()):
            if server.poll() is not None:
                pytest.fail(f"sshd did not start: {log.read_text()}")
            time.sleep(0.02)
        yield Sshd(folder, server)
    finally:
        server.terminate()
        server.wait()
