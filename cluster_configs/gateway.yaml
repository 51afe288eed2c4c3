# Workers from a Dask Gateway:  ooc-diffcorr pairs ... --cluster cluster_configs/gateway.yaml
#
# Needs `pip install dask-gateway`, in the server's version. The gateway sets up TLS itself. Its
# workers need the same Python, Dask and ooc-diffcorr as here, and must see the cache: unless
# they share your disk, give a URL such as --cache s3://my-bucket/cache.
version: 1
module: dask_gateway
class: GatewayCluster
kwargs:
  # On a JupyterHub with a gateway, both of these are already set and can be left out.
  address: https://gateway.example.org
  auth: jupyterhub            # or basic, or kerberos
  shutdown_on_close: true

  # Each gateway has its own options; dask_gateway.Gateway().cluster_options() lists them.
  # cluster_options:
  #   worker_cores: 4
  #   worker_memory: 8
  #   image: registry.example.org/ooc-diffcorr:latest

# Workers come and go with the work that is waiting. --workers sets the maximum.
adapt:
  minimum: 1
  maximum: 32

# Give up after this long without any worker.
wait: 30m
