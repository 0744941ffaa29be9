"""A small delivery in a workspace of its own, for the steps of the ingest loop."""

import csv

import openpyxl
import yaml

from pip_assets import Workspace

SURVEY_ID = "XTU_2024_BUDGET_V01_M_V01_A_GMD_ALL"


def households(count=120):
    return [
        {
            "hhid": f"{n:04}",
            "zone": "Urban" if n % 3 == 0 else "Rural",
            "hhsize": 2 + n % 4,
            "wgt": 50 + n % 7,
            "income": 1000 + 37 * n,
            "age": 20 + n % 50,
        }
        for n in range(1, count + 1)
    ]


def write_rows(path, rows, encoding="utf-8", **dialect):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


class OwnSurvey:
    """The dataset `budget`, from the provider `nso`."""

    def __init__(self, root):
        root.mkdir(parents=True, exist_ok=True)
        (root / "pip-assets.yml").write_text('release: "20260401"\nidentity: TEST\nworkers: 0\n', "utf-8")
        self.root, self.workspace = root, Workspace(root)
        self.file = root / "datasets" / "budget.yml"
        self.questions_file = root / "datasets" / "budget" / "questions.csv"
        self.workbook = root / "providers" / "nso" / "nso-questions.xlsx"
        self.deliver(households())

    def deliver(self, rows, name="budget.csv"):
        return write_rows(self.root / "deliveries" / name, rows)

    def explore(self, *files, **options):
        paths = [f"deliveries/{file}" for file in files or ["budget.csv"]]
        return self.workspace.explore_dataset(*paths, **{"name": "budget", "provider": "nso", **options})

    def describe(self, name="budget", **keys):
        """Writes a complete dataset file. A key given as None is left out."""
        values = {
            "survey_id": SURVEY_ID,
            "provider": "nso",
            "current_file": "deliveries/budget.csv",
            "welfare": {"column": "income", "period": "month", "per": "household"},
            "weight": {"column": "wgt", "per": "household"},
            "household_size": "hhsize",
            "key_columns": ["hhid"],
            "columns": {"urban": "zone", "age": "age"},
            **keys,
        }
        self.file.parent.mkdir(exist_ok=True)
        text = yaml.safe_dump({key: value for key, value in values.items() if value is not None})
        self.file.with_stem(name).write_text(text, "utf-8")

    def question(self, words):
        (found,) = (row for row in self.workspace.questions("budget") if words in row["label"])
        return found

    def edit_question(self, words, **cells):
        rows = read_rows(self.questions_file)
        (row,) = (row for row in rows if words in row["label"])
        row.update(cells)
        write_rows(self.questions_file, rows)

    def returned(self, edit, tab="budget"):
        """A copy of the workbook, after `edit` has changed one tab's list of rows."""
        book = openpyxl.load_workbook(self.workbook)
        header, *values = book[tab].iter_rows(values_only=True)
        rows = [dict(zip(header, cells, strict=True)) for cells in values]
        edit(rows)
        book[tab].delete_rows(1, book[tab].max_row)
        for number, cells in enumerate([rows[0], *(row.values() for row in rows)], 1):
            for at, value in enumerate(cells, 1):
                book[tab].cell(number, at, value)
        book.save(self.root / "returned.xlsx")
        return self.root / "returned.xlsx"


def files_in(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
