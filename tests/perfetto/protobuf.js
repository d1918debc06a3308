// As much of the protobuf wire format as the trace processor's RPC needs.
"use strict";

const WireType = { varint: 0, fixed64: 1, bytes: 2, fixed32: 5 };

function encodeVarint(value) {
  const bytes = [];
  for (; value >= 0x80; value = Math.floor(value / 0x80)) bytes.push((value % 0x80) | 0x80);
  return Buffer.from([...bytes, value]);
}

function numberField(field, value) {
  return Buffer.concat([encodeVarint(field * 8 + WireType.varint), encodeVarint(value)]);
}

function bytesField(field, bytes) {
  const tag = encodeVarint(field * 8 + WireType.bytes);
  return Buffer.concat([tag, encodeVarint(bytes.length), bytes]);
}

class Reader {
  constructor(bytes) {
    this.bytes = bytes;
    this.position = 0;
  }

  get done() {
    return this.position >= this.bytes.length;
  }

  /** A BigInt, since time stamps do not fit in a double. */
  varint() {
    let value = 0n;
    for (let shift = 0n; ; shift += 7n) {
      const byte = this.bytes.readUInt8(this.position++);
      value |= BigInt(byte & 0x7f) << shift;
      if (byte < 0x80) return BigInt.asIntN(64, value);
    }
  }

  take(length) {
    this.position += length;
    return this.bytes.subarray(this.position - length, this.position);
  }

  value(wireType) {
    switch (wireType) {
      case WireType.varint:
        return this.varint();
      case WireType.fixed64:
        return this.take(8);
      case WireType.bytes:
        return this.take(Number(this.varint()));
      case WireType.fixed32:
        return this.take(4);
      default:
        throw new Error(`unknown protobuf wire type ${wireType}`);
    }
  }
}

/** Every value of one field of a message, in order. */
function fieldValues(message, field) {
  const values = [];
  for (const reader = new Reader(message); !reader.done; ) {
    const tag = Number(reader.varint());
    const value = reader.value(tag & 7);
    if (tag >>> 3 === field) values.push(value);
  }
  return values;
}

/** A reader over all the elements of a packed field. */
function packedField(message, field) {
  return new Reader(Buffer.concat(fieldValues(message, field)));
}

module.exports = { bytesField, fieldValues, numberField, packedField };
