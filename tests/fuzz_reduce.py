# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""Shrinks one of the fuzzer's kernels while it goes on failing."""

from collections.abc import Callable, Iterator

from fuzz_kernels import Node

Fails = Callable[[], bool]


def drop_statements(block: Node, fails: Fails) -> None:
    """Halves first, then quarters, down to single statements."""
    step = len(block.children)
    while step:
        start = 0
        while start < len(block.children):
            before = block.children
            block.children = before[:start] + before[start + step :]
            if not fails():
                block.children = before
                start += step
        step = min(step // 2, len(block.children))


def replacements(node: Node) -> Iterator[Node]:
    """A block that no longer builds outside its loop does not fail alike."""
    if node.type is None:
        yield from (child for child in node.children if child.text is None)
    elif node.text != (constant := f"({node.type})(1)"):
        yield Node(constant, [], node.type)
        yield from (child for child in node.children if child.type == node.type)


def simplify(node: Node, fails: Fails, expressions: bool) -> None:
    if node.text is None:
        drop_statements(node, fails)

    for index, child in enumerate(node.children):
        if child.text is not None and (expressions or child.type is None):
            for node.children[index] in replacements(child):  # noqa: B020
                if fails():
                    break
            else:
                node.children[index] = child
        simplify(node.children[index], fails, expressions)


def reduce(kernel: Node, fails: Fails) -> None:
    """Changes the tree in place; fails() judges it as it stands."""
    for expressions in (False, True):
        before = ""
        while before != str(kernel):
            before = str(kernel)
            simplify(kernel, fails, expressions)
