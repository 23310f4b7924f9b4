"""A terminal for the child, where heeler has one."""

import fcntl
import os
import termios
import tty


class Terminal:
    """With `keyboard`, our own terminal is raw, so that every key is the child's to interpret."""

    def __init__(self, keyboard: bool) -> None:
        self.master, self.slave = os.openpty()
        self._saved = termios.tcgetattr(0) if keyboard else None
        modes = termios.tcgetattr(0 if keyboard else 1)
        if not keyboard:
            modes[1] &= ~termios.OPOST  # our own terminal still does that
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self.resize()
        if keyboard:
            tty.setraw(0, termios.TCSANOW)

    def resize(self) -> None:
        try:
            fcntl.ioctl(self.master, termios.TIOCSWINSZ, fcntl.ioctl(1, termios.TIOCGWINSZ, bytes(8)))
        except OSError:
            pass

    def restore(self) -> None:
        try:
            if self._saved:
                termios.tcsetattr(0, termios.TCSADRAIN, self._saved)
        except termios.error:
            pass  # it was hung up


def has_keyboard() -> bool:
    """A job in the background that touched the terminal would be stopped."""
    try:
        return os.isatty(0) and os.tcgetpgrp(0) == os.getpgrp()
    except OSError:
        return os.isatty(0)  # a terminal, though not the one that controls us


def become_controlling() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
