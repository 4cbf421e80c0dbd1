# @package _global_
# A Vosk model that has a tree, for a new HCLG. data_dir is the model's folder.
hmm:
  tree: ${data_if_present:am/tree,tree}
  model: ${data:am/final.mdl,final.mdl}
lang:
  tokens: ${data:graph/phones.txt,am/phones.txt,phones.txt}
target: vosk
