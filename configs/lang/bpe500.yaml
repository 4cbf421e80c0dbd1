# 500 SentencePiece pieces. The model spells the words that the lexicon lacks.
tokens: ${data:lang_bpe_500/tokens.txt}
lexicon: ${data_if_present:lang_bpe_500/lexicon.txt,lang_bpe_500/L_disambig.pt,lang_bpe_500/L.pt}
tokenizer: ${data_if_present:lang_bpe_500/bpe.model}
