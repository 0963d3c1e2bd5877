"""Writing a page as one HTML file, and its tables and figures as files of their own."""

import base64
from pathlib import Path

import jinja2

from numass_cobaya import __version__, markup
from numass_cobaya.errors import NumassError
from numass_cobaya.files import csv_files
from numass_cobaya.files.writing import PathLike, check_writable, replacing_all
from numass_cobaya.report.content import Page, omissions
from numass_cobaya.results import Result

_MEDIA = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "csv": "text/csv;charset=utf-8",
    "tex": "application/x-tex",
    "bib": "application/x-bibtex",
}


class Written(Result):
    """What ``write_report`` or ``papers`` wrote."""

    #: The page, and then its attachments.
    files: list[Path]
    warnings: list[str]
    #: A sentence for each reason that something was left out.
    left_out: list[str]

    def headline(self) -> str:
        page, *others = self.files
        return f"Wrote {page}" + (
            f", and {len(others)} files in {others[0].parent}" if others else ""
        )

    def remarks(self) -> list[str]:
        return [
            *(f"Warning: {one}" for one in self.warnings),
            *(f"Left out: {one}" for one in self.left_out),
        ]


def check_targets(out: PathLike, folder: PathLike | None, *, overwrite: bool) -> None:
    """Refuse, before any work is done, a page or a folder that could not be written."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise NumassError(f"The page is HTML, so end its name in .html, unlike {out}.")
    check_writable(out, overwrite=overwrite)
    if folder is None:
        return
    if Path(folder).absolute() == Path(out).absolute():
        raise NumassError(f"{out} cannot be both the page and the folder. Rename one.")
    check_writable(Path(folder) / "references.bib", overwrite=True)
    if not overwrite and Path(folder).is_dir() and any(Path(folder).iterdir()):
        raise NumassError(
            f"{folder} is not empty. Choose a new folder, or replace files in it with --force."
        )


def attachments(page: Page) -> dict[str, bytes]:
    """Every table as LaTeX and CSV, every figure as PDF, and the BibTeX, by file name."""
    files = {"references.bib": _bytes(page.bibtex)}
    for chapter in page.chapters:
        for section in chapter.sections:
            for table in section.tables:
                name = chapter.prefix + table.name
                files[f"{name}.tex"] = _bytes(table.to_latex())
                files[f"{name}.csv"] = _bytes(csv_files.csv_text(table.frame), csv_files.ENCODING)
            files |= {f"{chapter.prefix}{one.name}.pdf": one.pdf for one in section.pictures}
    return files


def _bytes(text: str, encoding: str = "utf-8") -> bytes:
    """A run's name keeps the bytes that it has on the disk, whatever the locale made of them."""
    return text.encode(encoding, errors="surrogateescape")


def _address(content: bytes, name: str) -> str:
    return f"data:{_MEDIA[name.rpartition('.')[2]]};base64,{base64.b64encode(content).decode()}"


def render(page: Page, files: dict[str, bytes]) -> str:
    """The page, with ``files`` inside it as downloads. It fetches nothing and runs no script."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"text": markup.html, "prose": markup.prose}
    environment.filters |= {"table": markup.html_table, "address": _address, "omissions": omissions}
    return environment.get_template("page.html").render(page=page, files=files, version=__version__)


def write(page: Page, out: PathLike, folder: PathLike | None, *, overwrite: bool) -> Written:
    """Write the page, and its attachments if there is a ``folder``."""
    files = attachments(page)
    contents = {Path(out): _bytes(render(page, files))}
    if folder is not None:
        contents |= {Path(folder) / name: content for name, content in files.items()}
    for path in contents:
        check_writable(path, overwrite=overwrite)
    with replacing_all(contents) as scratches:
        for path, content in contents.items():
            scratches[path].write_bytes(content)
    warnings = [f"{one.title}: {text}" for one in page.chapters for text in one.warnings]
    left_out = [
        f"{'; '.join(whats)}. {why}"
        for chapter in page.chapters
        for why, whats in omissions(*chapter.sections).items()
    ]
    return Written(list(contents), warnings, list(dict.fromkeys(left_out)))
