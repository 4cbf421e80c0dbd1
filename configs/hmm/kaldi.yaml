# @package _global_
# A Kaldi model, for mkgraph.sh's folder. data_dir is the model's folder, such as exp/chain/tdnn.
hmm:
  tree: ${data:tree}
  model: ${data:final.mdl}
lang:
  tokens: ${data:phones.txt,graph/phones.txt}
target: kaldi
