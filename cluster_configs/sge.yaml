# Workers as Grid Engine jobs:  ooc-diffcorr pairs ... --cluster cluster_configs/sge.yaml
#
# Needs the hpc extra: pip install ".[hpc]". Compute nodes must see this Python environment, and
# any store and the cache, under the same paths as the machine that runs the command.
version: 1
module: dask_jobqueue
class: SGECluster
kwargs:
  # queue: all.q
  # project: my-project

  # One job is one worker, whose threads share one copy of the data. Keep processes at 1: Dask
  # can then tell which job has ended, and it is replaced.
  cores: 8
  processes: 1
  memory: 16GB            # of each job; blocks are planned to fit 70% of it
  # Grid Engine is not told of cores and memory by the lines above, so these must agree with them.
  # Sites differ in the names: see `qconf -spl` and `qconf -sc`. Memory is for each slot.
  job_extra_directives: [-pe smp 8]
  resource_spec: m_mem_free=2G

  # Each worker hands over its work and leaves after 51 to 55 minutes, before the queue would
  # kill it. Change walltime and lifetime together.
  walltime: "01:00:00"
  worker_extra_args: [--lifetime, 53m, --lifetime-stagger, 2m]
  death_timeout: 120      # seconds after which a worker that finds no scheduler ends its job

  # TLS with keys made for this run, since others can reach a node's ports. The keys are written,
  # for your eyes only, to a folder that the nodes can see, and are removed afterwards.
  security: true
  shared_temp_directory: "~"

  log_directory: dask-logs
  # interface: ib0        # the network between the nodes, if it is not the default one
  # job_script_prologue: [module load python]

# Jobs come and go with the work that is waiting. --workers sets the maximum.
adapt:
  minimum: 1
  maximum: 16

# Give up after this long without any worker.
wait: 12h
