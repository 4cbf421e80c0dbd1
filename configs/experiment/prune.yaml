# @package _global_
# Graph size against WER, as the LM is pruned. These thresholds suit the sample. For an LM of millions of
# n-grams, add lm.prune=0,1e-8,1e-7,1e-6,1e-5 and the keys of your own files.
defaults:
  - /lang: char
  - /lm: 3gram
  - /eval: char
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      lm.prune: 0,1e-4,3e-4,1e-3,1e-2
