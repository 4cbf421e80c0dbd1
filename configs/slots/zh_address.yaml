# Addresses in Chinese, for the tag <ADDRESS_SLOT>. Add your lists as the slots CITY, DISTRICT and STREET.
ADDRESS: {file: "shipped:zh/address.gram", optional: true}
