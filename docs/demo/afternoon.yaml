# A made-up cluster, as `kubectl get -A -o yaml` would list it, cut down to what matters here.
# 15:00. Notebook churn has been deleted, and orders was scaled past the nodes' CPU at 13:05.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Namespace
  metadata:
    name: research
    uid: 2287e10e-858c-4100-aaa2-ff157b14ed8a
    creationTimestamp: '2025-11-03T08:00:00Z'
    labels:
      app.kubernetes.io/part-of: kubeflow-profile
    annotations:
      owner: lead@example.com
- apiVersion: v1
  kind: Namespace
  metadata:
    name: shop
    uid: b2cf5e73-b223-4747-9514-f68b4a0af5f2
    creationTimestamp: '2025-11-03T08:10:00Z'
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: churn-workspace
    namespace: research
    uid: 6cec4d03-5002-4d5d-9913-ba9d582204cf
    creationTimestamp: '2026-02-09T09:30:00Z'
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 200Gi
    storageClassName: ssd
    volumeName: pvc-6cec4d03-5002-4d5d-9913-ba9d582204cf
  status:
    phase: Bound
    capacity:
      storage: 200Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-6cec4d03-5002-4d5d-9913-ba9d582204cf
    uid: ac4e9cec-b723-4623-a7db-f631830225f2
    creationTimestamp: '2026-02-09T09:30:00Z'
  spec:
    capacity:
      storage: 200Gi
    claimRef:
      namespace: research
      name: churn-workspace
      uid: 6cec4d03-5002-4d5d-9913-ba9d582204cf
    csi:
      driver: disks.example.com
      volumeHandle: disk-6cec4d03
    persistentVolumeReclaimPolicy: Delete
    storageClassName: ssd
  status:
    phase: Bound
- apiVersion: kubeflow.org/v1
  kind: Notebook
  metadata:
    name: thesis
    namespace: research
    uid: 81c3dda4-6a80-45ce-9ead-641e9e6fb781
    creationTimestamp: '2025-12-01T14:00:00Z'
    annotations:
      notebooks.kubeflow.org/creator: user2@example.com
      kubeflow-resource-stopped: '2026-02-27T18:00:00Z'
  spec:
    template:
      spec:
        containers:
        - name: thesis
          image: registry.example.com/jupyter:4.2
          volumeMounts:
          - name: home
            mountPath: /home/jovyan
        volumes:
        - name: home
          persistentVolumeClaim:
            claimName: thesis-workspace
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: thesis-workspace
    namespace: research
    uid: 46c44079-c590-4aff-9eb8-2d4845eb9343
    creationTimestamp: '2025-12-01T14:00:00Z'
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 50Gi
    storageClassName: ssd
    volumeName: pvc-46c44079-c590-4aff-9eb8-2d4845eb9343
  status:
    phase: Bound
    capacity:
      storage: 50Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-46c44079-c590-4aff-9eb8-2d4845eb9343
    uid: 56146d1b-d024-4fcb-b3aa-e149ab495097
    creationTimestamp: '2025-12-01T14:00:00Z'
  spec:
    capacity:
      storage: 50Gi
    claimRef:
      namespace: research
      name: thesis-workspace
      uid: 46c44079-c590-4aff-9eb8-2d4845eb9343
    csi:
      driver: disks.example.com
      volumeHandle: disk-46c44079
    persistentVolumeReclaimPolicy: Delete
    storageClassName: ssd
  status:
    phase: Bound
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: orders
    namespace: shop
    uid: 91bd7983-6f26-4996-a836-5b485b690e87
    creationTimestamp: '2026-01-12T10:20:00Z'
  spec:
    replicas: 3
    podManagementPolicy: OrderedReady
    selector:
      matchLabels:
        app: orders
    template:
      metadata:
        labels:
          app: orders
      spec:
        containers:
        - name: db
          image: registry.example.com/postgres:17
          resources:
            requests:
              cpu: '6'
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        storageClassName: ssd
        resources:
          requests:
            storage: 100Gi
  status:
    replicas: 3
    readyReplicas: 2
    currentRevision: orders-6d5f8c7b94
    updateRevision: orders-6d5f8c7b94
