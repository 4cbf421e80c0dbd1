# A 3-gram with slot tags. The sample's are DATE, TIME, MONEY, YEAR and ADDRESS, as in <DATE_SLOT>.
arpa: ${data:lm/3gram_slots.arpa,lm/3gram_slots.arpa.gz,lm/3-gram_slots.arpa,lm/3-gram_slots.arpa.gz}
