"""The child's main loop. messages.py describes the protocol."""

import gc
import os
import select
import socket
import sys

from harness.memory.arena import Arena
from harness.runner.child.messages import decode_request, encode
from harness.runner.child.service import Service, own_fault
from harness.runner.child.waiting import stay_awake


def serve(channel_fd: int, arena_fd: int, stays_awake: bool) -> None:
    for fd in (channel_fd, arena_fd):
        os.set_inheritable(fd, False)  # the library may start a compiler
    service = Service(Arena(arena_fd))
    poll = select.poll()
    poll.register(channel_fd, select.POLLIN)

    with socket.socket(fileno=channel_fd) as channel, channel.makefile("rb") as requests:
        for line in requests:
            try:
                answer = b"".join(map(encode, service.answer(decode_request(line))))
            except Exception:  # if it ended the process, it would look like a crash of the library
                answer = encode(own_fault())
            channel.sendall(answer)
            if stays_awake:
                stay_awake(poll)


def main() -> None:
    gc.freeze()  # or Python searches NumPy's modules for garbage as it exits, and the run waits for that
    channel_fd, arena_fd, stays_awake = map(int, sys.argv[1:])
    serve(channel_fd, arena_fd, bool(stays_awake))
