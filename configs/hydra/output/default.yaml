# @package hydra
run:
  # Down to the microsecond, so that runs that start together do not share a folder.
  dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
sweep:
  dir: ${hydra.run.dir}
  subdir: ${hydra.job.num}
