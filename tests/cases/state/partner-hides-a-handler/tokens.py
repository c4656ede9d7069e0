import zlib

COMPRESSED = b"."


def wants_compression(payload):
    return len(payload) > 20


def dump(payload):
    if wants_compression(payload):
        return COMPRESSED + zlib.compress(payload)
    return payload


def load(token):
    if not token.startswith(COMPRESSED):
        return token
    try:
        return zlib.decompress(token[1:])
    except zlib.error:
        return b""
