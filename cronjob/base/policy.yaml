# docs/configuration.md has every key, with its default.
namespaces:
  include: ["*"]

#volumes:
#  grace: 14d
#  pricePerGiBMonth: {default: 0.08}

#notify:
#  pushgateway: http://pushgateway.monitoring:9091
#  webhookUrlFile: /etc/stranded-webhook/url
