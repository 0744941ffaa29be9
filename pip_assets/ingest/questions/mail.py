"""Drafts the email that goes with a workbook, as a file. Nothing is sent."""

import re
from collections.abc import Iterable, Mapping, Sequence
from email.message import EmailMessage
from email.policy import SMTP

from pip_assets.ingest.questions.question_file import UNSETTLED
from pip_assets.ingest.registry import Row
from pip_assets.model.wording import and_more, counted

MAX_LISTED = 10

_ADDRESS = re.compile(r"(?<![\w.%+'-])[\w.%+'-]{1,64}@[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})+", re.IGNORECASE)
_XLSX = "vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_INSTRUCTIONS = """\
Please write in the shaded columns: answer, status, who and when. Set the status to "answered", or to \
"wontfix" if nothing can be done. Where we suggest an answer, it is enough to confirm or correct it. \
You may sort the rows, but please leave the id column as it is.

Please do not put any household's records in the workbook."""


def draft_email(
    provider: str,
    questions: Mapping[str, Sequence[Row]],
    contacts: Iterable[str],
    requests: Sequence[str],
    attachment: tuple[str, bytes],
) -> bytes:
    """The bytes of an .eml file. `questions` is by dataset; `requests` are about the other tabs."""
    waiting = {name: [row for row in rows if row["status"] in UNSETTLED] for name, rows in questions.items()}
    count = sum(map(len, waiting.values()))
    message = EmailMessage(SMTP)
    addresses = [found for contact in contacts for found in _ADDRESS.findall(contact) if found.isascii()]
    if addresses:
        message["To"] = ", ".join(dict.fromkeys(addresses))
    message["Subject"] = _one_line(f"Questions about survey data from {provider}")
    message["X-Unsent"] = "1"  # Outlook then opens it as a draft.
    opening = f"has {counted(count, 'question')} for you" if count else "has no open question"
    paragraphs = [
        "Dear colleagues,",
        f"Thank you for sharing your data. The attached workbook {opening}, with a tab for each dataset.",
        *(_listing(name, rows) for name, rows in waiting.items() if rows),
        *requests,
        _INSTRUCTIONS,
        "With thanks,",
    ]
    message.set_content("\n\n".join(paragraphs) + "\n")
    message.add_attachment(attachment[1], "application", _XLSX, filename=attachment[0])
    return message.as_bytes()


def _listing(dataset: str, rows: Sequence[Row]) -> str:
    lines = [
        f"  - {_one_line(row['label'])}{' (this holds up publication)' * (row['priority'] == 'blocker')}"
        for row in rows[:MAX_LISTED]
    ]
    more = [f"  - {and_more(len(rows) - MAX_LISTED)}"] if len(rows) > MAX_LISTED else []
    return "\n".join([f"{dataset}:", *lines, *more])


def _one_line(text: str) -> str:
    # A mail program would decode `=?` as the start of an encoded word.
    return " ".join(text.split()).replace("=?", "= ?")
