"""The columns that `predict` carries, and the texts that it continues."""

import json

from data_files import DataTest, fruit_table, npy
from program import XOR

LOAD = "--load=w.safetensors"


class CarriedColumns(DataTest):
    def test_cells_go_along_as_they_are_written(self):
        self.write("t.csv", fruit_table())
        project = self.project(3, file="t.csv", target_column="fruit", standardize=True, batch=9)
        self.succeed("run", project, "--save=w.safetensors")
        self.write("new.csv", 'Order ID,width,note,weight\n007,0.001,"a, b",100\n12345678901234567,0.002,=A1,2100\n')
        lines = self.succeed("predict", project, LOAD, "new.csv", "--carry=order_id", "--carry=3").stdout.splitlines()
        starts = "Order ID,note,class,p(apple),", '007,"a, b",pear,', "12345678901234567,'=A1,plum,"
        for line, start in zip(lines, starts, strict=True):
            self.assertEqual(line[: len(start)], start)
        self.refuse("Did you mean 'note'?", "predict", project, LOAD, "new.csv", "--carry=nots")
        self.refuse("needs CSV", "predict", project, LOAD, "new.csv", "--carry=note", "-o", "out.npy")
        self.write("new.npy", npy([100, 0.001], [1, 2]))
        self.refuse("only a CSV, TSV or JSON Lines table", "predict", project, LOAD, "new.npy", "--carry=note")

    def test_a_window_carries_its_last_row(self):
        self.write("t.csv", "day,x\n" + "".join(f"d{row},{row % 3}.5\n" for row in range(1, 9)))
        project = self.project(file="t.csv", columns="x", window=3, stride=2)
        self.succeed("run", project, "--save=w.safetensors")
        table = self.succeed("predict", project, LOAD, "t.csv", "--carry=day", "--print=data.features").stdout
        self.assertEqual(
            [line.split(",")[:2] for line in table.splitlines()],
            [["day", "last_row"], ["d3", "3"], ["d5", "5"], ["d7", "7"]],
        )


class ContinuedTexts(DataTest):
    TEXT = "ab aä " * 60  # what follows a letter depends on those before it

    def trained(self, layers, text=TEXT, steps=150, window=1, **data):
        members = layers | {
            "out": {"type": "Dense", "inputs": {"input": list(layers)[-1], "like": "data"}},
            "loss": {"type": "Loss", "kind": "softmax_cross_entropy", "inputs": ["out", "data.targets"]},
        }
        net = {"type": "Network", "optimizer": "adam", "rate": 0.03, "window": window, "nodes": members}
        nodes = {"data": {"type": "Text", "text": text, "batch": 8} | data.get("source", {}), "net": net}
        project = self.write("p.yaml", json.dumps({"format": 1, "steps": steps, "nodes": nodes}, ensure_ascii=False))
        self.succeed("run", project, "--save=w.safetensors")
        return "predict", project, LOAD

    def test_each_kind_of_memory_goes_on_with_the_pattern(self):
        cell = {"type": "LSTM", "cells": 16, "inputs": "data"}
        embedded = {
            "vectors": {"type": "Embedding", "units": 4, "inputs": "data.codes"},
            "cell": cell | {"inputs": "vectors"},
        }
        for name, layers, options in (
            ("windows", {"cell": cell}, {"source": {"window": 8}}),
            ("codes", embedded, {"source": {"window": 8}}),
            ("stateful", {"cell": cell | {"stateful": True}}, {"source": {"window": 8, "shuffle": False}}),
            ("single characters", {"cell": cell}, {"window": 6, "steps": 900}),
        ):
            words = self.trained(layers, **options)
            for prompt in "ab a", "ab aä ab aä a":
                with self.subTest(name, prompt=prompt):
                    done = self.succeed(*words, "--prompt", prompt, "--length=20", "--temperature=0")
                    self.assertEqual(done.stdout, self.TEXT[: len(prompt) + 20] + "\n")

    def test_draws_follow_the_probabilities_the_temperature_and_the_seed(self):
        blind = {"nothing": {"type": "Expression", "formula": "0 * x", "inputs": "data"}}
        words = *self.trained(blind, "aaab" * 50, source={"window": 4}), "--prompt=a", "--length=2000"
        text = self.succeed(*words).stdout
        self.assertAlmostEqual(text.count("b") / 2000, 0.25, delta=0.04)
        self.assertAlmostEqual(self.succeed(*words, "--temperature=0.5").stdout.count("b") / 2000, 0.1, delta=0.03)
        self.assertEqual(self.succeed(*words).stdout, text)
        self.assertNotEqual(self.succeed(*words, "--seed=5").stdout, text)

    def test_mistakes_are_named(self):
        words = self.trained({"cell": {"type": "Dense", "units": 2, "inputs": "data"}}, steps=1)
        self.refuse("the prompt has 'z'", *words, "--prompt=z")
        self.refuse("at least one character", *words, "--prompt", "")
        self.refuse("untrained", *words[:2], "--prompt=a")
        self.refuse("--length needs", *words, "--prompt=a", "--length=-1")
        self.refuse("--temperature needs", *words, "--prompt=a", "--temperature=hot")
        self.refuse("takes no input file", *words, "--prompt=a", "p.yaml")
        self.refuse("input is required", *words)
        self.refuse("the targets of a Text", "predict", XOR, "--prompt=a")
