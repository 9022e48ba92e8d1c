# Quota keys that Kubernetes accepts and ignores; it leaves them out of what is used.

- name: keys that do nothing, with the key to add
  add:
    - {Quota: a, hard: {nvidia.com/gpu: "0", cpu: "8"}, used: {cpu: "0"}}
    - {Quota: b, hard: {limits.nvidia.com/gpu: "2"}, used: {}}
    - {Quota: c, hard: {count/deployments: "3", pods: "9"}, used: {pods: "0"}}
    - {Quota: d, hard: {fast.storageclass.storage.k8s.io/storage: 5Gi}, used: {}}
    - {Quota: e, hard: {nvidia.com/gpu: "1", requests.nvidia.com/gpu: "4"}, used: {requests.nvidia.com/gpu: "0"}}
  findings:
    - {rule: ineffective-quota, kind: ResourceQuota, name: a, severity: warning, advice: ~requests.nvidia.com/gpu,
       details: {keys: [{key: nvidia.com/gpu, value: "0", add: requests.nvidia.com/gpu}]}}
    - {severity: info, details: {keys: [{value: "2", add: requests.nvidia.com/gpu}]}}
    - details: {keys: [{add: count/deployments.apps}]}
    - details: {keys: [{value: 5Gi, add: fast.storageclass.storage.k8s.io/requests.storage}]}
    - details: {keys: [{key: nvidia.com/gpu, value: "1"}]}

- name: keys that work, or that a working key already covers
  add:
    - {Quota: a, hard: {nvidia.com/gpu: "1", requests.nvidia.com/gpu: "1"}, used: {requests.nvidia.com/gpu: "0"}}
    - {Quota: b, hard: {limits.cpu: "1", hugepages-2Mi: 1Gi, services.nodeports: "0", count/widgets.example.com: "1",
                        fast.storageclass.storage.k8s.io/persistentvolumeclaims: "1"}}
    - {Quota: not-counted-yet, hard: {count/jobs.batch: "1"}, status: {}}
  findings: []
