# Dates, times, money and years in Chinese.
defaults: [zh_date, zh_time, zh_money, zh_year]
