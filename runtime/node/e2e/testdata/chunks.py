"""Publishes two events of 6 MB in chunks, one of them compressed, through Apache's Python client.

usage: chunks.py URL TENANT/NAMESPACE
"""

import json
import os
import sys

import pulsar

client = pulsar.Client(sys.argv[1], logger=pulsar.ConsoleLogger(pulsar.LoggerLevel.Error))
for number, compression in enumerate([pulsar.CompressionType.NONE, pulsar.CompressionType.LZ4], start=1):
    producer = client.create_producer(f"persistent://{sys.argv[2]}/events", chunking_enabled=True, compression_type=compression)
    producer.send(json.dumps({"id": number, "padding": os.urandom(3_000_000).hex()}).encode())
client.close()
