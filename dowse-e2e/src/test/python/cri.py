"""Makes one of a kubelet's calls to a runtime's CRI socket, and prints the id of what it has made.

    cri.py SOCKET run-pod POD | run-container POD POD_ID CONTAINER | stop-container ID | remove-container ID | remove-pod ID

POD and CONTAINER are JSON. Debian has no crictl and no package of the CRI's definitions, so a message here is a dictionary
by the field numbers of k8s.io/cri-api's runtime/v1/api.proto.
"""
import json
import sys

import grpc

NAMESPACE_PER_CONTAINER, NAMESPACE_OF_NODE = 1, 2
NAMESPACES = {1: NAMESPACE_OF_NODE, 2: NAMESPACE_PER_CONTAINER}  # network, pid


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, list):
        return b"".join(field(number, each) for each in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = value.encode() if isinstance(value, str) else encode(value)
    return varint(number << 3 | 2) + varint(len(data)) + data


def encode(message):
    return b"".join(field(number, value) for number, value in message.items())


def call(method, request):
    """Gives the id that is all of a response, if there is one."""
    with grpc.insecure_channel("unix://" + sys.argv[1]) as channel:
        return channel.unary_unary("/runtime.v1.RuntimeService/" + method)(encode(request))[2:].decode()


def labels(pod, more):
    own = {"io.kubernetes.pod." + key: pod[key] for key in ("name", "namespace", "uid")}
    return [{1: key, 2: value} for key, value in (more | own).items()]


def sandbox_config(pod):
    return {
        1: {1: pod["name"], 2: pod["uid"], 3: pod["namespace"]},  # metadata
        3: pod["logs"],
        6: labels(pod, pod["labels"]),
        8: {1: pod["cgroup"], 2: {1: NAMESPACES}},  # linux: cgroup_parent, security_context
    }


def container_config(pod, container):
    return {
        1: {1: container["name"], 2: container["attempt"]},  # metadata
        2: {1: container["image"]},
        3: container["command"],
        7: {1: pod["shared"], 2: pod["shared"]},  # mounts
        9: labels(pod, {"io.kubernetes.container.name": container["name"]}),
        11: container["log"],
        12: True,  # stdin
        15: {2: {3: NAMESPACES}},  # linux: security_context
    }


match sys.argv[2:]:
    case "run-pod", pod:
        print(call("RunPodSandbox", {1: sandbox_config(json.loads(pod))}))
    case "run-container", pod, pod_id, container:
        pod = json.loads(pod)
        made = call("CreateContainer", {1: pod_id, 2: container_config(pod, json.loads(container)), 3: sandbox_config(pod)})
        call("StartContainer", {1: made})
        print(made)
    case "stop-container", container_id:
        call("StopContainer", {1: container_id})
    case "remove-container", container_id:
        call("RemoveContainer", {1: container_id})
    case "remove-pod", pod_id:
        call("StopPodSandbox", {1: pod_id})
        call("RemovePodSandbox", {1: pod_id})
    case _:
        sys.exit(__doc__)
