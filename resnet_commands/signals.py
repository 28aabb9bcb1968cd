"""Ctrl-C, `docker stop` and a closed terminal. Process 1 ignores a signal that has no handler."""

import signal

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(KeyboardInterrupt):
    """To the library each of them is an interrupt, on which it saves the run."""

    def __init__(self, number: int) -> None:
        self.signal = number


def _stop(number: int, _: object) -> None:
    raise Stopped(number)


def install() -> None:
    for number in SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _stop)
