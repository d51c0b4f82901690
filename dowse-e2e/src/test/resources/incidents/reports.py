"""A service whose heartbeat is late, because another thread computes. A third only sleeps."""
import threading
import time


def render_report():
    total = 0
    while True:
        total = (total * 31 + 7) % 1000003


def heartbeat():
    while True:
        time.sleep(0.001)


threading.Thread(target=time.sleep, args=(1000,)).start()
threading.Thread(target=render_report).start()
print("ready", flush=True)
heartbeat()
