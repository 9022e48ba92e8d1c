# docs/configuration.md has every key, with its default.
namespaces:
  include: ["*"]

#cluster:
#  name: production

#volumes:
#  grace: 14d
#  pricePerGiBMonth: {default: 0.08}

#notify:
#  pushgateway: http://pushgateway.monitoring:9091
#  webhookUrlFile: /etc/stranded-webhook/url
