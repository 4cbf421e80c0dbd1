# Test data for +lang=bpe500. The sample's emissions are synthetic: no model made them.
emissions: ${data:eval/bpe500.npz}
text: ${data:eval/text}
