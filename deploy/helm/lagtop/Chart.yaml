apiVersion: v2
name: lagtop
description: Kafka consumer lag and its verdicts, as Prometheus metrics, an HTTP API and notifications
type: application
version: 0.1.0
appVersion: "0.1.0"
keywords: [kafka, consumer-lag, prometheus]
