# @package _global_
# Kaldi's determinize-star against OpenFst's determinization, and both against the direct construction.
defaults:
  - /lang: bpe500
  - /lm: 3gram
  - _self_

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      optimize: determinize_star,determinize,direct
