"""A hash of the code that a function depends on, so that cached results do not outlive a change to it."""

import ast
import hashlib
import inspect
from collections.abc import Callable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

import hmnet

# The folder of each package whose imports are followed. Other libraries are taken to keep their behaviour.
_PACKAGES = {"hmnet": Path(hmnet.__file__).parent, "hmnet_training": Path(__file__).parent}


def code_hash(function: Callable[..., object]) -> str:
    """Hash the source of the function's module, and of all of hmnet that it imports, directly or not."""
    files = {function.__module__: Path(inspect.getfile(function))}
    pending = [function.__module__]
    while pending:
        module = pending.pop()
        for name, path in _imports(module, files[module]).items():
            if name not in files:
                files[name] = path
                pending.append(name)
    digest = hashlib.sha256(function.__qualname__.encode())
    for name in sorted(files):
        digest.update(_source(files[name]))
    return digest.hexdigest()


@cache
def _source(path: Path) -> bytes:
    """Read once, as the code that runs was."""
    return path.read_bytes()


@cache
def _imports(module: str, path: Path) -> dict[str, Path]:
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = _possible_modules(ast.parse(_source(path)), package)
    return {name: file for name in names if (file := _file_of(name))}


def _possible_modules(tree: ast.AST, package: str) -> Iterator[str]:
    """Imports inside functions count, and so do strings that name a module for `import_module`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            yield parent
            yield from (f"{parent}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str) and "." in node.value:
            yield node.value


def _file_of(module: str) -> Path | None:
    package, *parts = module.split(".")
    if package not in _PACKAGES or not all(part.isidentifier() for part in parts):
        return None
    place = _PACKAGES[package].joinpath(*parts)
    return next((path for path in (place / "__init__.py", place.with_suffix(".py")) if path.is_file()), None)
