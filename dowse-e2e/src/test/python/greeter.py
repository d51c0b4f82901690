"""A gRPC server and its client in one process. Of its five calls one fails, and one streams for 0.2 s."""

import concurrent.futures
import time

import grpc


def count(request, context):
    for _ in range(4):
        time.sleep(0.05)
        yield b"x" * 50000


methods = {
    "Greet": grpc.unary_unary_rpc_method_handler(lambda request, context: request),
    "Refuse": grpc.unary_unary_rpc_method_handler(lambda request, context: context.abort(grpc.StatusCode.NOT_FOUND, "hunter2")),
    "Count": grpc.unary_stream_rpc_method_handler(count),
}
server = grpc.server(concurrent.futures.ThreadPoolExecutor(2), [grpc.method_handlers_generic_handler("shop.Greeter", methods)])
port = server.add_insecure_port("127.0.0.1:0")
server.start()
with grpc.insecure_channel(f"127.0.0.1:{port}", options=[("grpc.enable_http_proxy", 0)]) as channel:
    for _ in range(3):
        channel.unary_unary("/shop.Greeter/Greet")(b"hunter2")
    list(channel.unary_stream("/shop.Greeter/Count")(b""))
    try:
        channel.unary_unary("/shop.Greeter/Refuse")(b"")
    except grpc.RpcError:
        pass
server.stop(1).wait()
