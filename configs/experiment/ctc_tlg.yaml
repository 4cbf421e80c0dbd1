# @package _global_
# The usual TLG for a CTC model with BPE pieces. It accepts exactly the alignments that CTC allows.
defaults:
  - /lang: bpe500
  - /lm: 3gram
  - _self_

topology: standard
target: kaldi
