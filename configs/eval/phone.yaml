# Test data for +lang=phone. The sample's emissions are synthetic: no model made them.
emissions: ${data:eval/phone.npz}
text: ${data:eval/text}
