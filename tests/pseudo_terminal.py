"""Runs a command as a person at a terminal would."""

import contextlib
import os
import subprocess
import threading

import pytest
from support import ROOT, command, eventually


class Person:
    def __init__(self, process, keyboard):
        self._process, self._keyboard, self._shown, self._read = process, keyboard, bytearray(), 0
        self._reader = threading.Thread(target=self._watch, daemon=True)
        self._reader.start()

    def _watch(self):
        with contextlib.suppress(OSError):
            while data := os.read(self._keyboard, 1 << 16):
                self._shown += data

    @property
    def output(self):
        return self._shown.decode(errors="replace").replace("\r\n", "\n")

    def wait_for(self, text):
        """Returns what was shown since the last wait, up to the end of this text."""
        eventually(lambda: text in self.output[self._read :] or not self._reader.is_alive())
        start, output = self._read, self.output
        assert text in output[start:], output
        self._read = output.index(text, start) + len(text)
        return output[start : self._read]

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def answer(self, prompt, line=""):
        shown = self.wait_for(prompt)
        self.type(line + "\n")
        return shown

    def interrupt(self):
        self._process.send_signal(2)

    def finish(self, status=0):
        assert self._process.wait(200) == status, self.output
        self._reader.join(30)
        assert "Traceback" not in self.output, self.output
        return self.output


@contextlib.contextmanager
def at_terminal(name, *arguments, **environment):
    if not hasattr(os, "openpty"):
        pytest.skip("this system has no pseudo-terminals")
    keyboard, device = os.openpty()
    environment = {**os.environ, "TERM": "xterm-256color", "NO_COLOR": "", **environment}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(
        [*command(name), *map(str, arguments)], env=environment, cwd=ROOT / "tests", **streams
    ) as process:
        os.close(device)
        try:
            yield Person(process, keyboard)
        finally:
            process.kill()
            os.close(keyboard)