- apiVersion: v1
  kind: Pod
  metadata:
    name: orders-0
    namespace: shop
    uid: 2e52ff38-5370-4fdf-9d8c-292776e01d76
    creationTimestamp: '2026-01-12T10:20:00Z'
    labels:
      app: orders
      controller-revision-hash: orders-6d5f8c7b94
    ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: orders
      uid: 91bd7983-6f26-4996-a836-5b485b690e87
      controller: true
  spec:
    nodeName: node-1
    containers:
    - name: db
      image: registry.example.com/postgres:17
      resources:
        requests:
          cpu: '6'
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-orders-0
  status:
    phase: Running
    conditions:
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-01-12T10:20:00Z'
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-orders-0
    namespace: shop
    uid: 82903719-7375-4ad6-bba5-9b8b52ed3ede
    creationTimestamp: '2026-01-12T10:20:00Z'
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 100Gi
    storageClassName: ssd
    volumeName: pvc-82903719-7375-4ad6-bba5-9b8b52ed3ede
  status:
    phase: Bound
    capacity:
      storage: 100Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-82903719-7375-4ad6-bba5-9b8b52ed3ede
    uid: 73382b63-7a9e-4207-8cab-dd49794ece8c
    creationTimestamp: '2026-01-12T10:20:00Z'
  spec:
    capacity:
      storage: 100Gi
    claimRef:
      namespace: shop
      name: data-orders-0
      uid: 82903719-7375-4ad6-bba5-9b8b52ed3ede
    csi:
      driver: disks.example.com
      volumeHandle: disk-82903719
    persistentVolumeReclaimPolicy: Delete
    storageClassName: ssd
  status:
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    name: orders-1
    namespace: shop
    uid: 66a1f523-5623-49fd-a2be-fda926b1c534
    creationTimestamp: '2026-01-12T10:20:00Z'
    labels:
      app: orders
      controller-revision-hash: orders-6d5f8c7b94
    ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: orders
      uid: 91bd7983-6f26-4996-a836-5b485b690e87
      controller: true
  spec:
    nodeName: node-2
    containers:
    - name: db
      image: registry.example.com/postgres:17
      resources:
        requests:
          cpu: '6'
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-orders-1
  status:
    phase: Running
    conditions:
    - type: Ready
      status: 'True'
      lastTransitionTime: '2026-01-12T10:20:00Z'
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-orders-1
    namespace: shop
    uid: 29143183-b7c6-4026-8514-48b5c78765df
    creationTimestamp: '2026-01-12T10:20:00Z'
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 100Gi
    storageClassName: ssd
    volumeName: pvc-29143183-b7c6-4026-8514-48b5c78765df
  status:
    phase: Bound
    capacity:
      storage: 100Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-29143183-b7c6-4026-8514-48b5c78765df
    uid: 0c7ae0cc-9d99-41d7-854a-5a613b45fcb4
    creationTimestamp: '2026-01-12T10:20:00Z'
  spec:
    capacity:
      storage: 100Gi
    claimRef:
      namespace: shop
      name: data-orders-1
      uid: 29143183-b7c6-4026-8514-48b5c78765df
    csi:
      driver: disks.example.com
      volumeHandle: disk-29143183
    persistentVolumeReclaimPolicy: Delete
    storageClassName: ssd
  status:
    phase: Bound
- apiVersion: v1
  kind: Pod
  metadata:
    name: orders-2
    namespace: shop
    uid: 1a9d7a45-13eb-4ee9-a2d6-7c1590d70c72
    creationTimestamp: '2026-03-02T13:05:00Z'
    labels:
      app: orders
      controller-revision-hash: orders-6d5f8c7b94
    ownerReferences:
    - apiVersion: apps/v1
      kind: StatefulSet
      name: orders
      uid: 91bd7983-6f26-4996-a836-5b485b690e87
      controller: true
  spec:
    containers:
    - name: db
      image: registry.example.com/postgres:17
      resources:
        requests:
          cpu: '6'
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-orders-2
  status:
    phase: Pending
    conditions:
    - type: PodScheduled
      status: 'False'
      reason: Unschedulable
      message: '0/2 nodes are available: 2 Insufficient cpu.'
      lastTransitionTime: '2026-03-02T13:05:00Z'
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    name: data-orders-2
    namespace: shop
    uid: 6ee0318e-a10a-47e8-88e7-f9c59d3db8e8
    creationTimestamp: '2026-03-02T13:05:00Z'
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 100Gi
    storageClassName: ssd
    volumeName: pvc-6ee0318e-a10a-47e8-88e7-f9c59d3db8e8
  status:
    phase: Bound
    capacity:
      storage: 100Gi
- apiVersion: v1
  kind: PersistentVolume
  metadata:
    name: pvc-6ee0318e-a10a-47e8-88e7-f9c59d3db8e8
    uid: 0bba38cb-52e0-4f16-bce0-c0222be57d5e
    creationTimestamp: '2026-03-02T13:05:00Z'
  spec:
    capacity:
      storage: 100Gi
    claimRef:
      namespace: shop
      name: data-orders-2
      uid: 6ee0318e-a10a-47e8-88e7-f9c59d3db8e8
    csi:
      driver: disks.example.com
      volumeHandle: disk-6ee0318e
    persistentVolumeReclaimPolicy: Delete
    storageClassName: ssd
  status:
    phase: Bound
