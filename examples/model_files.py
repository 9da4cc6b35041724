"""Finding the files of a pretrained model, in a folder or on the Hugging Face hub."""

from collections.abc import Collection
from pathlib import Path

from huggingface_hub import hf_hub_download
from huggingface_hub.errors import (
    HFValidationError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)


def find(model: str, file: str) -> Path | None:
    """A file of a folder, or of a name on the hub, from which it is downloaded once."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder / file if (folder / file).is_file() else None
    try:
        return Path(hf_hub_download(model, file))
    except RemoteEntryNotFoundError:
        return None
    except (HFValidationError, LocalEntryNotFoundError, RepositoryNotFoundError) as error:
        problem = f"{model} is no folder, and its {file} could not be fetched from Hugging Face"
        raise FileNotFoundError(f"{problem} ({type(error).__name__})") from None


def need(model: str, file: str) -> Path:
    if path := find(model, file):
        return path
    raise FileNotFoundError(f"{model} lacks {file}")


def require(what: str, found: object, known: Collection[object]) -> None:
    if found not in known:
        raise ValueError(f"the {what} is {found!r}, but only {list(known)} will do")
