"""Opens files in the LibreOffice that is on PATH."""

import shutil
import subprocess

import pytest


def needs_libreoffice(test):
    is_absent = not (shutil.which("soffice") and shutil.which("pdftoppm"))
    return pytest.mark.services(
        pytest.mark.skipif(is_absent, reason="soffice or pdftoppm is not on PATH")(test)
    )


def converted(paths, format, folder):
    """It has settings of its own, so that it does not hand the work to one that is running."""
    settings = f"-env:UserInstallation={(folder / 'settings').as_uri()}"
    words = ["soffice", settings, "--headless", "--convert-to", format, "--outdir", folder, *paths]
    subprocess.run(words, check=True, capture_output=True)
    return [folder / f"{path.stem}.{format}" for path in paths]


def picture(pdf):
    """Its first page as a PNG."""
    return subprocess.run(
        ["pdftoppm", "-png", "-singlefile", "-r", "192", pdf], check=True, capture_output=True
    ).stdout
