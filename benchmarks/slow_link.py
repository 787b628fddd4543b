#!/usr/bin/env python3
"""Stands in for ssh as GANGLION_SSH, over a link with 100 ms of delay and 10 Mbit/s each way.

It runs the command on this machine, whatever the host.
"""

import os
import queue
import subprocess
import sys
import threading
import time

DELAY = 0.1
BYTES_A_SECOND = 10e6 / 8


def carry(source: int, target: int) -> None:
    """Copy until the source ends, and then close the target."""
    on_the_way: queue.Queue[tuple[float, bytes]] = queue.Queue()

    def take() -> None:
        free_at = 0.0
        while chunk := os.read(source, 16384):
            free_at = max(free_at, time.monotonic()) + len(chunk) / BYTES_A_SECOND
            on_the_way.put((free_at + DELAY, chunk))
        on_the_way.put((0, b""))

    threading.Thread(target=take, daemon=True).start()
    with os.fdopen(target, "wb", closefd=False) as stream:
        while (packet := on_the_way.get())[1]:
            time.sleep(max(0, packet[0] - time.monotonic()))
            stream.write(packet[1])
            stream.flush()
    os.close(target)


def main() -> None:
    from_window, to_command = os.pipe()
    from_command, to_window = os.pipe()
    command = subprocess.Popen(["sh", "-c", sys.argv[2]], stdin=from_window, stdout=to_window)
    os.close(from_window)
    os.close(to_window)
    threading.Thread(target=carry, args=(0, to_command), daemon=True).start()
    carry(from_command, 1)
    sys.exit(command.wait())


if __name__ == "__main__":
    main()
