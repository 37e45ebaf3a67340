"""Downloading a card's files: resumable, and verified where the card has a checksum."""

import hashlib
import re
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock

from ..base.atomic import write_text
from ..base.errors import InputError
from ..base.outputs import check_place
from ..formats.display.progress import Progress
from ..formats.text import MAX_FILE_BYTES
from .data_cards import DataCard, Download, load_card

ATTEMPTS = 4
_TIMEOUT_SECONDS = 30
_PAUSE_SECONDS = 0.25
_MAX_PAUSE_SECONDS = 60
_TRY_AGAIN = (408, 429)  # A timeout and too many requests, besides the server's own errors.


@dataclass(frozen=True)
class Fetched:
    path: Path
    verified: bool
    downloaded: bool


def fetch(
    card: str | Path | DataCard, folder: str | Path | None = None, progress: Progress | None = None
) -> list[Fetched]:
    """Download into `folder`, by default one named after the card. Whole files are left alone."""
    card = card if isinstance(card, DataCard) else load_card(card)
    if not card.files:
        raise InputError(f"{card.name} cannot be fetched. {card.access}")
    folder = Path(folder or card.name)
    check_place(folder)
    folder.mkdir(parents=True, exist_ok=True)
    # Byte ranges count bytes as they are sent, so the transfer itself must not be compressed.
    headers = {"Accept-Encoding": "identity", "User-Agent": "mtkit"}
    with (
        FileLock(folder / ".fetch.lock"),
        httpx.Client(headers=headers, follow_redirects=True, timeout=_TIMEOUT_SECONDS) as client,
    ):
        return [_fetch_file(client, file, folder / file.name, progress) for file in card.files]


def _fetch_file(
    client: httpx.Client, file: Download, path: Path, progress: Progress | None
) -> Fetched:
    if path.exists():
        if not _matches(path, file):
            raise InputError(
                f"{path} is there already, and differs from the card's checksum. "
                "Move it away to download it again."
            )
        return Fetched(path, file.sha256 is not None, downloaded=False)
    part, tag = (path.with_name(f".{path.name}.{suffix}") for suffix in ("part", "tag"))
    for attempt in range(1, ATTEMPTS + 1):
        resumed = part.exists()
        try:
            _download(client, file, part, tag, progress)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            answer = error.response if isinstance(error, httpx.HTTPStatusError) else None
            status = answer.status_code if answer else 0
            if attempt == ATTEMPTS or (0 < status < 500 and status not in _TRY_AGAIN):
                raise InputError(
                    f"{file.url}: {f'the server answered {status}' if status else error}. "
                    f"Run the command again to resume, or save the file yourself as {path}."
                ) from None
            asked = answer.headers.get("Retry-After", "") if answer else ""
            pause = float(asked) if asked.isdecimal() else _PAUSE_SECONDS * attempt
            time.sleep(min(pause, _MAX_PAUSE_SECONDS))
            continue
        tag.unlink(missing_ok=True)
        if _matches(part, file):
            part.replace(path)
            return Fetched(path, file.sha256 is not None, downloaded=True)
        part.unlink()
        if not resumed:
            break
    raise InputError(
        f"{file.url} does not match the card's checksum, so it was not kept. "
        "The publisher may have changed it: check the source that the card names."
    )


def _download(
    client: httpx.Client, file: Download, part: Path, tag: Path, progress: Progress | None
) -> None:
    """Continue `part`. `tag` holds the server's mark of the version that it is the start of."""
    version = tag.read_text("utf-8") if tag.exists() else ""
    # With neither a mark nor a checksum, two versions could be joined unnoticed.
    size = part.stat().st_size if part.exists() and (version or file.sha256) else 0
    headers = {"Range": f"bytes={size}-"} | ({"If-Range": version} if version else {})
    with client.stream("GET", file.url, headers=headers if size else {}) as response:
        start = re.match(r"bytes (\d+)-", response.headers.get("Content-Range", ""))
        continues = response.status_code == 206 and start is not None and int(start[1]) == size
        if size and response.status_code in (206, 416) and not continues:
            part.unlink()
            return _download(client, file, part, tag, progress)
        response.raise_for_status()
        if not file.sha256 and response.headers.get("Content-Type", "").startswith("text/html"):
            raise InputError(f"{file.url} gave a web page, not the file. Open it in a browser.")
        size = size if continues else 0
        length = response.headers.get("Content-Length", "")
        total = size + int(length) if length.isdecimal() else None
        with part.open("ab" if continues else "wb") as output:
            entity = response.headers.get("ETag", "W/")
            modified = response.headers.get("Last-Modified", "")
            write_text(tag, modified if entity.startswith("W/") else entity)
            for chunk in response.iter_bytes():
                size += output.write(chunk)
                if max(size, total or 0) > MAX_FILE_BYTES:
                    raise InputError(
                        f"{file.url} is larger than the limit of {MAX_FILE_BYTES // 2**30} GiB."
                    )
                if progress:
                    progress(size, total)
    return None


def _matches(path: Path, file: Download) -> bool:
    with path.open("rb") as content:
        return not file.sha256 or hashlib.file_digest(content, "sha256").hexdigest() == file.sha256
