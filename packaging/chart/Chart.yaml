apiVersion: v2
name: dowse
description: An eBPF agent on each node that exports the requests and profiles of chosen pods
type: application
version: 0.1.0
appVersion: 0.1.0
# The pod's appArmorProfile field came with 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [ebpf, tracing, profiling, prometheus, opentelemetry]
