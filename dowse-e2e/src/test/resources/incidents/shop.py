"""A service that asks Redis for a cart's prices one at a time, beside a pool that has no work."""
import socket
from concurrent.futures import ThreadPoolExecutor


class Store:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(path)
        self.replies = self.socket.makefile("rb")

    def query(self, command):
        self.socket.sendall(command.encode() + b"\r\n")
        return int(self.replies.readline()[1:])


class Cart:
    def __init__(self, store):
        self.store = store

    def price(self, item):
        return self.store.query(f"INCRBY price:{item} 0")

    def total(self):
        total = 0
        for item in range(self.store.query("INCRBY items 0")):
            total += self.price(item)
        return total


def checkout(store):
    return Cart(store).total()


store = Store("redis.sock")
store.query("INCRBY items 200")
pool = ThreadPoolExecutor(2)
pool.submit(checkout, store).result()
print("ready", flush=True)
while True:
    checkout(store)
