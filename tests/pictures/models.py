"""ONNX files, written by hand: a stand-in for YuNet, and models that are not YuNet."""

import numpy as np

# The stand-in takes a square of this colour for a face, unless red and blue are swapped.
FACE = (0, 0, 255)
# Like YuNet, it is blind to faces above some size, here in pixels.
LARGEST = 64
# How many cells it looks to each side. Squares must be further apart than that.
REACH = 8
FLOAT, INT64, INTS = 1, 7, 7


def _varint(number):
    number %= 1 << 64
    low, high = number & 127, number >> 7
    return bytes([low | 128]) + _varint(high) if high else bytes([low])


def _message(*fields):
    """Protocol Buffers, from pairs of a field's number and an integer, text or bytes."""
    written = b""
    for number, value in fields:
        if isinstance(value, int):
            written += _varint(number << 3) + _varint(value)
        else:
            body = value.encode() if isinstance(value, str) else value
            written += _varint(number << 3 | 2) + _varint(len(body)) + body
    return written


def _declared(name, shape):
    sides = _message(*[(1, _message((1, side))) for side in shape])
    return _message((1, name), (2, _message((1, _message((1, FLOAT), (2, sides))))))


class _Graph:
    """Has one input, declared as YuNet's is."""

    def __init__(self):
        self.fields = [(2, "test"), (11, _declared("input", [1, 3, 640, 640]))]

    def constant(self, values, dtype="<f4"):
        array = np.array(values, dtype)
        name = f"constant{len(self.fields)}"
        kind = FLOAT if dtype == "<f4" else INT64
        sides = [(1, side) for side in array.shape]
        self.fields.append((5, _message(*sides, (2, kind), (8, name), (9, array.tobytes()))))
        return name

    def add(self, operator, *inputs, name=None, **lists):
        name = name or f"value{len(self.fields)}"
        fields = [*[(1, source) for source in inputs], (2, name), (4, operator)]
        for key, numbers in lists.items():
            fields.append((5, _message((1, key), *[(8, number) for number in numbers], (20, INTS))))
        self.fields.append((1, _message(*fields)))
        return name

    def convolve(self, source, weights, biases):
        side = np.shape(weights)[-1]
        inputs = source, self.constant(weights), self.constant(biases)
        return self.add("Conv", *inputs, kernel_shape=[side, side], pads=[side // 2] * 4)

    def output(self, name, source, cells, depth):
        by_cell = self.add("Transpose", source, perm=[0, 2, 3, 1])
        self.add("Reshape", by_cell, self.constant([1, -1, depth], "<i8"), name=name)
        self.fields.append((12, _declared(name, [1, cells, depth])))

    def file(self):
        return _message((1, 6), (7, _message(*self.fields)), (8, _message((2, 11))))


def yunet(*, cell_factor=1, activation="Sigmoid"):
    """Has YuNet's input and outputs, and finds squares of `FACE`. The arguments spoil it."""
    graph = _Graph()
    blueness = graph.convolve("input", np.reshape([1, -0.5, -0.5], (1, 3, 1, 1)), [-128])
    is_face = graph.add(activation, blueness)
    down, right = np.mgrid[-REACH : REACH + 1, -REACH : REACH + 1] + 0.5
    ones = np.ones_like(down)
    for stride in 8, 16, 32:
        cell = [stride * cell_factor] * 2
        cover = graph.add("AveragePool", is_face, kernel_shape=cell, strides=cell)
        # A box has the centre and the area of all the colour within reach of its cell.
        area = graph.convolve(cover, [[ones]], [1e-6])
        moments = graph.convolve(cover, [[right], [down], [0 * ones], [0 * ones]], [0] * 4)
        halves = np.reshape([0, 0, 0.5, 0.5], (4, 1, 1, 1))
        log_sides = graph.convolve(graph.add("Log", area), halves, [0] * 4)
        box = graph.add("Add", graph.add("Div", moments, area), log_sides)
        # Only the finest grid answers.
        largest_area = (LARGEST / stride) ** 2 if stride == 8 else -1
        fits = graph.add("Sigmoid", graph.convolve(area, [[[[-10]]]], [10 * largest_area]))
        landmarks = graph.convolve(cover, np.zeros((10, 1, 1, 1)), [0] * 10)
        cells = (640 // stride) ** 2
        graph.output(f"cls_{stride}", cover, cells, 1)
        graph.output(f"obj_{stride}", fits, cells, 1)
        graph.output(f"bbox_{stride}", box, cells, 4)
        graph.output(f"kps_{stride}", landmarks, cells, 10)
    return graph.file()


def other():
    """A sound model for some other purpose."""
    graph = _Graph()
    graph.output("colors", graph.add("Relu", "input"), 640 * 640, 3)
    return graph.file()
