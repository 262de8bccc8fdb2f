"""What every command pays for before it starts."""

import re
import subprocess


def test_commands_do_not_link_openssl(shell):
    """If this fails, a function is missing from wire/lazy_openssl.c."""
    libraries = subprocess.check_output(["sh", "-c", 'ldd "$(command -v kuntur)"'], env=shell.env, text=True)
    assert "libc.so" in libraries and not re.search("libssl|libcrypto", libraries)
