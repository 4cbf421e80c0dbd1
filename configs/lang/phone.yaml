# @package _global_
# Phones, with a pronouncing lexicon.
lang:
  tokens: ${data:lang_phone/tokens.txt}
  lexicon: ${data:lang_phone/lexicon.txt,lang_phone/L_disambig.pt,lang_phone/L.pt}
lm:
  words: ${data_if_present:lang_phone/words.txt}
