"""Measures lagtop on real Kafka, beside Kafka's own tool. docs/performance.md has the method."""
