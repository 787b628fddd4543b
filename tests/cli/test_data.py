import os
import statistics
import struct
import zipfile

from data_files import DataTest, fruit_table, npy, npz, png
from program import CPU, GRAPH, RESIDENT, ROOT, STEPWISE, call, needs_gpu

IMAGES = ROOT / "tests/fuzz/corpus/image"


class Formats(DataTest):
    def test_npz_arrays_are_found_by_usual_or_given_names(self):
        x, y = npy([1, 2, 3, 4], [2, 2], "f8"), npy(["dog", "cat"], [2], "U3")
        self.write("a.npz", npz(X_train=x, y_train=y, X_test=npy([5, 6], [1, 2]), y_test=npy(["dog"], [1], "U3")))
        blocks = ("features", "targets", "all_test_features", "all_test_targets")
        self.assertEqual(self.batch(2, *blocks, file="a.npz"), [[1, 2, 3, 4], [1, 0], [5, 6], [1]])
        self.write("a.npz", npz(volts=x, state=y))
        self.refuse("it holds the arrays state, volts; say with 'array'", "check", self.project(file="a.npz"))
        self.assertEqual(self.batch(2, file="a.npz", array="volts", target_array="state"), [[1, 2, 3, 4], [1, 0]])

    def test_a_damaged_npz_file_is_refused(self):
        x = npy(range(5000), [5000, 1])
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            whole = npz(method, x=x)
            self.write("a.npz", whole)
            self.assertEqual(self.batch(2, "features", file="a.npz"), [[0, 1]])
            for message, content in (
                ("damaged or cut short", whole[:-10]),
                ("damaged or cut short", whole[:2000] + bytes([whole[2000] ^ 1]) + whole[2001:]),
                ("damaged or cut short", b"X.npy".join(whole.rsplit(b"x.npy", 1))),
                ("it holds more values than its shape", npz(method, x=x + bytes(10**6))),
                ("of memory", npz(method, x=npy([], [10**9, 500]))),
            ):
                with self.subTest(message, method=method):
                    self.write("a.npz", content)
                    self.refuse(message, "check", self.project(file="a.npz"))

    def test_channels_move_first_only_when_asked(self):
        self.write("a.npy", npy(range(6), [1, 1, 2, 3], "u1"))
        self.assertEqual(self.batch(1, "features", file="a.npy", channels_last=True), [[0, 3, 1, 4, 2, 5]])
        self.assertIn("set 'channels_last'", self.succeed("check", self.project(file="a.npy", shape=[3, 1, 2])).stderr)

    def test_a_file_larger_than_the_memory_is_read_as_the_run_goes(self):
        rows = 2 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") // 4000
        with self.write("a.npy", npy([], [rows, 1000])).open("r+b") as file:
            file.seek(128 + 4000 * (rows - 1))
            file.write(struct.pack("<1000f", *range(1000)))
        self.assertEqual(self.batch(1, "all_test_features", file="a.npy", held_out=1e-9), [list(range(1000))])
        self.assertEqual(self.batch(3, "features", file="a.npy", shuffle=True), [[0] * 3000])

    def test_cifar_comes_with_its_test_rows_and_names(self):
        (self.folder / "cifar").mkdir()
        for name, label in (("data_batch_1", 0), ("data_batch_2", 9), ("test_batch", 4)):
            self.write(f"cifar/{name}.bin", bytes([label] + [0] * 1024 + [label] * 2048))
        self.write("cifar/batches.meta.txt", "\n".join("jihgfedcba") + "\n\n")
        features, targets, test = self.batch(2, "features", "targets", "all_test_targets", file="cifar")
        self.assertEqual((features[3072 + 1023 :][:2], targets, test), ([0, 9], [0, 9], [4]))
        confusion = self.result(self.project(10, file="cifar"), "--steps", 0, "--evaluate")["confusion"]["net/loss"]
        self.assertEqual((confusion["classes"][4], sum(confusion["counts"][4])), ("f", 1))
        self.write("train.bin", bytes([3, 77]) + bytes(3072))
        self.assertEqual(self.batch(1, "targets", file="train.bin"), [[77]])
        self.assertEqual(self.batch(1, "targets", file="train.bin", target_column="coarse"), [[3]])
        self.write("cifar/data_batch_2.bin", bytes(3000))
        self.refuse("data_batch_2.bin has 3,000 bytes", "check", self.project(file="cifar"))

    def write_images(self, images):
        for name, content in images.items():
            (self.folder / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            self.write(f"images/{name}", content)
        if "built without images" in call("check", self.project(file="images")).stderr:
            self.skipTest("built without libpng and libjpeg")

    def test_each_subfolder_of_images_is_a_class(self):
        self.write_images(
            {
                "10/a.PNG": png([[1, 2]]),
                "9/deeper/b.png": png([[10, 20, 30, 255, 0, 0, 0, 0]], 6),
                "9/._b.png": b"junk",
                "9/Thumbs.db": b"junk",
                "README.txt": b"junk",
            }
        )
        self.assertEqual(self.batch(2, file="images"), [[10, 255, 20, 255, 30, 255, 1, 2, 1, 2, 1, 2], [0, 1]])

    def test_a_png_keeps_all_16_bits(self):
        deep = [0, 1, 4095, 65535]
        self.write_images({"a/1.png": png([deep], bits=16), "b/1.png": png([[0, 1, 2, 255]])})
        features = self.batch(2, "features", file="images")[0]
        self.assertEqual([round(257 * value) for value in features], [*deep, 0, 257, 514, 65535])
        self.write_images({"b/1.png": png([[1, 3, 5, 65535, 9, 9, 9, 0] * 2], 6, bits=16)})
        features = self.batch(2, "features", file="images", shape=[3, 1, 1])[0]
        self.assertEqual([round(257 * value) for value in features[3:]], [32768, 32769, 32770])

    def test_images_are_fitted_only_when_asked(self):
        self.write_images({"a/1.png": png([[0, 100], [100, 200]]), "b/1.png": png([[255, 0, 0]], 2)})
        self.refuse("a/1.png has 2 x 2 pixels and b/1.png has 1 x 1", "check", self.project(file="images"))
        self.assertEqual(self.batch(2, "features", file="images", shape=[1, 1, 1]), [[100, 76]])

    def test_a_photograph_is_turned_upright_and_damage_is_told(self):
        # Both hold a ramp of 4 rows and 6 columns, to be turned clockwise.
        self.write_images(
            {"a/1.png": (IMAGES / "good-png").read_bytes(), "a/2.jpg": (IMAGES / "good-jpeg").read_bytes()}
        )
        features = self.batch(2, "features", file="images")[0]
        self.assertEqual(features[:5], [162, 108, 54, 0, 171])
        self.assertLess(max(abs(a - b) for a, b in zip(features[:72], features[72:], strict=False)), 16)
        self.write("images/a/2.jpg", (IMAGES / "good-jpeg").read_bytes()[:-20])
        self.refuse("a/2.jpg: its JPEG data cannot be read", "check", self.project(file="images"))


class Preparation(DataTest):
    def test_held_out_rows_are_apart_under_every_seed(self):
        rows = list(range(50))
        blocks = ("all_features", "all_test_features", "all_test_targets")
        training, test, targets = self.batch(1, *blocks, values=rows, target_values=rows, held_out=0.2, shuffle=True)
        self.assertEqual((len(test), sorted(training + test), targets), (10, rows, test))
        self.assertLess(min(test), 25)
        grown = self.batch(1, "all_test_features", values=list(range(55)), held_out=0.2, shuffle=True)[0]
        self.assertGreaterEqual(len(set(test) & set(grown)), 8)
        self.project(values=rows, held_out=0.2)
        self.assertEqual(self.values("data.all_test_features", "project.yaml", "--steps", 0, "--seed", 9), test)
        self.assertEqual(self.batch(1, "all_test_features", values=rows, held_out=0.04), [[48, 49]])

    def test_standardizing_uses_only_the_training_rows(self):
        rows = [[1e6 + 1, 5], [1e6 + 3, 5], [1e6 + 8, 5]]
        features, mean = self.batch(3, "features", "mean", values=rows, test_values=[[0, 0]], standardize=True)
        self.assertEqual((mean, features[1::2]), ([1e6 + 4, 5], [0, 0, 0]))
        self.assertAlmostEqual(statistics.pstdev(features[::2]), 1, 6)
        image = [[[[0, 2]], [[10, 30]]]]
        self.assertEqual(self.batch(1, "features", "mean", values=image, standardize=True), [[-1, 1, -1, 1], [1, 20]])

    def test_a_series_is_cut_into_windows(self):
        series = [[step, -step] for step in range(1, 9)]
        self.assertEqual(self.batch(2, values=series, window=2), [[1, -1, 2, -2, 2, -2, 3, -3], [3, -3, 4, -4]])
        self.write("series.csv", "x,y\n" + "".join(f"{x},{y}\n" for x, y in series))
        table = {"file": "series.csv", "target_column": "y", "window": 2}
        self.assertEqual(self.batch(3, **table, columns="x", stride=3, horizon=2), [[1, 2, 4, 5, 1, 2], [-4, -7, -4]])
        self.assertEqual(self.batch(1, **table, horizon=0), [[1, 2], [-2]])
        blocks = ("all_targets", "all_test_targets", "all_test_features")
        self.assertEqual(
            self.batch(1, *blocks, **table, columns="x", held_out=0.3), [[-3, -4, -5, -6], [-7, -8], [5, 6, 7, 8][:3]]
        )
        self.refuse("a sample needs 9 rows", "check", self.project(values=series, window=8))

    def check_learning(self, *backend):
        self.write("fruit.csv", fruit_table())
        project = self.project(3, file="fruit.csv", target_column="fruit", standardize=True, held_out=0.3, batch=8)
        confusion = self.result(project, *backend, "--evaluate")["confusion"]["net/loss"]
        self.assertEqual(confusion["classes"], ["apple", "pear", "plum"])
        self.assertEqual(sum(confusion["counts"][index][index] for index in range(3)), 27)
        self.assertEqual(sum(map(sum, confusion["counts"])), 27)

    def test_labels_appear_in_the_confusion_matrix(self):
        self.check_learning(*CPU)
        self.assertRegex(self.succeed("run", "project.yaml", "--evaluate").stdout, r"apple +pear +plum +right\n +apple")
        # A model that always says plum.
        self.write("test.csv", "weight,width,fruit\n2100,0,apple\n")
        project = self.project(
            3, file="fruit.csv", test_file="test.csv", target_column="fruit", standardize=True, batch=8
        )
        self.assertEqual(self.result(project, "--evaluate")["confusion"]["net/loss"]["counts"][0], [0, 0, 1])

    @needs_gpu
    def test_a_gpu_learns_the_same_from_the_hosts_memory(self):
        for backend in (STEPWISE, GRAPH, RESIDENT):
            self.check_learning(*backend)
            streamed = (*backend, "--skip-pass", "upload_data")
            self.assertIn("from the host's memory", self.succeed("plan", "project.yaml", *streamed).stdout)
            self.check_learning(*streamed)
            weights = [self.values("net/out.weights", "project.yaml", *words) for words in (backend, streamed)]
            self.assertEqual(*weights)
