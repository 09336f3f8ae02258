# A template of one node's settings. What it leaves out keeps Cassandra's default.
cluster_name: cartq
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
storage_compatibility_mode: NONE

listen_address: {{.Host}}
rpc_address: {{.Host}}
broadcast_rpc_address: {{.ClientHost}}
storage_port: {{.StoragePort}}
native_transport_port: {{.Port}}
authenticator: {{if .Password}}PasswordAuthenticator{{else}}AllowAllAuthenticator{{end}}
# Or a new password would not work at once.
credentials_validity: 0ms

# Every node is a seed and is given its token, so that all can start at once.
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: "{{.Seeds}}"
auto_bootstrap: false
num_tokens: 1
initial_token: "{{.Token}}"

{{if .Unsynced -}}
commitlog_sync: periodic
commitlog_sync_period: 10s
# Each table would otherwise take a megabyte, and tests make hundreds.
memtable_allocation_type: unslabbed_heap_buffers
# A busy machine must not fail a test.
read_request_timeout: 20s
range_request_timeout: 20s
write_request_timeout: 20s
cas_contention_timeout: 20s
request_timeout: 20s
{{- else -}}
commitlog_sync: batch
{{- end}}
{{if not .Measured -}}
# With their hundreds of threads, nodes would leave other processes too little of the CPU.
native_transport_max_threads: 16
concurrent_reads: 2
concurrent_writes: 16
{{end -}}
commitlog_total_space: 1GiB
auto_snapshot: false
