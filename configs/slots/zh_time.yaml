# Times of day in Chinese, for the tag <TIME_SLOT>.
TIME: {file: "shipped:zh/time.gram", optional: true}
