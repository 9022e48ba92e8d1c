# With a price, reports say what the stranded volumes cost.
volumes:
  pricePerGiBMonth: {ssd: 0.17}
