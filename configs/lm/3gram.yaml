# The first of these ARPA files that exists, or else the graph that icefall makes.
arpa: ${data_if_present:lm/3gram.arpa,lm/3gram.arpa.gz,
  lm/3-gram.arpa,lm/3-gram.arpa.gz,
  lm/3_gram.arpa,lm/3_gram.arpa.gz,
  lm/3-gram.pruned.1e-7.arpa,lm/3-gram.pruned.1e-7.arpa.gz,
  lm/3gram_pruned_1e7.arpa,lm/3gram_pruned_1e7.arpa.gz,
  lm/3-gram.unpruned.arpa,lm/3-gram.unpruned.arpa.gz,
  ../download/lm/3-gram.pruned.1e-7.arpa,../download/lm/3-gram.pruned.1e-7.arpa.gz,
  ../download/lm/3gram_pruned_1e7.arpa,../download/lm/3gram_pruned_1e7.arpa.gz}
fst: ${data_fallback:${.arpa},lm/G_3_gram.fst.txt}
