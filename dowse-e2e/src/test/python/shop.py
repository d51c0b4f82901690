"""A service with a thread for each connection: shop.py CERTIFICATE KEY [POSTGRES_FOLDER].

It prints its plain port and its port for TLS, and then a line for each request.
"""

import http.server
import ssl
import sys
import threading
import time



def load_customer(cursor, number):
    cursor.execute("select relname from pg_class where oid = %s and relname <> 'hunter2'", (number,))


def list_orders():
    import psycopg2  # Only Debian's Python has it.

    connection = psycopg2.connect(host=sys.argv[3], user="postgres")
    connection.autocommit = True
    for number in range(100):
        load_customer(connection.cursor(), number)
    connection.close()


def wait_for_stock():
    time.sleep(0.2)


def wait_for_nothing():
    time.sleep(0.05)


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path = self.path.split("?")[0]
        {"/orders": list_orders, "/slow": wait_for_stock, "/other": wait_for_nothing}.get(path, lambda: None)()
        status = 500 if path == "/fail" else 200
        sys.stdout.write(f"GET {path} {status}\n")
        sys.stdout.flush()
        self.send_response(status)
        self.send_header("Content-Length", "100000")
        self.end_headers()
        self.wfile.write(b"x" * 100000)

    def log_message(self, *_):
        pass


plain, secure = (http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) for _ in range(2))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(sys.argv[1], sys.argv[2])
secure.socket = context.wrap_socket(secure.socket, server_side=True)
threading.Thread(target=secure.serve_forever, daemon=True).start()
print(plain.server_port, secure.server_port, "\nready", flush=True)
plain.serve_forever()
