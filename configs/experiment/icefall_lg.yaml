# @package _global_
# LG.pt and its lang folder, for icefall's fast_beam_search_nbest_LG. Add data_dir=data in a recipe.
defaults:
  - /lang: bpe500
  - /lm: 3gram
  - _self_

target: k2
export:
  k2_graphs: [LG]
