import fcntl
import os
import struct
import termios

from support.waiting import read_until


class Terminal:
    """A pseudo-terminal, with the test at the keyboard."""

    def __init__(self, columns=80):
        self._keyboard, self._device = os.openpty()
        fcntl.ioctl(self._device, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._keyboard)
        os.close(self._device)

    def attached(self):
        """Popen's options for a command that has this as its controlling terminal."""
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self._device)
        return streams | {"preexec_fn": lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)}

    def type(self, keys):
        os.write(self._keyboard, keys.encode())

    def expect(self, text):
        """Returns all that was shown up to and including the text."""
        return read_until(self._keyboard, text)
