"""MkDocs hooks: the README is the start page, and the examples show what they print and draw."""

import re
import sys
from base64 import b64encode
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]
sys.path.append(str(ROOT))

from tests.docs.pages import SHOWN_PAGES, run_blocks  # noqa: E402


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in ("README.md", "index.md"), ("CHANGELOG.md", "CHANGELOG.md"):
        text = (ROOT / source).read_text(encoding="utf-8")
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    source = ROOT / "docs" / page.file.src_uri
    if source in SHOWN_PAGES:
        markdown = _with_outputs(source)
    # In a table, a repository browser needs `a\|b`, where Python-Markdown would show the backslash.
    return re.sub(r"`[^`\n]+`", lambda code: code[0].replace(r"\|", "|"), markdown)


def _with_outputs(source: Path) -> str:
    lines, shown = source.read_text(encoding="utf-8").splitlines(), set()
    with TemporaryDirectory() as folder, chdir(folder):
        for last_line, printed in run_blocks(source):
            if printed.strip():
                lines[last_line] += f"\n\n```{{.text .output .no-copy}}\n{printed.rstrip()}\n```"
            for plot in sorted(set(Path().glob("*.png")) - shown):
                shown.add(plot)
                data = b64encode(plot.read_bytes()).decode()
                lines[last_line] += f"\n\n![{plot.stem}](data:image/png;base64,{data})"
    return "\n".join(lines)
