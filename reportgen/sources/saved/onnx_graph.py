"""What an ONNX file's graph says about its weights, categories and classes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

_PASSING = ("Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "ZipMap")
_CATEGORIES = ("cats_strings", "cats_int64s", "keys_strings", "keys_int64s", "keys_floats")
_CLASSES = ("classlabels_strings", "classlabels_ints", "classlabels_int64s")


class Graph:
    """Only these facts are kept, since the weights may be large."""

    def __init__(self, path: Path, columns: Mapping[str, list[int]]) -> None:
        """`columns` has the positions in the table that feed each input."""
        model = onnx.load(path, load_external_data=False)
        graph = model.graph
        entries = (entry for tensor in _tensors(model) for entry in tensor.external_data)
        self.weights = sorted({path.parent / entry.value for entry in entries if entry.key == "location"})
        constants = {each.name: each for each in graph.initializer if not each.external_data}
        producers = {name: node for node in graph.node for name in node.output}
        sources = {each.name: _source(each.name, producers) for each in graph.output}
        self.categories = _categories(graph, dict(columns), constants)
        """By the position of the column."""
        ends = [node for node in (*map(producers.get, sources), *sources.values()) if node]
        self.classes = next(filter(None, (_classes(node, constants) for node in ends)), [])
        self.pair_scores = {
            name
            for name, node in sources.items()
            if node and node.op_type == "SVMClassifier" and len(self.classes) > 2 and _votes_in_pairs(node)
        }
        """The outputs of a support vector machine, whose scores are of pairs of classes."""
        computed = {name: node for name, node in sources.items() if node}
        chosen_from = {node.input[0] for node in graph.node if node.op_type == "ArgMax"}
        self.top_scores = {
            name
            for name, node in computed.items()
            if node.op_type == "TopK" or (node.op_type == "ReduceMax" and node.input[0] in chosen_from)
        }
        """The outputs that are in order of rank, so that a column belongs to no one class."""
        self.probabilities = {
            name for name, node in computed.items() if node.op_type in ("Sigmoid", "Softmax")
        }


def _tensors(message: Any) -> Iterator[Any]:
    """Also those in attributes, subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(inner)


def _attribute(node: Any, *names: str) -> list[Any]:
    values: Any = next(
        (helper.get_attribute_value(each) for each in node.attribute if each.name in names), []
    )
    return [each.decode() if isinstance(each, bytes) else each for each in values]


def _source(name: str, producers: Mapping[str, Any]) -> Any:
    """The node that computes a value, past those that only change its type or shape."""
    node = producers.get(name)
    return _source(node.input[0], producers) if node and node.op_type in _PASSING else node


def _classes(node: Any, constants: Mapping[str, Any]) -> list[Any]:
    if node.op_type == "ArrayFeatureExtractor" and node.input[0] in constants:
        return list(numpy_helper.to_array(constants[node.input[0]]).ravel().tolist())
    return _attribute(node, *_CLASSES)


def _votes_in_pairs(node: Any) -> bool:
    return bool(_attribute(node, "vectors_per_class")) and not _attribute(node, "prob_a")


def _categories(
    graph: Any, columns: dict[str, list[int]], constants: Mapping[str, Any]
) -> dict[int, list[Any]]:
    """Follows the columns through the nodes, which are in order, to the encoders."""
    found = {}
    for node in graph.node:
        given = [columns.get(name, []) for name in node.input] or [[]]
        if node.op_type in _PASSING or node.op_type == "Imputer":
            columns[node.output[0]] = given[0]
        elif node.op_type == "Concat" and all(given):
            columns[node.output[0]] = [at for places in given for at in places]
        elif node.op_type in ("Gather", "ArrayFeatureExtractor") and given[0] and node.input[1] in constants:
            picked = np.ravel(numpy_helper.to_array(constants[node.input[1]]))
            columns[node.output[0]] = [given[0][at] for at in picked if abs(at) < len(given[0])]
        # An encoder of a single value is how a converter finds the gaps.
        elif len(given[0]) == 1 and len(known := _attribute(node, *_CATEGORIES)) > 1:
            found[given[0][0]] = known
    return found
