"""Candidates: Python files, folders of them and commands, with the files that each may need."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from harness.loading.answers import holds_answers, open_files
from harness.loading.text import decode, encoding_of, read_bytes
from harness.values.errors import InputError
from harness.values.model import Program

MAX_SOURCE_BYTES = 16 << 20
_SMALL_FOLDER = 200
_IMPORTS = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import\b|import[ \t]+([\w., \t]+))",
    re.MULTILINE,
)
_FINDS_CODE = rb"__import__|importlib|pkgutil|runpy|sys\.path"
_ROAMS = re.compile(_FINDS_CODE + rb"|__file__|__spec__|open\(|pathlib")
_FILE_NAMES = re.compile(rb"(?<![\w.-])[\w.-]+")
_WORDS = re.compile(rb"[\w-]+")
_QUOTED_NAMES = re.compile(rb"""["'](?:\./)?([\w-]+)(?=["'/])""")
_SOURCE_SUFFIXES = (
    *(".py", ".js", ".mjs", ".cjs", ".ts", ".class"),
    *(".java", ".rb", ".pl", ".pm", ".lua", ".sh"),
)
_FUNCTION = re.compile(r"(.+):([^\W\d][\w.]*)")


def split_function(spec: str) -> tuple[str, str | None]:
    """`FILE:function` as its two parts."""
    match = _FUNCTION.fullmatch(spec)
    return (match[1], match[2]) if match and not os.path.exists(spec) else (spec, None)


def expand_candidates(specs: Iterable[str | Path]) -> list[str]:
    """Each `FILE[:function]`, with a folder replaced by the Python files directly in it."""
    found = []
    for spec in map(str, specs):
        file, function = split_function(spec)
        if not os.path.exists(file):
            raise InputError(f"{file}: no such candidate file or folder")
        if not os.path.isdir(file):
            if not file.lower().endswith((".py", ".pyw", ".txt")) and Path(file).suffix:
                raise InputError(f'{file}: not a Python file; run it with --command "..."')
            found.append(spec)
            continue
        try:
            with os.scandir(file) as entries:
                names = sorted(e.name for e in entries if _is_candidate(e.name) and e.is_file())
        except OSError as error:
            raise InputError(f"{file}: cannot be read: {error.strerror}") from None
        if not names:
            raise InputError(f"{file}: holds no .py file, so there is nothing to check")
        found += [os.path.join(file, name) + (f":{function}" if function else "") for name in names]
    return found


def _is_candidate(name: str) -> bool:
    return name.lower().endswith(".py") and not name.startswith((".", "__"))


def read_source(path: Path) -> bytes:
    """A file's bytes. UTF-16, which PowerShell writes and Python refuses, becomes UTF-8."""
    source = read_bytes(path, MAX_SOURCE_BYTES)
    wide = encoding_of(source).startswith(("utf-16", "utf-32"))
    return decode(source, str(path)).encode() if wide else source


class ProgramLoader:
    """Loads programs. It remembers what it saw of each folder, so a large one is read once."""

    def __init__(self) -> None:
        self._roots: dict[str, tuple[Path, str]] = {}
        self._importable: dict[Path, dict[str, list[str]]] = {}
        self._open: dict[Path, tuple[Path, ...]] = {}
        self._open_data: dict[Path, tuple[Path, ...]] = {}

    def load(self, spec: str, name: str | None = None) -> Program:
        file, function = split_function(spec)
        path = os.path.abspath(file)
        source = read_source(Path(file))
        folder, base = os.path.split(path)
        root, package = self._root(folder)
        stem = os.path.splitext(base)[0]
        if package:
            module = package[:-1] if stem == "__init__" else package + stem.replace(".", "_")
        else:
            usable = stem.isidentifier() and stem not in sys.stdlib_module_names
            module = stem if usable and not stem.startswith("__") else "candidate"
        program = Program(name or spec, source, function, Path(path), root, module)
        return self._with_siblings(program, root, package.partition(".")[0])

    def from_source(self, name: str, source: str) -> Program:
        """A program that has no file, such as a model's sample."""
        content = source.encode(errors="surrogatepass")
        libraries = bool(_imported(content) - sys.stdlib_module_names or _ROAMS.search(content))
        return Program(name, content, libraries=libraries)

    def command(self, line: str, folder: Path | None = None) -> Program:
        """A command that runs in `folder`, or else in the working folder."""
        folder = folder or Path.cwd()
        try:
            words = shlex.split(line, posix=os.name != "nt")
        except ValueError as error:
            raise InputError(f"--command {line!r}: {str(error).lower()}") from None
        name = "".join(words[:1])
        if not shutil.which(str(folder / name) if os.sep in name else name):
            exists = os.sep in name and os.path.isfile(folder / name)
            why = "it is not executable" if exists else "no such program"
            raise InputError(f"--command {line!r}: {why}")
        files = [Path(os.path.normpath(folder / w)) for w in words if os.path.isfile(folder / w)]
        if files[1:] and os.sep in words[0] and files[0].parent.name in ("bin", "shims"):
            del files[0]  # An interpreter, named by its path, is not the candidate.
        folders = dict.fromkeys([*(file.parent for file in files), folder])
        siblings = [*files, *(file for each in folders for file in self._open_files(each))]
        program = Program(
            line,
            b"".join(map(read_bytes, files)),
            path=files[0] if files else None,
            root=folder,
            command=tuple(words),
            siblings=tuple(dict.fromkeys(siblings)),
            roams=True,
        )
        if files:
            return program
        # As in `java Main`, the command may name its code without naming a file.
        source = b"".join(map(read_bytes, sorted(needed_files(program))))
        return replace(program, source=source or line.encode(errors="surrogateescape"))

    def _root(self, folder: str) -> tuple[Path, str]:
        """The folder above the outermost package, and the dotted prefix of modules in `folder`."""
        if folder not in self._roots:
            root, package = Path(folder), ""
            while _is_package(root):
                root, package = root.parent, f"{root.name}.{package}"
            self._roots[folder] = root, package
        return self._roots[folder]

    def _with_siblings(self, program: Program, root: Path, package: str) -> Program:
        siblings: dict[Path, None] = {}
        sources, seen = [program.source], set[str]()
        libraries = roams = False
        for source in sources:
            roams = roams or bool(_ROAMS.search(source))
            for name in sorted((_imported(source) | {package}) - seen - {""}):
                seen.add(name)
                files = self._files_of(root, name)
                # A folder without __init__.py loses to an installed package of its name.
                local = any(root / name / "__init__.py" == f or f.parent == root for f in files)
                libraries = libraries or not (local or name in sys.stdlib_module_names)
                siblings |= dict.fromkeys(files)
                sources += [read_bytes(file) for file in files if file.suffix == ".py"]
        if roams:
            finds_code = any(re.search(_FINDS_CODE, source) for source in sources)
            siblings |= dict.fromkeys(self._open_files(root) if finds_code else self._data(root))
        if not (siblings or libraries or roams):
            return program
        return replace(program, siblings=tuple(siblings), libraries=libraries, roams=roams)

    def _files_of(self, root: Path, name: str) -> list[Path]:
        """The files that `import name` could read from `root`."""
        if root not in self._importable:
            index: dict[str, list[str]] = {}
            for entry in sorted(os.listdir(root)) if os.access(root, os.R_OK) else ():
                if entry.isidentifier() or entry.endswith((".py", ".so", ".pyd")):
                    index.setdefault(entry.partition(".")[0], []).append(entry)
            self._importable[root] = index
        files: list[Path] = []
        for path in map(root.joinpath, self._importable[root].get(name, ())):
            if not holds_answers(path):
                files += self._open_files(path) if path.is_dir() else filter(Path.is_file, [path])
        return files

    def _data(self, folder: Path) -> tuple[Path, ...]:
        """Without the other candidates, if they are many: each open file costs every child time."""
        if folder not in self._open_data:
            files = self._open_files(folder)
            few = len(files) <= _SMALL_FOLDER
            self._open_data[folder] = tuple(f for f in files if few or f.suffix != ".py")
        return self._open_data[folder]

    def _open_files(self, folder: Path) -> tuple[Path, ...]:
        if folder not in self._open:
            self._open[folder] = tuple(open_files(folder))
        return self._open[folder]


def _is_package(folder: Path) -> bool:
    """An engine's folder is always the top: nothing above it belongs to its code."""
    marked = (folder / "__init__.py").is_file() and not (folder / "engine.json").exists()
    return marked and folder.name.isidentifier()


def _imported(source: bytes) -> set[str]:
    """The top-level names that a source seems to import; a few too many do no harm."""
    if b"import" not in source:
        return set()
    text = re.sub(r"\r\n?", "\n", source.decode("utf-8-sig", "replace")).replace("\\\n", " ")
    listed = (single or several for single, several in _IMPORTS.findall(text))
    return {name for names in listed for name in re.findall(r"(?:^|,)\s*(\w+)", names)}


def needed_files(program: Program) -> list[Path]:
    """The siblings to carry along with a program: of those it merely could find, the named ones."""
    if not program.roams:
        return list(program.siblings)
    needed: dict[Path, None] = {}
    root = program.root or Path()
    folders = {f: f.parts[len(root.parts) : -1] for f in program.siblings}
    words = (os.path.normpath(word) for word in program.command[1:])
    line = " ".join([*program.command[:1], *(f'"{word}"' for word in words)])
    sources = [(program.path, program.source + b" " + line.encode(errors="replace"))]
    for path, source in sources:
        names = {w.decode() for w in (*_WORDS.findall(source), *_FILE_NAMES.findall(source))}
        quoted = {w.decode() for w in _QUOTED_NAMES.findall(source)}
        for file in program.siblings:
            is_code = file.suffix in _SOURCE_SUFFIXES
            if file not in needed and (
                file.name in names
                or file.name == "__init__.py"
                or (is_code and file.stem.partition("$")[0] in names)  # Java's inner classes too.
                or (path and (file.parent, file.stem) == (path.parent, path.stem))
                or quoted.intersection(folders[file])
            ):
                needed[file] = None
                sources += [(file, read_bytes(file))] if is_code else []
    return list(needed)
