"""Passes connections on in pieces of 1 to 7 bytes, by each syscall that can move them: relay.py OWN_SOCKET SERVER_SOCKET.

It is a server to one side and a client to the other, and in both roles every message is split.
"""

import itertools
import os
import socket
import sys
import threading


def read_vector(source, size):
    buffers = [bytearray(1), bytearray(size)]
    count = os.readv(source.fileno(), buffers)
    return b"".join(buffers)[:count]


def peek_first(source, size):
    source.recv(100, socket.MSG_PEEK)
    return source.recv(size)


READS = [lambda source, size: os.read(source.fileno(), size), read_vector, peek_first,
         lambda source, size: source.recvmsg(size)[0]]
WRITES = [lambda sink, data: os.write(sink.fileno(), data), lambda sink, data: sink.send(data),
          lambda sink, data: os.writev(sink.fileno(), [data[:1], b"", data[1:]]),
          lambda sink, data: sink.sendmsg([data[:2], data[2:]])]


def pass_on(source, sink):
    try:
        for size, read, write in zip(itertools.cycle(range(1, 8)), itertools.cycle(READS), itertools.cycle(WRITES[:3] * 2 + WRITES[3:] * 3)):
            data = read(source, size)
            if not data:
                break
            write(sink, data)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        pass


listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
listener.listen()
print("ready", flush=True)
while True:
    client, _ = listener.accept()
    server = socket.socket(socket.AF_UNIX)
    server.connect(sys.argv[2])
    for ends in ((client, server), (server, client)):
        threading.Thread(target=pass_on, args=ends).start()
