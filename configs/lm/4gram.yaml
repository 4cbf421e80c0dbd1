# The first of these ARPA files that exists, or else the graph that icefall makes.
arpa: ${data_if_present:lm/4gram.arpa,lm/4gram.arpa.gz,
  lm/4-gram.arpa,lm/4-gram.arpa.gz,
  lm/4_gram.arpa,lm/4_gram.arpa.gz,
  ../download/lm/4-gram.arpa,../download/lm/4-gram.arpa.gz,
  ../download/lm/4gram.arpa,../download/lm/4gram.arpa.gz}
fst: ${data_fallback:${.arpa},lm/G_4_gram.fst.txt}
