# Phones, with a pronouncing lexicon.
tokens: ${data:lang_phone/tokens.txt}
lexicon: ${data:lang_phone/lexicon.txt,lang_phone/L_disambig.pt,lang_phone/L.pt}
