# The primary config. It sets no key: the defaults are in the stages, and `graphpipe --help` lists them.
# hydra/ replaces Hydra's own defaults, so that they also hold when a user's file is the primary config.
defaults:
  - _self_
