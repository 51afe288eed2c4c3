# Workers as Kubernetes pods:  ooc-diffcorr pairs ... --cluster cluster_configs/kubernetes.yaml
#
# Needs `pip install dask-kubernetes` here, and the Dask operator in the Kubernetes cluster. Pods
# do not see your disk, so give a URL for the cache, such as --cache s3://my-bucket/cache.
version: 1
module: dask_kubernetes.operator
class: KubeCluster
kwargs:
  name: ooc-diffcorr-{uuid}   # a new cluster for each run
  # namespace: my-namespace

  # Build this image with the same Python, Dask and ooc-diffcorr as here, and the s3 or gcs extra.
  image: registry.example.org/ooc-diffcorr:latest
  n_workers: 1
  resources:                  # of each pod, the scheduler's too
    requests: {cpu: "4", memory: 8Gi}
    limits: {cpu: "4", memory: 8Gi}
  worker_command: [dask, worker, --nthreads, "4", --memory-limit, 8GiB]

  # Credentials stay in a Secret. None are sent from the machine that runs the command.
  env:
    - name: AWS_ACCESS_KEY_ID
      valueFrom: {secretKeyRef: {name: object-store, key: access-key-id}}
    - name: AWS_SECRET_ACCESS_KEY
      valueFrom: {secretKeyRef: {name: object-store, key: secret-access-key}}

  # The scheduler has no TLS here. It is kept inside Kubernetes and reached by port forwarding;
  # if others run pods there, guard the namespace with a NetworkPolicy.
  scheduler_service_type: ClusterIP
  idle_timeout: 1800          # seconds, so that the pods go even if the command is killed
  resource_timeout: 600       # seconds for the scheduler's pod to start

# Pods come and go with the work that is waiting. --workers sets the maximum.
adapt:
  minimum: 1
  maximum: 32

# Give up after this long without any worker.
wait: 30m
