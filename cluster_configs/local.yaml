# Worker processes on this machine:  ooc-diffcorr pairs ... --cluster cluster_configs/local.yaml
#
# The default, threads, starts sooner and needs less memory. Processes are useful for trying the
# cluster path before moving to a queue. Everything listens on 127.0.0.1 only.
version: 1
module: distributed
class: LocalCluster
kwargs:
  n_workers: 2            # --workers takes its place
  threads_per_worker: 1
  memory_limit: 2GB       # of each worker; blocks are planned to fit 70% of it
  # security: true        # TLS, for a machine that others log in to; needs the hpc extra
  # dashboard_address: 127.0.0.1:8787   # by default a free port; needs bokeh
