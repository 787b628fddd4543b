"""Writes data files without NumPy, and projects that read them."""

import io
import json
import random
import struct
import zipfile
import zlib

from program import CPU, ProgramTest

CODES = {"f4": "f", "f8": "d", "i8": "q", "u1": "B"}


def npy(values, shape, code="f4"):
    header = f"{{'descr': '<{code}', 'fortran_order': False, 'shape': {tuple(shape)}, }}".ljust(117) + "\n"
    if code[0] == "U":
        body = "".join(value.ljust(int(code[1:]), "\0") for value in values).encode("utf-32-le")
    else:
        body = struct.pack(f"<{len(values)}{CODES[code]}", *values)
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + body


def npz(method=zipfile.ZIP_DEFLATED, **arrays):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, array in arrays.items():
            with archive.open(name + ".npy", "w", force_zip64=True) as member:
                member.write(array)
    return content.getvalue()


def png(rows, colour_type=0, bits=8):
    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))

    width = len(rows[0]) // {0: 1, 2: 3, 4: 2, 6: 4}[colour_type]
    header = struct.pack(">IIBBBBB", width, len(rows), bits, colour_type, 0, 0, 0)
    pixels = zlib.compress(
        b"".join(b"\0" + b"".join(value.to_bytes(bits // 8, "big") for value in row) for row in rows)
    )
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")


def fruit_table(rows=90, labels=("pear", "apple", "plum")):
    """Three classes that a line can tell apart, on very different scales."""
    noise = random.Random(1)
    lines = ["weight,width,fruit"]
    for row in range(rows):
        kind = row % len(labels)
        lines.append(f"{1000 * kind + noise.uniform(0, 300):.1f},{noise.uniform(0, 0.01):.4f},{labels[kind]}")
    return "\n".join(lines) + "\n"


class DataTest(ProgramTest):
    def project(self, units=None, kind="softmax_cross_entropy", **properties):
        nodes = {"data": {"type": "Dataset", **properties}}
        if units:
            members = {
                "out": {"type": "Dense", "units": units, "inputs": "data"},
                "loss": {"type": "Loss", "kind": kind, "inputs": ["out", "data.targets"]},
            }
            nodes["net"] = {"type": "Network", "optimizer": "adam", "rate": 0.1, "nodes": members}
        return self.write("project.yaml", json.dumps({"format": 1, "steps": 300, "nodes": nodes}, ensure_ascii=False))

    def batch(self, rows, *blocks, **properties):
        """The values of the first batch, by default of its features and targets."""
        addresses = [f"data.{block}" for block in blocks or ("features", "targets")]
        project = self.project(**{"batch": rows, "shuffle": False} | properties)
        printed = self.result(project, *CPU, "--steps", 1, *(f"--print={address}" for address in addresses))["blocks"]
        return [printed[address]["values"] for address in addresses]
