# Test data for +lang=char. The sample's emissions are synthetic: no model made them.
emissions: ${data:eval/char.npz}
text: ${data:eval/text}
