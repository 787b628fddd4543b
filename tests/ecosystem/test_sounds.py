"""WAV files, against NumPy."""

import json
import os
import re
import struct

import numpy as np
from program import ROOT, ProgramTest, call

RATE = 8000
rng = np.random.default_rng(3)


def wav(samples, bits=16, floats=False, extensible=False, rate=RATE):
    """`samples` is [frames] or [frames, channels], from -1 to 1."""
    samples = np.reshape(samples, (len(samples), -1))
    if floats:
        body = samples.astype(f"<f{bits // 8}").tobytes()
    else:
        whole = np.round(samples * 2 ** (bits - 1)).astype("<i8") + (128 if bits == 8 else 0)
        body = whole.reshape(-1, 1).view(np.uint8)[:, : bits // 8].tobytes()
    tag, frame = 3 if floats else 1, samples.shape[1] * bits // 8
    form = struct.pack("<HHIIHH", 0xFFFE if extensible else tag, samples.shape[1], rate, rate * frame, frame, bits)
    if extensible:
        form += struct.pack("<HHIH", 22, bits, 0, tag) + bytes.fromhex("000000001000800000aa00389b71")
    chunks = (b"fmt ", form), (b"note", b"odd"), (b"data", body)
    content = b"".join(name + struct.pack("<I", len(part)) + part + bytes(len(part) % 2) for name, part in chunks)
    return b"RIFF" + struct.pack("<I", 4 + len(content)) + b"WAVE" + content


def noise(*shape):
    return rng.integers(-128, 128, shape) / 128


def power(samples, size, hop):
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, size // 2), size)[::hop]
    return np.abs(np.fft.rfft(frames * np.hanning(size + 1)[:-1])) ** 2


def mel_filters(size, bands):
    corners = 700 * (10 ** (np.linspace(0, 2595 * np.log10(1 + RATE / 1400), bands + 2) / 2595) - 1)
    frequencies = np.fft.rfftfreq(size, 1 / RATE)
    return np.stack([np.interp(frequencies, corners[band : band + 3], [0, 1, 0]) for band in range(bands)], 1)


class Sounds(ProgramTest):
    def save(self, files):
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(name, content)

    def project(self, **settings):
        node = {"type": "Dataset", "file": "clips", "shuffle": False} | settings
        return self.write("p.yaml", json.dumps({"format": 1, "steps": 1, "nodes": {"data": node}}))

    def block(self, name, **settings):
        block = self.result(self.project(**settings), "--print", f"data.{name}")["blocks"][f"data.{name}"]
        return np.reshape(block["values"], block["shape"])

    def test_every_encoding_gives_the_same_samples(self):
        stereo = noise(51, 2)
        kinds = [(8, False), (16, False), (24, False), (32, False), (32, True), (64, True)]
        files = [wav(stereo, *kind, extensible) for kind in kinds for extensible in (False, True)]
        piped = wav(stereo.mean(1)).replace(b"data" + struct.pack("<I", 102), b"data\xff\xff\xff\xff")
        files.append(b"RIFF\xff\xff\xff\xff" + piped[8:])
        self.save({f"clips/{index}.WAV": content for index, content in enumerate(files)})
        np.testing.assert_array_equal(self.block("features", batch=13)[..., 0], np.tile(stereo.mean(1), (13, 1)))

    def test_clips_are_padded_or_cut(self):
        long, short = noise(40), noise(7)
        self.save({"clips/b/1.wav": wav(long), "clips/a/1.wav": wav(short), "clips/a/._1.wav": b"", "clips/a.txt": ""})
        np.testing.assert_array_equal(self.block("features", batch=2)[..., 0], [np.pad(short, (0, 33)), long])
        self.assertEqual(self.block("lengths", batch=2).tolist(), [[7], [40]])
        self.assertEqual(self.block("targets", batch=2).tolist(), [[0], [1]])
        self.assertEqual(self.block("lengths", batch=2, duration=0.002).tolist(), [[7], [16]])
        self.assertEqual(self.block("features", duration=0.01).shape, (1, 80, 1))
        self.assertAlmostEqual(self.block("deviation", standardize=True)[0], np.std([*long, *short]), places=6)

    def test_a_length_stays_with_its_clip(self):
        self.save({f"clips/{count % 2}/{count}.wav": wav(np.full(count, 0.5)) for count in range(1, 21)})
        for shuffle in (False, True):
            settings = {"batch": 9, "held_out": 0.2, "validation": 0.2, "shuffle": shuffle}
            np.testing.assert_array_equal(
                2 * self.block("features", **settings).sum(1), self.block("lengths", **settings)
            )

    def test_the_spectrogram_is_numpys(self):
        long, short = noise(1000), noise(90)
        self.save({"clips/1.wav": wav(long), "clips/2.wav": wav(short)})
        for size, hop in (256, 64), (400, 160), (101, 25), (2, 9):
            settings = {"fft_size": size, "batch": 2} | ({} if hop == size // 4 else {"hop": hop})
            ours = self.block("features", decibels=False, **settings)
            np.testing.assert_allclose(ours[0], power(long, size, hop), rtol=1e-6, atol=1e-12)
            self.assertEqual(self.block("lengths", **settings)[1], len(power(short, size, hop)))
        ours = self.block("features", fft_size=200, hop=80, mel_bands=20, batch=2)
        for clip, samples in zip(ours, (long, short), strict=True):
            theirs = 10 * np.log10(power(samples, 200, 80) @ mel_filters(200, 20))
            np.testing.assert_allclose(clip[: len(theirs)], theirs, atol=1e-5)
            self.assertTrue(np.all(clip[len(theirs) :] == -100))

    def test_faults_name_their_file(self):
        good = wav(noise(99))
        for content, message in (
            (wav(noise(9), rate=44100), "it has 44100 samples a second, and 1.wav has 8000"),
            (good[:-20], "it is cut short"),
            (b"fLaC" + bytes(40), "it is no WAV sound"),
            (good.replace(b"fmt ", b"junk"), "it cannot be read as a WAV sound"),
            (wav([0, np.nan], 32, True), "its sample 2 is nan"),
        ):
            self.save({"clips/1.wav": good, "clips/2.wav": content})
            self.refuse(f"clips: 2.wav: {message}", "check", self.project())
        self.save({"clips/2.wav": good, "rows.csv": "1,2,3\n"})
        self.refuse("would hold no frequency", "check", self.project(fft_size=16, mel_bands=40))
        self.refuse("'fft_size' sets the window", "check", self.project(window=2))
        self.refuse("it holds no WAV sounds", "check", self.project(test_file="rows.csv"))
        done = call("check", self.project(), env=os.environ | {"GANGLION_SNDFILE": str(self.folder / "none.so")})
        self.assertIn("WAV files need libsndfile", done.stderr)

    def test_the_manuals_classifier_learns_and_predicts(self):
        def tone(pitch, count, rate=RATE):
            return wav(0.5 * np.sin(np.arange(count) * pitch * rng.uniform(0.9, 1.1)) + noise(count) / 20, rate=rate)

        pitches = {"high": 1.5, "low": 0.3}
        self.save({f"words/{name}/{i}.wav": tone(pitches[name], 600 + 50 * i) for name in pitches for i in range(15)})
        blocks = re.findall(r"^```yaml\n(format: 1\n.*?)^```", (ROOT / "docs/data.md").read_text(), re.M | re.S)
        self.write("p.yaml", next(text for text in blocks if "fft_size" in text))
        words = "p.yaml", "--steps", 80, "--evaluate", "--set", "data.validation=0.2", "--validate-every", 40
        self.assertEqual(self.result(*words, "--save", "w.safetensors")["evaluation"]["net/loss.accuracy"], 1)

        self.save({"new/a.wav": tone(0.3, 700), "new/b.wav": tone(1.5, 1100)})
        self.save({"long.wav": tone(0.3, 4000), "fast.wav": tone(1, 99, 16000)})
        predict = "predict", "p.yaml", "--load", "w.safetensors"
        rows = self.succeed(*predict, "new").stdout.splitlines()
        self.assertEqual([row.split(",")[:2] for row in rows], [["file", "class"], ["a.wav", "low"], ["b.wav", "high"]])
        self.assertEqual(self.succeed(*predict, "new/a.wav").stdout.splitlines(), rows[:2])
        self.refuse("and the training sounds have 8000", *predict, "fast.wav")
        self.refuse("longer than any training sound; set 'duration'", *predict, "long.wav")
        self.assertIn("long.wav,low", self.succeed(*predict, "long.wav", "--set", "data.duration=0.5").stdout)
        self.refuse("data.hop was 160", *predict, "new", "--set", "data.hop=200")
        self.refuse("'hop' or 'fft_size' differs from training", *predict, "new", "--set", "data.hop=50")
        self.refuse("give their folder", *predict, "new/a.wav", "new/b.wav")
