# The primary config. It holds no key of ours: their defaults are in the stages, and `graphpipe --help`
# lists them.
defaults:
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null
  job:
    name: graphpipe
    chdir: false
  run:
    # Down to the microsecond, so that runs that start together do not share a folder.
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: ${hydra.run.dir}
