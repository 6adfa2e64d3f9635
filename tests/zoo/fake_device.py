"""A memory space whose streams are queues that run, in turns, only when someone waits for them."""

import ctypes
from collections import defaultdict, deque

import numpy as np


def memory(pointer, size):
    return np.frombuffer((ctypes.c_char * size).from_address(pointer), np.uint8)


class FakeDevice:
    device, architecture, runtime_version = "fake", "fake", "0"

    def __init__(self):
        self.blocks, self.queues, self.streams = {}, defaultdict(deque), 0

    def total_bytes(self):
        return 1 << 32

    def free_bytes(self):
        return self.total_bytes() - sum(map(len, self.blocks.values()))

    def allocate(self, size, device):
        block = np.empty(size, np.uint8)
        self.blocks[block.ctypes.data] = block
        return block.ctypes.data

    def free(self, pointer):
        del self.blocks[pointer]

    def upload(self, pointer, source):
        memory(pointer, source.nbytes)[:] = source

    def download(self, target, pointer):
        target[:] = memory(pointer, target.nbytes)

    def array(self, buffer):
        return memory(buffer.pointer, buffer.nbytes).view(buffer.dtype)

    def enter_thread(self):
        pass

    def create_stream(self):
        self.streams += 1
        return self.streams

    def destroy_stream(self, stream):
        self.queues.pop(stream, None)

    def queue(self, stream, *actions):
        self.queues[stream].extend(actions)

    def copy_late(self, target, source, size, stream):
        self.queue(stream, lambda: None, lambda: self.upload(target, memory(source, size)))

    def synchronize(self):
        while waiting := [queue for queue in self.queues.values() if queue]:
            for queue in waiting:
                queue.popleft()()
