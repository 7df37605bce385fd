"""Publishes the same payments with each kind of schema, through Apache's Python client.

usage: publish.py URL TENANT/NAMESPACE

The topics json, avro and protobuf each get one compressed batch of two payments.
The topic evolving gets one message in each of three versions of a schema.
"""

import importlib
import sys
import tempfile
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import grpc_tools.protoc
import pulsar
from google.type import date_pb2
from pulsar import schema

AT = datetime(2026, 3, 1, 9, 0, 41, 123456, timezone.utc)
COMMON = [
    dict(card="ann", serial=2**62 + 1, score=0.1, refund=True, method="WIRE", tags=["a", "é"], counts={"x": 1}, note="hi"),
    dict(card="bob", serial=0, score=0.0, refund=False, method="CARD", tags=[], counts={}, note=None),
]

client = pulsar.Client(sys.argv[1], logger=pulsar.ConsoleLogger(pulsar.LoggerLevel.Error))


def publish(topic: str, its_schema: schema.Schema, compression: pulsar.CompressionType, messages: list[object]) -> None:
    producer = client.create_producer(
        f"persistent://{sys.argv[2]}/{topic}", schema=its_schema, compression_type=compression,
        batching_enabled=True, batching_max_publish_delay_ms=60_000)
    for message in messages:
        producer.send_async(message, lambda *_: None)
    producer.flush()
    producer.close()


def publish_json() -> None:
    class Shop(schema.Record):
        name = schema.String()

    class Payment(schema.Record):
        card, at, amount, method, day, took, note = (schema.String() for _ in range(7))
        serial, score, refund = schema.Long(), schema.Double(), schema.Boolean()
        shop, tags, counts = Shop(), schema.Array(schema.String()), schema.Map(schema.Integer())

    rest = dict(at=AT.isoformat(), amount="1234567890123456.78", shop=Shop(name="kiosk"), day="2026-03-01", took="1m30s")
    publish("json", schema.JsonSchema(Payment), pulsar.CompressionType.LZ4, [Payment(**p, **rest) for p in COMMON])


def avro_schema(**fields: object) -> schema.AvroSchema:
    record = {"type": "record", "name": "Payment", "fields": [{"name": n, "type": t} for n, t in fields.items()]}
    return schema.AvroSchema(None, schema_definition=record)


def logical(base: str, name: str, **rest: int) -> dict[str, object]:
    return {"type": base, "logicalType": name, **rest}


def publish_avro() -> None:
    payment = avro_schema(
        card="string", at=logical("long", "timestamp-micros"), amount=logical("bytes", "decimal", precision=20, scale=2),
        serial="long", score="float", refund="boolean", method={"type": "enum", "name": "Method", "symbols": ["CARD", "WIRE"]},
        shop={"type": "record", "name": "Shop", "fields": [{"name": "name", "type": "string"}]},
        tags={"type": "array", "items": "string"}, counts={"type": "map", "values": "int"},
        day=logical("int", "date"), took=logical("int", "time-millis"), note=["null", "string"])
    rest = dict(at=AT, amount=Decimal("1234567890123456.78"), shop={"name": "kiosk"}, day=date(2026, 3, 1), took=time(0, 1, 30))
    publish("avro", payment, pulsar.CompressionType.ZSTD, [p | rest for p in COMMON])


def publish_protobuf() -> None:
    includes = Path(__file__).parent, Path(grpc_tools.__file__).parent / "_proto", Path(date_pb2.__file__).parents[2]
    with tempfile.TemporaryDirectory() as out:
        grpc_tools.protoc.main(["protoc", *(f"-I{folder}" for folder in includes), f"--python_out={out}", "payment.proto"])
        sys.path.append(out)
        payment = importlib.import_module("payment_pb2").Payment
    rest = dict(at=AT, amount={"value": "1234567890123456.78"}, shop={"name": "kiosk"},
                day=dict(year=2026, month=3, day=1), took=timedelta(seconds=90), undeclared={"any": [1, None]})
    messages = [payment(**p | rest | {"note": p["note"] and {"value": p["note"]}}) for p in COMMON]
    publish("protobuf", schema.ProtobufNativeSchema(payment), pulsar.CompressionType.SNAPPY, messages)


def publish_versions() -> None:
    at = logical("long", "timestamp-millis")
    for fields, message in [
        (dict(card="string", at=at, cents="int"), dict(card="ann", at=AT, cents=1)),
        (dict(note="string", cents="long", at=at, card="string"), dict(card="bob", at=AT, cents=2, note="hi")),
        (dict(card="string", at=at, cent="long", note="string"), dict(card="cy", at=AT, cent=3, note="hi")),
    ]:
        publish("evolving", avro_schema(**fields), pulsar.CompressionType.ZLib, [message])


publish_json()
publish_avro()
publish_protobuf()
publish_versions()
client.close()
