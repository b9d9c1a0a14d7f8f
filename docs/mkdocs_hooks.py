"""MkDocs hooks that build the manual from the repository's own Markdown, and fill in the reference's lists."""

import io
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

import griffe
from mkdocs.structure.files import File, Files

from readroom import cli
from readroom.core.events import BUILT_IN

ROOT = Path(__file__).resolve().parents[1]
PAGES = ("*.md", "docs/*.md", "demos/*.md")
LINK_TARGET = re.compile(r"\]\(([^)#:]+)[)#]")

EXAMPLE = re.compile(r"^Example:\n((?:    .*\n?|\n(?=    ))+)", re.MULTILINE)


class FencedExamples(griffe.Extension):
    """Marks each docstring's example as code, since Markdown would read its `>>>` as a quotation."""

    def on_instance(self, *, obj: griffe.Object, **_: Any) -> None:
        if obj.docstring:
            obj.docstring.value = EXAMPLE.sub(_fenced, obj.docstring.value)


def _fenced(example: re.Match[str]) -> str:
    language = "pycon" if ">>>" in example[1] else "python"
    return f"Example:\n    ```{language}\n{example[1].rstrip()}\n    ```\n"


def on_files(files: Files, config: Any) -> Files:
    """Returns the theme's files, each page, and each file that a page links to, at their paths in the repository."""
    pages = {path for pattern in PAGES for path in ROOT.glob(pattern)}
    linked = {(page.parent / name).resolve() for page in pages for name in LINK_TARGET.findall(page.read_text("utf-8"))}
    ours = [
        File(path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, config.use_directory_urls)
        for path in sorted(pages | linked)
        if path.is_file()
    ]
    return Files([*(file for file in files if file.src_dir != config.docs_dir), *ours])


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Replaces the reference's placeholders with every event class and with every command's help."""
    if "<!-- each command -->" not in markdown:
        return markdown
    events = [f"::: readroom.{kind.__name__}" for _, kind in sorted(BUILT_IN.items())]
    names = [module.__name__.rpartition(".")[2] for module in cli.COMMANDS]
    commands = [f"### readroom {name}\n\n```text\n{_help(name)}```" for name in names]
    markdown = markdown.replace("<!-- each event type -->", "\n\n".join(events))
    return markdown.replace("<!-- each command -->", "\n\n".join(commands))


def _help(command: str) -> str:
    with redirect_stdout(io.StringIO()) as printed, suppress(SystemExit):
        cli.main([command, "--help"])
    return printed.getvalue()
