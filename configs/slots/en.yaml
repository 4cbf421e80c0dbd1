# Dates, times, money and years in English.
defaults: [en_date, en_time, en_money, en_year]
