apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: stranded
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 2Gi
