# With a price, reports say what the stranded volumes cost.
volumes:
  pricePerGiBMonth: {ssd: 0.17}
# Nothing is changed in a namespace that has not opted in, here or with a label.
clean:
  namespaces: [research, shop]
